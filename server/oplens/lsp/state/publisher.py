"""Decides which open document to check next, and what of the result the client should hear."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from oplens.engine.dialect.code_files import suits
from oplens.engine.dialect.host import Host, Report
from oplens.engine.errors import UserError
from oplens.engine.lint.blame import with_marks
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.sources.sources import is_source
from oplens.lsp.build.findings import BuildFindings
from oplens.lsp.state.carried_ranges import CarriedRanges
from oplens.lsp.state.dependents import ClosedDependents
from oplens.lsp.state.documents import Document, Documents
from oplens.lsp.state.folders import Folders
from oplens.lsp.wire.diagnostics import to_json
from oplens.lsp.wire.messages import Problems
from oplens.lsp.wire.protocol import Connection

_log = logging.getLogger(__name__)

_Result = list[str] | None
"""None if the document is not ours, is excluded, or cannot be checked."""


class Publisher:
    """Checking and publishing are separate steps, so that waiting edits can overtake a result."""

    def __init__(
        self,
        connection: Connection,
        documents: Documents,
        folders: Folders,
        problems: Problems,
        wake: Callable[[], None],
    ) -> None:
        self._connection = connection
        self._documents = documents
        self._folders = folders
        self._problems = problems
        self._wake = wake
        self.built = BuildFindings(documents, self._findings_changed)
        self.dependents = ClosedDependents(documents, folders, wake, self._dependents_checked)
        self._in_dependents: dict[Path, list[str]] = {}
        self._published_closed: dict[str, list[str]] = {}
        self._marked: dict[Document, list[Diagnostic]] = {}
        """For each document of ours, the marks that its last check added."""
        self._stale: list[Document] = []
        self._edited: set[Document] = set()
        self._checked: tuple[Document, _Result] | None = None
        self._superseded: object = None
        self._published: dict[Document, list[str]] = {}
        self._analysed_in: dict[Document, Host] = {}

    def opened(self, document: Document) -> None:
        self.dependents.opened(document)
        self._publish_closed()
        self.edited(document)

    def edited(self, document: Document) -> None:
        self._edited.add(document)
        self.invalidate()

    def invalidate(self) -> None:
        """Any document may depend on any other, and a needless check costs little."""
        self._checked = None
        self._stale = sorted(self._documents, key=lambda document: document not in self._edited)
        self.dependents.invalidate(self._marked)

    def closed(self, document: Document) -> None:
        self._edited.discard(document)
        self._marked.pop(document, None)
        self.dependents.closed(document)
        if self._published.pop(document, None) is not None:
            self._connection.protocol.publish(document.uri, None, [])
        self._problems.update(document, ())
        self._forget(document)
        self._publish_closed()
        self.invalidate()

    def step(self) -> bool:
        """Publishes the last result if it still holds, and checks one more document, if any."""
        if self._checked:
            self._publish(*self._checked)
            self._checked = self._superseded = None
        for document in self._stale:
            folder = self._folders.holding(document.path, document.real_path)
            if folder.ready:
                self._stale.remove(document)
                self._superseded = folder.workspace.keep_alive()
                result = self._check(document, folder.workspace)
                if built := self.built.in_document(document, with_related=self._shows_related):
                    result = [*(result or ()), *map(self._connection.protocol.as_json, built)]
                self._checked = document, result
                return True
        return False

    @property
    def _shows_related(self) -> bool:
        capability = "text_document.publish_diagnostics.related_information"
        return bool(self._connection.capability(capability))

    def _findings_changed(self) -> None:
        self._publish_closed()
        self.invalidate()
        self._wake()

    def _dependents_checked(self) -> None:
        self._in_dependents = {
            path: self._json(report, CarriedRanges(self._documents.encoding))
            for path, report in self.dependents.reports.items()
        }
        self._publish_closed()
        self._stale += [
            document
            for document, marks in self._marked.items()
            if document not in self._stale and marks != self.dependents.marks(document)
        ]

    def _publish_closed(self) -> None:
        """The findings of closed dependents, and those of a build."""
        protocol, related = self._connection.protocol, self._shows_related
        now = {path.as_uri(): [*self._in_dependents[path]] for path in self.dependents.reports}
        for uri, built in self.built.in_closed_files(with_related=related).items():
            now.setdefault(uri, []).extend(map(protocol.as_json, built))
        before, self._published_closed = self._published_closed, now
        for uri in before | now:
            if before.get(uri, []) != now.get(uri, []):
                protocol.publish(uri, None, now.get(uri, []))

    def _json(self, report: Report, ranges: CarriedRanges) -> list[str]:
        return [*to_json(report, ranges, self._documents, with_related=self._shows_related)]

    def _check(self, document: Document, workspace: Host) -> _Result:
        if self._analysed_in.get(document) is not workspace:
            self._forget(document)
        self._analysed_in[document] = workspace
        self._documents.focus(document)
        self._marked.pop(document, None)
        try:
            result = self._diagnose(document, workspace)
        except UserError as error:
            self._problems.update(document, [str(error)])
            return None
        except Exception:
            self._forget(document)
            problem = f"could not check {document.path.name}; the log has the details of this bug"
            if self._problems.update(document, [problem]):
                _log.exception("Checking %s failed", document.uri)
            return None
        self._problems.update(document, ())
        return result

    def _diagnose(self, document: Document, workspace: Host) -> _Result:
        dialect = workspace.dialect(document.path)
        if is_source(document.path) or (dialect and dialect.is_ordinary_code):
            return self._diagnose_code(document, workspace)
        if not suits(dialect, document.path):
            return None
        report = workspace.check(document.path, dialect)
        if report is None or workspace.settings(document.path).excludes(document.path):
            return None
        marks = self._marked[document] = self.dependents.marks(document)
        try:
            return self._json(with_marks(report, marks), document.published_ranges)
        except UserError:
            # A mark links to a file that has just gone. The next round drops it.
            return self._json(report, document.published_ranges)

    def _diagnose_code(self, document: Document, workspace: Host) -> _Result:
        """Its own findings, if a dialect claims it, and for C++ the marks of other files."""
        path = document.path
        # A broken settings file is reported for operator files, and is no concern of other code.
        with suppress(UserError):
            if workspace.settings(path).excludes(path):
                return None
            found: list[Diagnostic] = []
            if is_source(path):
                found = self._marked[document] = self.dependents.marks(document)
            own = workspace.check(path) if suits(workspace.dialect(path), path) else None
            if own:
                found = sorted([*found, *own.diagnostics], key=lambda each: each.span)
            result = self._json(Report(path, document.buffer, found), document.published_ranges)
            return result if own or result else None
        return None

    def _publish(self, document: Document, result: _Result) -> None:
        previous = self._published.pop(document, None)
        if result is not None:
            self._published[document] = result
        if (result is not None and document in self._edited) or result != previous:
            self._connection.protocol.publish(document.uri, document.version, result or [])
        self._edited.discard(document)

    def _forget(self, document: Document) -> None:
        if workspace := self._analysed_in.pop(document, None):
            workspace.forget(document.path)
