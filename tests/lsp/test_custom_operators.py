"""Custom operators through a real client, with no settings and no torch."""

import pytest
from lsprotocol import types

from tests.cli.running import write
from tests.custom_project import PROJECT
from tests.lsp.editor import until


@pytest.fixture
def open_file(editor, tmp_path):
    write(tmp_path, PROJECT)
    return lambda name: editor.open(tmp_path / name)


def codes(tab):
    return [each.code for each in tab.diagnostics or ()]


def lines(locations):
    return [(each.uri.rpartition("/")[2], each.range.start.line + 1) for each in locations or ()]


async def actions(tab, word):
    where, context = tab.range_of(word), types.CodeActionContext([], only=["quickfix", "refactor"])
    found = await tab.ask(types.TEXT_DOCUMENT_CODE_ACTION, range=where, context=context)
    return {each.title: each for each in found or ()}


async def apply(action, tab):
    text = tab.text
    for edit in sorted(action.edit.changes[tab.uri], key=lambda e: e.range.start, reverse=True):
        start, end = tab.offset(edit.range.start), tab.offset(edit.range.end)
        text = text[:start] + edit.new_text + text[end:]
    await tab.rewrite(text)


async def test_findings_follow_unsaved_edits_in_both_directions(open_file):
    fakes, cpp = await open_file("lamp/fakes.py"), await open_file("csrc/ops.cpp")
    await cpp.replace("float gain=1.5", "float gain=1.5, int times=1")
    await until(lambda: codes(fakes) == ["CU020"] and codes(cpp) == ["CU040"])
    await cpp.replace(", int times=1", "")
    await until(lambda: codes(fakes) == codes(cpp) == [])

    await cpp.replace('m.impl("glow", &glow_cpu);', 'm.impl("flare", nullptr);')
    await until(lambda: codes(cpp) == ["CU023"])
    await fakes.rewrite(
        fakes.text + 'torch.library.define("lamp::flare", "(Tensor a) -> Tensor")\n'
    )
    await until(lambda: codes(cpp) == [])


async def test_each_quick_fix_ends_its_finding(open_file):
    for name, right, wrong, code, title in [
        ("csrc/ops.cpp", "float gain", "double gain", "CU002", "Change to `float`"),
        ("lamp/fakes.py", "lamp::glow", "lamp::glwo", "CU023", "Change to `glow`"),
    ]:
        tab = await open_file(name)
        clean, faulty = tab.text, tab.text.replace(right, wrong)
        await tab.rewrite(faulty)
        await until(lambda tab=tab, code=code: codes(tab) == [code])
        offered = await actions(tab, wrong)
        assert list(offered) == [title, f"Ignore {code} in this entry"]
        for action in reversed(offered.values()):
            await tab.rewrite(faulty)
            await apply(action, tab)
            await until(lambda tab=tab: not codes(tab))
        assert tab.text == clean


async def test_navigation_between_all_the_parts_from_the_first_request(open_file):
    model = await open_file("lamp/model.py")
    hover = await model.ask(types.TEXT_DOCUMENT_HOVER, position=model.at("lamp.gl|ow"))
    assert "lamp::glow(Tensor image, float gain=1.5) -> Tensor" in hover.contents.value
    assert "CPU kernel `glow_cpu`" in hover.contents.value
    assert model.diagnostics is None

    schema = [("ops.cpp", 4)]
    for name, marked, expected in [
        ("lamp/model.py", "lamp.gl|ow", schema),
        ("lamp/fakes.py", "::gl|ow", schema),
        ("lamp/fakes.py", "glow_f|ake", schema),
        ("csrc/cpu/glow.cpp", "glow_c|pu", schema),
        ("csrc/ops.cpp", 'impl("gl|ow', schema),
        ("csrc/ops.cpp", 'def("gl|ow', [("glow.cpp", 1), ("fakes.py", 5)]),
    ]:
        tab = await open_file(name)
        position, context = tab.at(marked), types.ReferenceContext(include_declaration=True)
        assert lines(await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=position)) == expected
        found = await tab.ask(types.TEXT_DOCUMENT_REFERENCES, position=position, context=context)
        assert sorted(lines(found)) == [
            *[("fakes.py", 4), ("fakes.py", 5), ("glow.cpp", 1)],
            *[("model.py", 3), ("ops.cpp", 4), ("ops.cpp", 10)],
        ]


async def test_completion_of_names_and_types(open_file):
    for name, old, marked, first in [
        ("lamp/model.py", "lamp.glow(image)", "lamp.|", ["dim", "glow"]),
        ("lamp/fakes.py", '"lamp::glow"', '"|"', ["lamp::dim.out", "lamp::glow"]),
        ("csrc/ops.cpp", 'impl("glow"', 'impl("|"', ["dim.out", "glow"]),
        ("csrc/ops.cpp", "gain=1.5)", "gain=1.5, |)", ["Tensor", "Tensor(a!)"]),
    ]:
        tab = await open_file(name)
        await tab.replace(old, marked.replace("|", ""))
        context = types.CompletionContext(
            types.CompletionTriggerKind.TriggerCharacter, marked.partition("|")[0][-1]
        )
        found = await tab.ask(
            types.TEXT_DOCUMENT_COMPLETION, position=tab.at(marked), context=context
        )
        assert [each.label for each in found.items[:2]] == first


async def test_only_schemas_are_coloured(editor, open_file):
    cpp, fakes = await open_file("csrc/ops.cpp"), await open_file("lamp/fakes.py")
    data = (await cpp.ask(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL)).data
    kinds = editor.offers.semantic_tokens_provider.legend.token_types
    assert (*data[:3], kinds[data[3]]) == (3, 9, 4, "function")
    assert await fakes.ask(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL) is None


async def test_the_fake_of_a_cpp_operator_joins_the_others(open_file):
    cpp, fakes = await open_file("csrc/ops.cpp"), await open_file("lamp/fakes.py")
    assert not await actions(cpp, "float gain")
    action = (await actions(cpp, "dim.out"))["Write the fake of `dim.out` in fakes.py"]
    await apply(action, fakes)
    assert '("lamp::dim.out")\ndef dim_out_fake(image, *, out):\n' in fakes.text
    assert codes(fakes) == []


async def test_all_else_is_left_to_the_languages_own_server(open_file):
    for name, marked in [
        ("csrc/ops.cpp", "&glow_c|pu"),
        ("csrc/cpu/glow.cpp", "return ima|ge"),
        ("lamp/fakes.py", "torch.empty|_like"),
        ("lamp/model.py", "(ima|ge)"),
    ]:
        tab = await open_file(name)
        position = tab.at(marked)
        assert not await tab.ask(types.TEXT_DOCUMENT_HOVER, position=position)
        assert not await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=position)
        assert not (await tab.ask(types.TEXT_DOCUMENT_COMPLETION, position=position)).items
        assert not await actions(tab, marked.replace("|", ""))
        assert await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL) is None
        assert await tab.ask(types.TEXT_DOCUMENT_FOLDING_RANGE) is None
