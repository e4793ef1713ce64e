"""Generated code in a client that has no code lenses, such as Eglot."""

import pytest
from lsprotocol import types

from tests.lsp.building import settings, write_project
from tests.lsp.editor import capabilities
from tests.lsp.test_actions import actions


async def offers(editor, native):
    write_project(native)
    found = await actions(await editor.open(native), "shimmer")
    return [each for each in found if each.command == "oplens.showGenerated"]


async def test_the_action_opens_the_header(start, native):
    editor = await start(options=settings(onSave=False), builds=True)
    (action,) = await offers(editor, native)
    await editor.command(action.command, *action.arguments)
    await editor.settle()
    (shown,) = editor.client.shown_documents
    assert shown.uri.startswith((native.parent / "out/ops/shimmer").as_uri())


@pytest.mark.parametrize(
    ("lenses", "shows", "trusted"),
    [(True, True, True), (False, False, True), (False, True, False)],
    ids=["has lenses", "cannot show a file", "untrusted"],
)
async def test_not_offered(start, native, lenses, shows, trusted):
    client = capabilities(builds=shows)
    client.text_document.code_lens = types.CodeLensClientCapabilities() if lenses else None
    editor = await start(options=settings(onSave=False) | {"trusted": trusted}, client=client)
    assert await offers(editor, native) == []
