"""The documents that are open in the editor, laid over the disk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from oplens.engine.workspace.files import Files
from oplens.lsp.state.carried_ranges import CarriedRanges
from oplens.lsp.wire.ranges import to_range, to_span
from oplens.lsp.wire.uris import file_path, real_path, stand_in_path
from oplens_grammar.text import Buffer, Encoding, Span


@dataclass(eq=False)
class Document:
    uri: str
    """As the client spelt it."""
    path: Path
    real_path: Path
    version: int
    buffer: Buffer
    published_ranges: CarriedRanges


class Documents:
    def __init__(self, files: Files) -> None:
        self.encoding: Encoding = "utf-16"
        self._files = files
        self._by_uri: dict[str, Document] = {}
        self._by_path: dict[Path, Document] = {}
        self._links: dict[Path, Path] = {}

    def __iter__(self) -> Iterator[Document]:
        return iter(self._by_uri.values())

    def get(self, uri: str) -> Document | None:
        if uri in self._by_uri:
            return self._by_uri[uri]
        path = file_path(uri)
        return next((document for document in self if document.path == path), None)

    def open(self, item: types.TextDocumentItem, home: Path) -> Document:
        """`home` is the folder whose settings apply if the document is not a file."""
        path = file_path(item.uri) or stand_in_path(item.uri, home)
        buffer, ranges = Buffer(item.text), CarriedRanges(self.encoding)
        document = Document(item.uri, path, real_path(path), item.version, buffer, ranges)
        self._by_uri[item.uri] = document
        self._overlay()
        return document

    def change(self, document: Document, params: types.DidChangeTextDocumentParams) -> None:
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                span = to_span(document.buffer, change.range, self.encoding)
                document.buffer = document.buffer.replace(span, change.text)
            else:
                document.buffer = Buffer(change.text)
        document.version = params.text_document.version
        for path, shown in self._by_path.items():
            if shown is document:
                self._files.open[path] = document.buffer

    def close(self, document: Document) -> None:
        del self._by_uri[document.uri]
        self._overlay()

    def focus(self, document: Document) -> None:
        """Makes the path stand for this document, should two spellings of one URI be open."""
        self._by_path[document.path] = document
        self._files.open[document.path] = document.buffer

    def follow_links(self, paths: Iterable[Path]) -> bool:
        """Lays open documents over those `paths` that lead to them. Says whether that is news."""
        before = self._by_path
        self._links = {path: real_path(path) for path in paths}
        self._overlay()
        return self._by_path.keys() != before.keys()

    def uri(self, path: Path) -> str:
        """The client's own spelling, if it has the file open."""
        return self._by_path[path].uri if path in self._by_path else path.as_uri()

    def buffer(self, path: Path) -> Buffer:
        """Raises UserError if the file is closed and cannot be read."""
        return self._files.buffer(path)

    def location(self, path: Path, span: Span) -> types.Location:
        """Raises UserError if the file is closed and cannot be read."""
        where = to_range(self._files.buffer(path), span, self.encoding)
        return types.Location(self.uri(path), where)

    def _overlay(self) -> None:
        real = {document.real_path: document for document in self}
        linked = {path: real[target] for path, target in self._links.items() if target in real}
        self._by_path = real | linked | {document.path: document for document in self}
        self._files.open.clear()
        self._files.open.update((path, shown.buffer) for path, shown in self._by_path.items())
