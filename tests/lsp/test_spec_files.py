import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.test_rename import applied, rename

NATIVE = """\
- func: glow(Tensor self, *, int level=1) -> Tensor

- func: glow.dim(Tensor self, int dim) -> Tensor
"""
SPECS = """\
# é😀
SpecDB = [
    Spec(
        op="glow.default",
        inspec=[InPosArg(ArgType.Tensor, name="self"), InKwArg(ArgType.Int, name="level")],
    ),
]
"""
SAMPLES = 'SAMPLE_INPUT = {\n    "glow.default": {"args": [InArg(ArgType.Tensor)]},\n}\n'
FORMAT = types.FormattingOptions(4, True)


async def test_diagnostics_and_actions(editor, native):
    aten = await editor.open(native, NATIVE)
    tab = await editor.open(native.with_name("db.py"), "\ufeff" + SPECS.replace("\n", "\r\n"))
    assert not tab.diagnostics
    await aten.replace("Tensor self, *", "Tensor input, *")
    (found,) = tab.diagnostics
    assert (found.code, tab.text_in(found.range)) == ("SP012", "self")
    context = types.CodeActionContext([], only=["quickfix"])
    actions = await tab.ask(types.TEXT_DOCUMENT_CODE_ACTION, range=found.range, context=context)
    assert [each.title for each in actions] == [
        "Change to `input`",
        "Ignore SP012 on this line",
        "Ignore SP012 in this entry",
    ]
    assert await tab.ask(types.TEXT_DOCUMENT_FORMATTING, options=FORMAT) is None


async def test_hover_definition_and_outline(editor, native):
    native.write_text(NATIVE)
    tab = await editor.open(native.with_name("db.py"), SPECS)
    hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at("ArgType.I|nt"))
    assert "Keyword-only argument 2 of 2" in hover.contents.value
    (place,) = await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at("lev|el"))
    assert place.range.start == types.Position(0, NATIVE.index("level"))
    assert not await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at("InK|wArg"))
    for text in (SPECS, SPECS.replace("],", ""), SAMPLES, SAMPLES[:-5]):
        await tab.rewrite(text)
        hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at("gl|ow"))
        assert "Other overloads" in hover.contents.value
        (place,) = await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at("gl|ow"))
        assert (place.uri, place.range.start.line) == (native.as_uri(), 0)
        assert (await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL))[0].name == "glow.default"


async def test_completion_in_keys_alone(editor, native):
    native.write_text(NATIVE)
    tab = await editor.open(native.with_name("db.py"), SPECS)
    for typed, labels, replaced in [
        (SPECS.replace("glow.default", "glow.d|efault"), 2, "glow.default"),
        (SPECS[:-2] + "    Spec(op='gl|\n]\n", 1, "gl"),
        (SPECS[:-2] + '    Spec("|"', 1, ""),
        (SAMPLES[:-2] + '    "glow.|\n}\n', 1, "glow."),
        (SAMPLES.replace("args", "ar|gs"), 0, None),
        (SAMPLES + 'OTHER = {"|"}', 0, None),
        (SPECS.replace("self", "se|lf"), 0, None),
        (SPECS[:-2] + '    # Spec(op="|\n]', 0, None),
    ]:
        await tab.rewrite(typed.replace("|", ""))
        position = tab.position(typed.index("|"))
        items = (await tab.ask(types.TEXT_DOCUMENT_COMPLETION, position=position)).items
        assert [each.label for each in items] == ["glow.default", "glow.dim"][2 - labels :], typed
        assert all(tab.text_in(each.text_edit.range) == replaced for each in items)


async def test_other_python_gets_nothing(editor, native):
    native.write_text(NATIVE)
    texts = ['SAMPLE_INPUT = {"glow": (\n', "backend: XLA\ncpp_namespace: glow\nsupported: [a]\n"]
    for number, text in enumerate(texts):
        tab = await editor.open(native.with_name(f"other{number}.py"), text)
        assert tab.diagnostics is None
        for method in (types.TEXT_DOCUMENT_HOVER, types.TEXT_DOCUMENT_COMPLETION):
            assert await tab.ask(method, position=tab.at("gl|ow")) is None


async def test_references_and_rename_reach_closed_tables(editor, native):
    commented = SPECS.replace('default",', 'default",  # (Tensor self, *, int level=1) -> Tensor')
    tables = {native.with_name("db.py"): commented, native.with_name("sample_input.py"): SAMPLES}
    for path, text in tables.items():
        path.write_text(text, "utf-8")
    aten = await editor.open(native, NATIVE)
    context = types.ReferenceContext(include_declaration=False)
    found = await aten.ask(
        types.TEXT_DOCUMENT_REFERENCES, position=aten.at("gl|ow"), context=context
    )
    assert {each.uri for each in found} == {path.as_uri() for path in tables}
    for marked in ("gl|ow", "le|vel"):
        changes = (await rename(aten, marked, "tint")).changes
        for path, text in tables.items():
            after = applied(text, changes.get(path.as_uri(), []), "utf-16")
            assert after == text.replace(marked.replace("|", ""), "tint")
    await editor.open(native.with_name("db.py"), SPECS.replace("],", ""))
    with pytest.raises(JsonRpcException, match="mend the Python"):
        await rename(aten, "gl|ow", "tint")
