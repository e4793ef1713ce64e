"""What every request about a document needs before, and after, its own work."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto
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

_Waiting = Generator[tuple[Callable[[], Awaitable[None]], tuple[()], dict[str, Any]], None, object]
"""A handler that pygls runs at once, and takes up again after each call that it yields."""


class Reach(Enum):
    """The documents that a handler hears of, each with those before it. Others get `null`."""

    OWN_FILES = auto()
    CLAIMED_CODE = auto()
    """Ordinary Python and C++ that mentions operators."""
    ALL_CPP = auto()


class Wait(Enum):
    """When a handler that has read an index runs again, so its first run must change nothing."""

    FIRST_SCAN = auto()
    """In code, once an index that is awaited has been read for the first time."""
    CURRENT_INDEXES = auto()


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
    """None for a file on disk."""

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


@dataclass
class Requests:
    connection: Connection
    documents: Documents
    folders: Folders
    sources: BackgroundSources
    collector: Collector

    def handle(
        self,
        method: str,
        handler: Callable[[Request, Any], object],
        options: object = None,
        *,
        reach: Reach = Reach.OWN_FILES,
        wait: Wait | None = None,
    ) -> None:
        """Registers `handler(request, params)` for a method whose params name a document."""

        def at_once(params: Any) -> object:
            return self.answer(params.text_document.uri, lambda r: handler(r, params), reach=reach)

        def once_indexed(params: Any) -> _Waiting:
            waited_for: set[Tree] = set()
            document = self.documents.get(params.text_document.uri)
            version = document.version if document else None
            while True:
                with self.sources.recording() as asked:
                    answer = at_once(params)
                if wait is Wait.FIRST_SCAN:
                    unread = asked & self.sources.unread
                    is_in_code = document and is_code(document.path)
                    asked = {tree for tree in unread if tree.kind.is_awaited and is_in_code}
                if asked <= waited_for:
                    return answer
                waited_for |= asked
                yield self.sources.catch_up, (), {}
                if document and document.version != version:
                    raise JsonRpcContentModified(
                        "The file changed while its project was being read"
                    )

        self.connection.feature(method, options)(once_indexed if wait else at_once)

    def answer(
        self,
        target: str | Path,
        work: Callable[[Request], _T],
        *,
        reach: Reach = Reach.OWN_FILES,
        may_refuse: bool = False,
    ) -> _T | None:
        """`target` is an open document's URI, or a file on disk.

        None if it is closed, excluded or not ours, or if `work` fails. With `may_refuse`, a
        UserError from `work` is passed on.
        """
        if isinstance(target, Path):
            document, path, resolved = None, target, target
        elif document := self.documents.get(target):
            self.documents.focus(document)
            path, resolved = document.path, document.real_path
        else:
            return None
        workspace, features = self.folders.holding(path, resolved).workspace, None
        try:
            with self.collector.paused():
                if (features := self._features(path, workspace, reach)) is None:
                    return None
                buffer = workspace.files.buffer(path)
                documents, client = self.documents, self.connection
                return work(Request(path, buffer, workspace, features, documents, client, document))
        except UserError:
            # The publisher shows a problem with the file itself, once.
            if features and may_refuse:
                raise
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

            return SourceFeatures(path, workspace, self.folders.paths, own or Features())
        return own
