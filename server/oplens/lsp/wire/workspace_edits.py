"""Our edits, to one file or several, as the client can take them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from lsprotocol import types

from oplens.engine.edit.edits import by_path, fitted, in_order
from oplens.engine.lint.diagnostics import Edit
from oplens.lsp.state.requests import Request
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.ranges import to_range
from oplens_grammar.text import BOM, Buffer


def workspace_edit(request: Request, edits: Iterable[Edit]) -> types.WorkspaceEdit:
    documents = request.documents
    by_file = by_path(in_order(edits), request.path)
    changes = {documents.uri(path): _text_edits(request, path, by_file[path]) for path in by_file}
    if not request.client.capability("workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes=changes)
    versions = {document.uri: document.version for document in documents}
    identify = types.OptionalVersionedTextDocumentIdentifier
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(identify(uri, versions.get(uri)), each)
            for uri, each in changes.items()
        ]
    )


def creates_files(client: Connection) -> bool:
    return "create" in (client.capability("workspace.workspace_edit.resource_operations") or ())


def file_creation(texts: Mapping[Path, str]) -> types.WorkspaceEdit:
    top = types.Position(0, 0)
    # Without `ignoreIfExists`, Neovim empties a file that has appeared meanwhile.
    options = types.CreateFileOptions(overwrite=False, ignore_if_exists=True)
    creations = [types.CreateFile(path.as_uri(), options=options) for path in texts]
    insertions = [
        types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(path.as_uri(), None),
            [types.TextEdit(types.Range(top, top), text)],
        )
        for path, text in texts.items()
    ]
    return types.WorkspaceEdit(document_changes=[*creations, *insertions])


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
