"""What every request about a document needs before, and after, its own work."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from oplens.engine.dialect.code_files import is_code, suits
from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Features, OutlineItem
from oplens.engine.ide.shared_features import SharedFeatures
from oplens.engine.sources.sources import Tree, is_source
from oplens.engine.workspace.workspace import File
from oplens.lsp.state.documents import Document, Documents
from oplens.lsp.state.folders import Folders
from oplens.lsp.state.indexing import BackgroundSources
from oplens.lsp.state.memory import Collector
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.ranges import to_offset, to_range, to_span
from oplens_grammar.text import Buffer, Span

_log = logging.getLogger(__name__)

_T = TypeVar("_T")

Waiting = Generator[tuple[Callable[[], Awaitable[None]], tuple[()], dict[str, Any]], None, _T]
"""A handler that pygls runs at once, and takes up again after each call that it yields."""


class Reach(Enum):
    """The documents that a handler hears of, each with those before it. Others get `null`."""

    OWN_FILES = auto()
    CLAIMED_CODE = auto()
    """Ordinary Python and C++ that mentions operators."""
    ALL_CPP = auto()


@dataclass(frozen=True)
class Request:
    """The file that a request is about, as it is now."""

    path: Path
    buffer: Buffer
    workspace: Host
    features: Features
    documents: Documents
    client: Connection
    document: Document | None
    """None only for a closed file that `Requests.answer_for` was asked about."""

    def offset(self, position: types.Position) -> int:
        return to_offset(self.buffer, position, self.documents.encoding)

    def span(self, where: types.Range) -> Span:
        return to_span(self.buffer, where, self.documents.encoding)

    def range(self, span: Span) -> types.Range:
        return to_range(self.buffer, span, self.documents.encoding)

    def operator_at(self, position: types.Position) -> OutlineItem | None:
        """The operator at the cursor, or else one on its line."""
        offset, features = self.offset(position), self.features
        at_cursor = features.operator_at(Span(offset, offset))
        return at_cursor or features.operator_at(self.buffer.line_at(offset))


def _with_trees(
    work: Callable[[Request], _T], request: Request
) -> tuple[_T, set[Tree], BackgroundSources]:
    sources = request.workspace.sources
    assert isinstance(sources, BackgroundSources)
    with sources.recording() as asked:
        return work(request), asked, sources


def _features_in_code(path: Path, workspace: Host) -> Features | None:
    """Those of the dialects that claim the file, and of those whose operators it only names."""
    text = workspace.files.buffer(path).text
    claiming = [each for each in workspace.dialects_of(path) if suits(each, path)]
    named = [each for each in workspace.dialects if each.is_named_in(path, text)]
    parts = [
        each.features(File(workspace.read(path, each.analysis_class), path, workspace))
        for each in dict.fromkeys([*claiming, *named])
    ]
    return SharedFeatures(parts) if parts else None


class Requests:
    def __init__(
        self, connection: Connection, documents: Documents, folders: Folders, collector: Collector
    ) -> None:
        self._connection = connection
        self._documents = documents
        self._folders = folders
        self._collector = collector

    def handle(
        self,
        method: str,
        handler: Callable[[Request, Any], object],
        options: object = None,
        *,
        reach: Reach = Reach.OWN_FILES,
        waits: bool = False,
    ) -> None:
        """Registers `handler(request, params)` for a method whose params name a document.

        With `waits`, the answer follows the first scan of an index that is awaited.
        """

        def at_once(params: Any) -> object:
            return self.answer(params.text_document.uri, lambda r: handler(r, params), reach=reach)

        def once_scanned(params: Any) -> Waiting[object]:
            uri, work = params.text_document.uri, lambda request: handler(request, params)
            return (yield from self.answer_when_indexed(uri, work, reach=reach, only_first=True))

        self._connection.feature(method, options)(once_scanned if waits else at_once)

    def answer(
        self, uri: str, work: Callable[[Request], _T], *, reach: Reach = Reach.OWN_FILES
    ) -> _T | None:
        """None if the file is closed, excluded or not ours, or if `work` fails."""
        document = self._documents.get(uri)
        if document is None:
            return None
        self._documents.focus(document)
        return self._run(document.path, document.real_path, document, work, reach)

    def answer_when_indexed(
        self,
        uri: str,
        work: Callable[[Request], _T],
        *,
        reach: Reach = Reach.OWN_FILES,
        only_first: bool = False,
    ) -> Waiting[_T | None]:
        """As `answer`. If `work` reads an index, it runs again once the indexes are current.

        So the first run must change nothing. A handler hands this on with `yield from`.
        """
        waited_for: set[Tree] = set()
        document = self._documents.get(uri)
        version = document.version if document else None
        while True:
            found = self.answer(uri, partial(_with_trees, work), reach=reach)
            if found is None:
                return None
            answer, asked, sources = found
            if only_first:
                is_in_code = document and is_code(document.path)
                asked = {t for t in asked & sources.unread if t.kind.is_awaited and is_in_code}
            if asked <= waited_for:
                return answer
            waited_for |= asked
            yield sources.catch_up, (), {}
            if document and document.version != version:
                raise JsonRpcContentModified("The file changed while its project was being read")

    def answer_for(self, path: Path, work: Callable[[Request], _T]) -> _T | None:
        """The same for a file on disk."""
        return self._run(path, path, None, work, Reach.OWN_FILES)

    def _run(
        self,
        path: Path,
        resolved: Path,
        document: Document | None,
        work: Callable[[Request], _T],
        reach: Reach,
    ) -> _T | None:
        workspace = self._folders.holding(path, resolved).workspace
        try:
            with self._collector.paused():
                features = self._features(path, workspace, reach)
                if features is None:
                    return None
                buffer = workspace.files.buffer(path)
                documents, client = self._documents, self._connection
                return work(Request(path, buffer, workspace, features, documents, client, document))
        except UserError:
            # The publisher shows the same problem, once.
            return None
        except Exception:
            _log.exception("A request about %s failed", path)
            return None

    def _features(self, path: Path, workspace: Host, reach: Reach) -> Features | None:
        dialect = workspace.dialect(path)
        is_claimed = suits(dialect, path)
        is_ordinary = dialect.is_ordinary_code if dialect and is_claimed else is_code(path)
        if is_ordinary and reach is Reach.OWN_FILES:
            return None
        has_kernels = is_source(path) and reach is Reach.ALL_CPP
        if not (is_claimed or is_ordinary) or workspace.settings(path).excludes(path):
            return None
        own = _features_in_code(path, workspace) if is_ordinary else workspace.features(path)
        if has_kernels:
            from oplens.engine.ide.source_features import SourceFeatures

            return SourceFeatures(path, workspace, self._folders.paths, own or Features())
        return own
