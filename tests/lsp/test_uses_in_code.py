"""What the server offers where Python and C++ name an operator, and that it offers nothing else."""

import pytest
from lsprotocol import types

from tests.cli.running import write
from tests.lsp.editor import until

OPERATORS = """\
- func: glow(Tensor self) -> Tensor
- func: glow.dim(Tensor self, int dim) -> Tensor
"""
FILES = {
    "lowering.py": "import torch\n# é😀\nlower(torch.ops.aten.glow.dim)\ntorch.ops.aten.glow(x)\n",
    "Glow.cpp": '// é😀\nTORCH_LIBRARY_IMPL(aten, CPU, m) {\n  m.impl("glow.dim", lower);\n}\n',
}


@pytest.fixture(params=FILES)
async def code(request, editor, native):
    write(native.parent, {native.name: OPERATORS} | FILES)
    return await editor.open(native.with_name(request.param))


async def test_a_warning_comes_and_goes_with_both_files(editor, native, code):
    assert not code.diagnostics
    entry = await editor.open(native)
    await entry.replace("glow.dim", "glow.axis")
    await until(lambda: code.diagnostics)
    (found,) = code.diagnostics
    assert (found.code, code.text_in(found.range)) == ("AU002", "dim")
    await code.replace("glow.dim", "glow.axis")
    assert not code.diagnostics


async def test_each_quick_fix_ends_the_warning(code):
    await code.replace("glow.dim", "glwo.dim")
    await until(lambda: code.diagnostics)
    faulty, context = code.text, types.CodeActionContext([], only=["quickfix"])
    offered = await code.ask(
        types.TEXT_DOCUMENT_CODE_ACTION, range=code.range_of("glwo"), context=context
    )
    assert [each.title for each in offered] == ["Change to `glow`", "Ignore AU001 on this line"]
    for action in offered:
        await code.rewrite(faulty)
        assert code.diagnostics
        (edit,) = action.edit.changes[code.uri]
        start, end = code.offset(edit.range.start), code.offset(edit.range.end)
        await code.rewrite(faulty[:start] + edit.new_text + faulty[end:])
        assert not code.diagnostics


async def test_hover_definition_and_references(code, native):
    position = code.at("gl|ow.dim")
    hover = await code.ask(types.TEXT_DOCUMENT_HOVER, position=position)
    assert "glow.dim(Tensor self, int dim)" in hover.contents.value
    assert code.text_in(hover.range) == "glow.dim"
    (entry,) = await code.ask(types.TEXT_DOCUMENT_DEFINITION, position=position)
    assert (entry.uri, entry.range.start.line) == (native.as_uri(), 1)
    context = types.ReferenceContext(include_declaration=True)
    found = await code.ask(types.TEXT_DOCUMENT_REFERENCES, position=position, context=context)
    assert {native.as_uri(), code.uri} <= {each.uri for each in found}
    assert len({(each.uri, each.range.start.line) for each in found}) == len(found)


async def test_a_name_alone_leads_to_all_overloads(editor, native):
    write(native.parent, {native.name: OPERATORS} | FILES)
    code = await editor.open(native.with_name("lowering.py"))
    found = await code.ask(types.TEXT_DOCUMENT_DEFINITION, position=code.at("gl|ow(x)"))
    assert [each.range.start.line for each in found] == [0, 1]


@pytest.mark.parametrize("code", ["lowering.py"], indirect=True)
async def test_overloads_complete(code):
    await code.replace("glow.dim", "glow.")
    offered = await code.ask(types.TEXT_DOCUMENT_COMPLETION, position=code.at("glow.|"))
    assert [each.label for each in offered.items] == ["default", "dim"]


async def test_all_else_is_left_to_the_languages_own_server(code):
    elsewhere, on_name = code.at("lo|wer"), code.at("gl|ow.dim")
    assert not await code.ask(types.TEXT_DOCUMENT_HOVER, position=elsewhere)
    assert not await code.ask(types.TEXT_DOCUMENT_DEFINITION, position=elsewhere)
    assert not (await code.ask(types.TEXT_DOCUMENT_COMPLETION, position=elsewhere)).items
    context = types.CodeActionContext([])
    assert not await code.ask(
        types.TEXT_DOCUMENT_CODE_ACTION, range=code.range_of("lower"), context=context
    )
    for method, params in {
        types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: {"position": on_name},
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: {},
        types.TEXT_DOCUMENT_FOLDING_RANGE: {},
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: {},
        types.TEXT_DOCUMENT_FORMATTING: {"options": types.FormattingOptions(2, True)},
    }.items():
        assert await code.ask(method, **params) is None


async def test_what_the_project_registers_is_never_reported(editor, native):
    definition = 'TORCH_LIBRARY_FRAGMENT(aten, m) { m.def("glows(Tensor a) -> Tensor"); }\n'
    uses = "torch.ops.aten.glows\ntorch.ops.aten.glwo\n"
    files = {native.name: OPERATORS, ".git/HEAD": "", "Halo.cpp": definition, "a.py": uses}
    write(native.parent, files)
    code = await editor.open(native.with_name("a.py"))
    await until(lambda: code.diagnostics)
    assert [code.text_in(each.range) for each in code.diagnostics] == ["glwo"]


async def test_without_operators_there_is_no_finding(editor, tmp_path):
    write(tmp_path, FILES)
    code = await editor.open(tmp_path / "lowering.py")
    assert code.diagnostics == []
    assert editor.pop_ups == []
