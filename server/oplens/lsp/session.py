"""One client's state, the notifications that change it, and the loop that drives it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsprotocol import types

from oplens.engine.dialect.code_files import is_code
from oplens.engine.dialect.registry import Registry
from oplens.engine.workspace.files import Files
from oplens.lsp.build.builds import Builds
from oplens.lsp.handlers.fetching import Fetches
from oplens.lsp.state.documents import Documents
from oplens.lsp.state.folders import Folders
from oplens.lsp.state.indexing import BackgroundSources
from oplens.lsp.state.memory import Collector
from oplens.lsp.state.publisher import Publisher
from oplens.lsp.state.requests import Requests
from oplens.lsp.state.watchers import Watchers
from oplens.lsp.wire import client_process
from oplens.lsp.wire.messages import EditorLog, Problems
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.transport import Stdio
from oplens_grammar.text import Encoding

_log = logging.getLogger("oplens")

_ENCODINGS: tuple[Encoding, ...] = ("utf-8", "utf-16", "utf-32")


class Session:
    def __init__(self, dialects: Registry) -> None:
        self.dialects = dialects
        self.connection = Connection()
        self.files = Files()
        self.documents = Documents(self.files)
        self._wake = asyncio.Event()
        problems = Problems(self.connection)
        self._watchers = Watchers(self.connection, self.refresh)
        self.sources = BackgroundSources(
            self.connection,
            self.files,
            lambda: self._watchers.is_watching,
            self._indexed,
            self._wake.set,
        )
        self.folders = Folders(
            self.connection, dialects, self.files, self.sources, problems, self._invalidate
        )
        self.publisher = Publisher(
            self.connection, self.documents, self.folders, problems, self._wake.set
        )
        self._collector = Collector()
        self.requests = Requests(
            self.connection, self.documents, self.folders, self.sources, self._collector
        )
        self.builds: Builds = Builds(
            self.connection, self.documents, self.folders, self.publisher.built
        )
        self.fetches = Fetches(self.connection, self.folders, self.refresh)
        self._followed: tuple[list[Path], list[Path], set[str]] | None = None

        self.handle(types.INITIALIZE, self._initialize)
        self.handle(types.INITIALIZED, lambda _: self.folders.load_settings())
        self.handle(types.SHUTDOWN, self._finish)
        self.handle(types.TEXT_DOCUMENT_DID_OPEN, self._open)
        self.handle(types.TEXT_DOCUMENT_DID_CHANGE, self._change)
        self.handle(types.TEXT_DOCUMENT_DID_CLOSE, self._close)
        self.handle(types.TEXT_DOCUMENT_DID_SAVE, self._save)
        self.handle(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, lambda _: self.refresh())
        self.handle(
            types.WORKSPACE_DID_CHANGE_CONFIGURATION,
            lambda params: self.folders.push(params.settings),
        )
        self.handle(
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
            lambda params: self.folders.change(params.event),
        )

    def handle(self, method: str, handler: Callable[[Any], object], options: object = None) -> None:
        """Registers a synchronous handler, which runs before any check that is due."""
        # pygls sets attributes on its handlers, which a bound method does not allow.
        self.connection.feature(method, options)(lambda params: handler(params))

    async def run(self) -> int:
        """Alternates between all the messages that are waiting and one step of checking."""
        protocol = self.connection.protocol
        stdio = Stdio()
        protocol.set_writer(stdio)
        stdio.listen(self._wake)
        log = EditorLog(self.connection)
        _log.addHandler(log)
        _log.setLevel(logging.INFO)
        # It prints a traceback for each malformed message, and we report those ourselves.
        logging.getLogger("pygls").setLevel(logging.CRITICAL)
        watching = asyncio.create_task(self.fetches.watch())
        try:
            while True:
                self._wake.clear()
                for body in stdio.take():
                    self._receive(body)
                    if protocol.exit_code is not None:
                        break
                if protocol.exit_code is not None:
                    return protocol.exit_code
                if protocol.serving and self._step():
                    await asyncio.sleep(0)
                else:
                    await self._wake.wait()
        finally:
            watching.cancel()
            await asyncio.wait([watching])
            await self.builds.close()
            await self.sources.close()
            _log.removeHandler(log)

    def _receive(self, body: bytes | None) -> None:
        if body is None:
            self.connection.protocol.leave()
            return
        try:
            self.connection.protocol.receive(body)
        except Exception:
            _log.exception("A message could not be handled")

    def _step(self) -> bool:
        with self._collector.paused():
            if self._work():
                return True
            self.builds.catch_up()
            if self._follow_dependencies():
                return True
            # An index that is behind would put marks in the wrong places.
            return not self.sources.is_behind and self.publisher.dependents.step()

    def _work(self) -> bool:
        return self.publisher.step() or self.connection.protocol.continue_long_answer()

    def _follow_dependencies(self) -> bool:
        """Says whether it has found more to check."""
        seen, folders, suffixes = self.files.seen(), self.folders.paths, self.sources.suffixes
        if (seen, folders, suffixes) == self._followed:
            return False
        self._followed = seen, folders, suffixes
        self._watchers.update(seen, folders, suffixes)
        if found := self.documents.follow_links(seen):
            self.publisher.invalidate()
        return found

    def _invalidate(self) -> None:
        self.publisher.invalidate()
        self.builds.invalidate()
        self._wake.set()

    def _indexed(self) -> None:
        self._refresh_files()
        self.publisher.invalidate()
        self._wake.set()

    def refresh(self) -> None:
        self.sources.disk_changed()
        self._refresh_files()

    def _refresh_files(self) -> None:
        if self.files.refresh():
            self._followed = None
            self._invalidate()

    def _initialize(self, params: types.InitializeParams) -> None:
        agreed = self.connection.workspace.position_encoding
        self.documents.encoding = next(each for each in _ENCODINGS if each == agreed)
        self.folders.start(params)
        client_process.watch(params.process_id, self._abandoned)

    def _abandoned(self) -> None:
        self.connection.protocol.leave()
        self._wake.set()

    def _finish(self, _: None) -> None:
        """A script that sends its whole session at once still gets its diagnostics and answers."""
        self.builds.stop()
        self.publisher.dependents.hurry()
        while self._work() or self.publisher.dependents.step():
            pass

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if (reopened := self.documents.get(item.uri)) and reopened.uri == item.uri:
            self.documents.close(reopened)
            self.publisher.closed(reopened)
        self.refresh()
        document = self.documents.open(item, self.folders.home)
        self.publisher.opened(document)
        if is_code(document.path):
            self.sources.buffers_changed()
        self.builds.invalidate()

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        self.refresh()
        self.builds.saved(params.text_document.uri)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self.documents.get(params.text_document.uri):
            self.documents.change(document, params)
            self.publisher.edited(document)
            if is_code(document.path):
                self.sources.buffers_changed()

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self.documents.get(params.text_document.uri):
            self.documents.close(document)
            self.publisher.closed(document)
            self.refresh()
            self.builds.invalidate()
            self._collector.sweep_later()
