"""Our edits, to one file or several, as the client can take them."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types

from oplens.engine.diagnostics import Edit
from oplens.engine.edits import fitted, in_order
from oplens.lsp.ranges import to_range
from oplens.lsp.requests import Request
from oplens_grammar.text import BOM, Buffer


def workspace_edit(
    request: Request, edits: Iterable[Edit], *, versioned: bool
) -> types.WorkspaceEdit:
    documents = request.documents
    by_path: dict[Path, list[Edit]] = {}
    for edit in in_order(edits):
        by_path.setdefault(edit.path or request.path, []).append(edit)
    changes = {documents.uri(path): _text_edits(request, path, by_path[path]) for path in by_path}
    if not versioned:
        return types.WorkspaceEdit(changes=changes)
    versions = {document.uri: document.version for document in documents}
    identify = types.OptionalVersionedTextDocumentIdentifier
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(identify(uri, versions.get(uri)), each)
            for uri, each in changes.items()
        ]
    )


def _text_edits(request: Request, path: Path, edits: list[Edit]) -> list[types.TextEdit]:
    files, encoding = request.workspace.files, request.documents.encoding
    saved = files.buffer(path)
    # An editor drops the byte-order mark when it loads a file to apply the edits.
    skipped = int(path not in files.open and saved.text.startswith(BOM))
    buffer = Buffer(saved.text[skipped:]) if skipped else saved
    return [
        types.TextEdit(to_range(buffer, span.shifted(-skipped), encoding), text)
        for span, text, _ in (fitted(each, saved.text) for each in edits)
    ]
