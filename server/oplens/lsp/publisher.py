"""Decides which open document to check next, and what of the result the client should hear."""

from __future__ import annotations

import logging
from collections.abc import Callable

from lsprotocol import types

from oplens.engine.errors import UserError
from oplens.engine.python_files import suits
from oplens.engine.workspace import Workspace
from oplens.lsp.building.findings import BuildFindings
from oplens.lsp.diagnostics import to_json
from oplens.lsp.documents import Document, Documents
from oplens.lsp.folders import Folders
from oplens.lsp.messages import Problems
from oplens.lsp.protocol import Connection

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
        self._published_closed: dict[str, list[types.Diagnostic]] = {}
        self._stale: list[Document] = []
        self._edited: set[Document] = set()
        self._checked: tuple[Document, _Result] | None = None
        self._superseded: object = None
        self._published: dict[Document, list[str]] = {}
        self._analysed_in: dict[Document, Workspace] = {}

    def opened(self, document: Document) -> None:
        self._publish_closed()
        self.edited(document)

    def edited(self, document: Document) -> None:
        self._edited.add(document)
        self.invalidate()

    def invalidate(self) -> None:
        """Any document may depend on any other, and a needless check costs little."""
        self._checked = None
        self._stale = sorted(self._documents, key=lambda document: document not in self._edited)

    def closed(self, document: Document) -> None:
        self._edited.discard(document)
        if self._published.pop(document, None) is not None:
            self._connection.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(document.uri, [])
            )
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
        capabilities = self._connection.client_capabilities.text_document
        support = capabilities.publish_diagnostics if capabilities else None
        return bool(support and support.related_information)

    def _findings_changed(self) -> None:
        self._publish_closed()
        self.invalidate()
        self._wake()

    def _publish_closed(self) -> None:
        """A build also finds faults in files that are not open."""
        before = self._published_closed
        now = self._published_closed = self.built.in_closed_files(with_related=self._shows_related)
        for uri in before | now:
            if before.get(uri) != now.get(uri):
                self._connection.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(uri, now.get(uri, []))
                )

    def _check(self, document: Document, workspace: Workspace) -> _Result:
        if self._analysed_in.get(document) is not workspace:
            self._forget(document)
        self._analysed_in[document] = workspace
        self._documents.focus(document)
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

    def _diagnose(self, document: Document, workspace: Workspace) -> _Result:
        dialect = workspace.dialect(document.path)
        if not suits(dialect, document.path):
            return None
        report = workspace.check(document.path, dialect)
        if report is None or workspace.settings(document.path).excludes(document.path):
            return None
        ranges = document.published_ranges
        return [*to_json(report, ranges, self._documents, with_related=self._shows_related)]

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
