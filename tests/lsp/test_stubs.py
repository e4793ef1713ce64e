import sys

import pytest
from lsprotocol import types

from tests.lsp.clients import client
from tests.lsp.test_actions import LITERALS, actions

TEXT = """\
- func: soft_glow(Tensor self) -> Tensor
  dispatch:
    CPU: soft_glow_cpu
  autogen: soft_glow.out

# No entry here.
- func: soft_glow.dim(Tensor self, int dim) -> Tensor
- func: halo(Tensr self) -> Tensor
"""


async def execute(editor, command, *arguments):
    params = types.ExecuteCommandParams(command, list(arguments))
    answer = await editor.ask(types.WORKSPACE_EXECUTE_COMMAND, params)
    await editor.settle()
    return answer


async def choose_action(tab, word):
    (action,) = [each for each in await actions(tab, word) if each.command]
    await execute(tab.editor, action.command, *action.arguments)


async def test_text_by_name_or_position(editor, native):
    tab = await editor.open(native, TEXT)
    whole = await execute(editor, "oplens.stub", tab.uri, "soft_glow")
    one = await execute(editor, "oplens.stub", tab.uri, {"line": 2, "character": 6})
    assert whole["fileName"] == one["fileName"] == "SoftGlow.cpp"
    assert "Tensor soft_glow_cpu(const Tensor& self) {" in one["text"]
    assert "int64_t dim" in whole["text"] and "int64_t dim" not in one["text"]


async def test_a_closed_file(editor, native):
    native.write_text(TEXT)
    answer = await execute(editor, "oplens.stub", native.as_uri(), "soft_glow.dim")
    assert "int64_t dim" in answer["text"]


async def test_refusals_are_shown(editor, native):
    tab = await editor.open(native, TEXT)
    for operator, reason in [("halo", "line 8"), ({"line": 5, "character": 3}, "at the cursor")]:
        assert await execute(editor, "oplens.stub", tab.uri, operator) is None
        assert reason in editor.pop_ups[-1]
    await execute(editor, "oplens.createStubFile", tab.uri, "soft_glow.out")
    assert "torchgen writes" in editor.pop_ups[-1]
    assert list(native.parent.glob("*.cpp")) == []


async def test_a_stub_file_that_cannot_be_written_whole_is_removed(start, native, monkeypatch):
    pytest.importorskip("resource", reason="needs POSIX limits")
    limited = (
        "import resource\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))\n"
        "from oplens.lsp.server import serve\n"
        "raise SystemExit(serve())"
    )
    monkeypatch.setattr("tests.lsp.editor.SERVER", [sys.executable, "-B", "-c", limited])
    editor = await start()
    tab = await editor.open(native, TEXT)
    await execute(editor, "oplens.createStubFile", tab.uri, "soft_glow")
    assert "Cannot create" in editor.pop_ups[-1]
    assert list(native.parent.glob("*.cpp")) == []


async def test_the_action_has_the_client_create_and_show_a_file_with_a_free_name(start, native):
    edits = []

    def apply(params):
        edits.append(params.edit.document_changes)
        return types.ApplyWorkspaceEditResult(True)

    supports = client(codeAction=LITERALS)
    creating = types.WorkspaceEditClientCapabilities(True, [types.ResourceOperationKind.Create])
    supports.workspace = types.WorkspaceClientCapabilities(apply_edit=True, workspace_edit=creating)
    supports.window = types.WindowClientCapabilities(
        show_document=types.ShowDocumentClientCapabilities(True)
    )
    editor = await start(client=supports, features={types.WORKSPACE_APPLY_EDIT: apply})
    native.with_name("SoftGlow.cpp").touch()
    tab = await editor.open(native, TEXT)
    await choose_action(tab, "CPU")
    await choose_action(tab, "int dim")
    uris = [native.with_name(f"SoftGlow{n}.cpp").as_uri() for n in (2, 3)]
    assert [(made.uri, made.options.overwrite) for made, _ in edits] == [(u, False) for u in uris]
    assert ["soft_glow_cpu" in filled.edits[0].new_text for _, filled in edits] == [True, False]
    assert [each.uri for each in editor.client.shown_documents] == uris


async def test_the_server_writes_the_file_for_a_client_that_cannot(editor, native):
    native.with_name("SoftGlow.cpp").write_text("mine")
    await choose_action(await editor.open(native, TEXT), "CPU")
    assert native.with_name("SoftGlow.cpp").read_text() == "mine"
    assert "soft_glow_cpu" in native.with_name("SoftGlow2.cpp").read_text()
    assert "SoftGlow2.cpp" in editor.pop_ups[-1]


async def test_the_action_is_a_refactoring_and_needs_no_literal_support(start, native):
    for supports, only in [(LITERALS, ["refactor"]), ({}, [])]:
        tab = await (await start(client=client(codeAction=supports))).open(native, TEXT)
        assert "stubs of `soft_glow`" in (await actions(tab, "CPU", *only))[-1].title


async def test_no_action_outside_an_entry(editor, native):
    tab = await editor.open(native, TEXT)
    assert not any(each.command for each in await actions(tab, "No entry"))
