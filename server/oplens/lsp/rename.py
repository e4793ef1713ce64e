"""Rename. A refusal is an error response, whose message editors show to the user."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.errors import UserError
from oplens.lsp.ranges import to_range
from oplens.lsp.requests import Request
from oplens.lsp.session import Session
from oplens_grammar.text import BOM, Buffer, Span


def register(session: Session) -> None:
    prepare = partial(_answer, session, _prepare)
    rename = partial(_answer, session, partial(_rename, session))
    session.handle(types.TEXT_DOCUMENT_PREPARE_RENAME, prepare)
    session.handle(types.TEXT_DOCUMENT_RENAME, rename)


def _answer(session: Session, handler: Callable[[Request, Any], object], params: Any) -> object:
    def work(request: Request) -> object:
        try:
            return handler(request, params)
        except UserError as error:
            return error

    # Edits to a closed file carry no version, so they must fit what is on disk now.
    session.refresh()
    answer = session.requests.answer(params.text_document.uri, work)
    if isinstance(answer, UserError):
        raise JsonRpcInvalidParams(f"Cannot rename: {answer}")
    return answer


def _prepare(request: Request, params: types.PrepareRenameParams) -> types.Range | None:
    span = request.features.renamable(request.offset(params.position))
    return request.range(span) if span else None


def _rename(session: Session, request: Request, params: types.RenameParams) -> types.WorkspaceEdit:
    offset, documents = request.offset(params.position), request.documents
    if request.features.renamable(offset) is None:
        raise UserError("there is no operator, overload, argument or tag here")
    by_path: dict[Path, list[tuple[Span, str]]] = {}
    for span, text, path in request.features.rename(offset, params.new_name.strip()):
        by_path.setdefault(path or request.path, []).append((span, text))
    changes = {documents.uri(path): _text_edits(request, path, by_path[path]) for path in by_path}
    if not session.requests.capability("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes=changes)
    versions = {document.uri: document.version for document in documents}
    identify = types.OptionalVersionedTextDocumentIdentifier
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(identify(uri, versions.get(uri)), edits)
            for uri, edits in changes.items()
        ]
    )


def _text_edits(
    request: Request, path: Path, edits: list[tuple[Span, str]]
) -> list[types.TextEdit]:
    files = request.workspace.files
    text = files.buffer(path).text
    # An editor drops the byte-order mark when it loads a file to apply the edits.
    skipped = int(path not in files.open and text.startswith(BOM))
    buffer, encoding = Buffer(text[skipped:]), request.documents.encoding
    return [
        types.TextEdit(to_range(buffer, span.shifted(-skipped), encoding), new)
        for span, new in edits
    ]
