"""What every request about a document needs before, and after, its own work."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types

from oplens.engine.errors import UserError
from oplens.engine.features import Features, Location
from oplens.engine.python_files import suits
from oplens.engine.workspace import Workspace
from oplens.lsp.documents import Document, Documents
from oplens.lsp.folders import Folders
from oplens.lsp.memory import Collector
from oplens.lsp.protocol import Connection
from oplens.lsp.ranges import to_offset, to_range, to_span
from oplens_grammar.text import Buffer, Span

_log = logging.getLogger(__name__)

_T = TypeVar("_T")


@dataclass(frozen=True)
class Request:
    """The file that a request is about, as it is now."""

    path: Path
    buffer: Buffer
    workspace: Workspace
    features: Features
    documents: Documents
    document: Document | None
    """None only for a closed file that `Requests.answer_for` was asked about."""

    def offset(self, position: types.Position) -> int:
        return to_offset(self.buffer, position, self.documents.encoding)

    def span(self, where: types.Range) -> Span:
        return to_span(self.buffer, where, self.documents.encoding)

    def range(self, span: Span) -> types.Range:
        return to_range(self.buffer, span, self.documents.encoding)

    def location(self, location: Location) -> types.Location:
        return self.documents.location(*location)


class Requests:
    def __init__(
        self, connection: Connection, documents: Documents, folders: Folders, collector: Collector
    ) -> None:
        self._connection = connection
        self._documents = documents
        self._folders = folders
        self._collector = collector

    def capability(self, path: str) -> Any:
        """Such as `text_document.hover.content_format`; None if the client did not say."""
        found: Any = self._connection.client_capabilities
        for name in path.split("."):
            found = None if found is None else getattr(found, name)
        return found

    def handle(
        self, method: str, handler: Callable[[Request, Any], object], options: object = None
    ) -> None:
        """Registers `handler(request, params)` for a method whose params name a document."""
        self._connection.feature(method, options)(
            lambda params: self.answer(
                params.text_document.uri, lambda request: handler(request, params)
            )
        )

    def answer(self, uri: str, work: Callable[[Request], _T]) -> _T | None:
        """None if the file is closed, excluded or not ours, or if `work` fails."""
        document = self._documents.get(uri)
        if document is None:
            return None
        self._documents.focus(document)
        return self._run(document.path, document.real_path, document, work)

    def answer_for(self, path: Path, work: Callable[[Request], _T]) -> _T | None:
        """The same for a file on disk."""
        return self._run(path, path, None, work)

    def _run(
        self, path: Path, resolved: Path, document: Document | None, work: Callable[[Request], _T]
    ) -> _T | None:
        workspace = self._folders.holding(path, resolved).workspace
        try:
            with self._collector.paused():
                is_ours = suits(workspace.dialect(path), path)
                if not is_ours or workspace.settings(path).excludes(path):
                    return None
                features = workspace.features(path)
                if features is None:
                    return None
                buffer = workspace.files.buffer(path)
                return work(Request(path, buffer, workspace, features, self._documents, document))
        except UserError:
            # The publisher shows the same problem, once.
            return None
        except Exception:
            _log.exception("A request about %s failed", path)
            return None
