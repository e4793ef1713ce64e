"""Rename. A refusal is an error response, whose message editors show to the user."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.edit.left import MOST_PLACES_NAMED, numbered, summary
from oplens.engine.errors import UserError
from oplens.lsp.session import Session
from oplens.lsp.state.requests import Request
from oplens.lsp.wire.workspace_edits import workspace_edit


def register(session: Session) -> None:
    session.handle(types.TEXT_DOCUMENT_PREPARE_RENAME, partial(_answer, session, _prepare))
    session.handle(types.TEXT_DOCUMENT_RENAME, partial(_answer, session, _rename))


def _answer(session: Session, handler: Callable[[Request, Any], object], params: Any) -> object:
    # Edits to a closed file carry no version, so they must fit what is on disk now.
    session.refresh()
    try:
        return session.requests.answer(
            params.text_document.uri, lambda request: handler(request, params), may_refuse=True
        )
    except UserError as error:
        raise JsonRpcInvalidParams(f"Cannot rename: {error}") from None


def _prepare(request: Request, params: types.PrepareRenameParams) -> types.Range | None:
    span = request.features.renamable(request.offset(params.position))
    return request.range(span) if span else None


def _rename(request: Request, params: types.RenameParams) -> types.WorkspaceEdit:
    offset = request.offset(params.position)
    if request.features.renamable(offset) is None:
        raise UserError("there is no operator, overload, argument or tag here")
    edits, left = request.features.rename(offset, params.new_name.strip())
    if left:
        files = request.workspace.files
        message = summary("Not renamed", left, files)
        if len(left) > MOST_PLACES_NAMED:
            text = "\n".join(f"{path}{line}: {why}" for path, line, why in numbered(left, files))
            request.client.log(text, types.MessageType.Info)
            message += " The server's log lists all."
        request.client.pop_up(message, types.MessageType.Warning)
    return workspace_edit(request, edits)
