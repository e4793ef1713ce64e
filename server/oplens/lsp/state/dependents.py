"""Checks the files that depend on open ones, while the user rests."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from oplens.engine.dialect.host import Host, Report, Traced
from oplens.engine.lint.blame import Blame, Marks, marks_in
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.sources.sources import is_source
from oplens.lsp.state.documents import Document, Documents
from oplens.lsp.state.folders import Folders
from oplens.lsp.wire.uris import file_path, real_path
from oplens_grammar.text import Buffer

_log = logging.getLogger(__name__)

_REST_SECONDS = 0.3


class ClosedDependents:
    """A round checks one file in each step, and starts again after any change."""

    def __init__(
        self,
        documents: Documents,
        folders: Folders,
        wake: Callable[[], None],
        on_round: Callable[[], None],
    ) -> None:
        self.reports: dict[Path, Report] = {}
        """Those of the last whole round."""
        self._documents = documents
        self._folders = folders
        self._wake = wake
        self._on_round = on_round
        self._blames: dict[Document, Blame] = {}
        self._source_marks: dict[Document, Marks] = {}
        self._analysed_in: dict[Path, Host] = {}
        self._round: Iterator[bool] = iter(())
        self._rest: asyncio.TimerHandle | None = None

    def opened(self, document: Document) -> None:
        self._blames[document] = Blame(document.path, document.buffer)
        self.reports = {
            path: report
            for path, report in self.reports.items()
            if real_path(path) != document.real_path
        }

    def closed(self, document: Document) -> None:
        del self._blames[document]
        self._source_marks.pop(document, None)

    def invalidate(self, ours: Mapping[Document, object]) -> None:
        """`ours` is read once the round starts. It has the open documents that count."""
        self._round = self._check_all(ours)
        if self._rest:
            self._rest.cancel()
        self._rest = asyncio.get_running_loop().call_later(_REST_SECONDS, self.hurry)

    def hurry(self) -> None:
        """Ends the wait for a pause in typing."""
        self._rest = None
        self._wake()

    def step(self) -> bool:
        """Says whether there was anything to do."""
        try:
            return not self._rest and next(self._round, False)
        except Exception:
            _log.exception("Checking the closed files failed")
            return False

    def marks(self, document: Document) -> list[Diagnostic]:
        return (self._source_marks.get(document) or self._blames[document]).marks(document.buffer)

    def _check_all(self, ours: Mapping[Document, object]) -> Iterator[bool]:
        named = [each for each in ours if file_path(each.uri)]
        code = [each for each in named if is_source(each.path)]
        opened = {each.real_path for each in self._documents}
        candidates: dict[Path, Path] = {}
        for source in named:
            workspace = self._workspace(source.path)
            for path in workspace.users_of(source.path, self._folders.paths):
                candidates.setdefault(real_path(path), path)
            yield True
        closed = [path for real, path in candidates.items() if real not in opened]
        checked = []
        # The findings of open files are marked in the code too.
        for path in candidates.values() if code else closed:
            if traced := self._trace(path):
                checked.append(traced)
            yield True
        every = [each.report for each in checked]
        self._source_marks = {each: Marks(each.buffer, marks_in(each.path, every)) for each in code}
        checked = [each for each in checked if each.report.path in closed]
        self.reports = {}
        for source in (each for each in named if each not in code):
            reports = [each.report for each in checked if each.depends_on(source.path)]
            self._blames[source].update(
                source.buffer,
                reports,
                partial(self._reads, source),
                partial(self._check_against, source),
            )
            self.reports.update((each.path, each) for each in reports)
        for path in self._analysed_in.keys() - closed:
            workspace = self._analysed_in.pop(path)
            if real_path(path) not in opened:
                workspace.forget(path)
        self._on_round()
        yield True

    def _trace(self, path: Path) -> Traced | None:
        workspace = self._analysed_in[path] = self._workspace(path)
        try:
            return workspace.trace(path)
        except Exception:
            workspace.forget(path)
            _log.exception("Checking %s failed", path)
            return None

    def _reads(self, source: Document, path: Path) -> bool:
        traced = self._trace(source.path)
        return traced is not None and traced.depends_on(path)

    def _check_against(self, source: Document, earlier: Buffer, path: Path) -> Report | None:
        files = self._workspace(path).files
        names = [name for name, buffer in files.open.items() if buffer is source.buffer]
        with files.standing_in(dict.fromkeys(names, earlier)):
            traced = self._trace(path)
        return traced.report if traced else None

    def _workspace(self, path: Path) -> Host:
        return self._folders.holding(path).workspace
