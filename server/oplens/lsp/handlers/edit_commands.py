"""Code actions as plain commands, for a client that does not take code action literals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.lsp.session import Session
from oplens.lsp.state.requests import Request
from oplens.lsp.wire.protocol import Connection

APPLY_EDIT = "oplens.applyEdit"


def register(session: Session) -> None:
    session.connection.on_command(APPLY_EDIT, partial(_apply, session))


def as_commands(
    request: Request, actions: Iterable[types.CodeAction | types.Command]
) -> Iterator[types.Command]:
    """Leaves out the edits if the client cannot be asked to apply them."""
    document = request.document
    assert document
    for action in actions:
        if isinstance(action, types.Command):
            yield action
        elif action.edit and request.client.capability("workspace.apply_edit"):
            arguments = [document.uri, document.version, action.title, action.edit]
            yield types.Command(action.title, APPLY_EDIT, arguments=arguments)
        elif action.command and not action.edit:
            yield action.command


def _apply(session: Session, arguments: Sequence[Any]) -> None:
    connection = session.connection
    match arguments:
        case (str(uri), int(version), str(title), dict(edit)):
            document = session.documents.get(uri)
        case _:
            raise JsonRpcInvalidParams("Expected the arguments that came with the code action")
    if document is None or document.version != version:
        connection.pop_up("the file has changed since this action was offered; ask for it again")
        return
    apply_edit(connection, connection.protocol.from_json(edit, types.WorkspaceEdit), title)


def apply_edit(
    connection: Connection,
    edit: types.WorkspaceEdit,
    title: str,
    on_success: Callable[[], None] = lambda: None,
) -> None:
    def answered(result: types.ApplyWorkspaceEditResult) -> None:
        if result.applied:
            on_success()
        else:
            reason = result.failure_reason or "the editor declined"
            connection.pop_up(f"the edit was not applied: {reason}")

    connection.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, title), answered)
