import pytest
from lsprotocol import types

from tests.lsp.editor import Editor, capabilities


@pytest.fixture
async def start(tmp_path):
    """Starts editors, by default on `tmp_path`. An error in a server's log fails the test."""
    editors = []

    async def start_editor(*, folders=None, options=None, features=None, client=None, **supports):
        editor = Editor(features)
        editors.append(editor)
        roots = [tmp_path] if folders is None else folders
        await editor.start(roots, client or capabilities(**supports), options)
        return editor

    yield start_editor
    for editor in editors:
        await editor.stop()
    logged = [record for editor in editors for record in editor.client.log_messages]
    assert [record.message for record in logged if record.type == types.MessageType.Error] == []


@pytest.fixture
async def editor(start):
    return await start()


@pytest.fixture
def native(tmp_path):
    return tmp_path / "native_functions.yaml"
