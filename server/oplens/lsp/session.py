"""One client's state, the notifications that change it, and the loop that drives it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types

from oplens.engine.dialect import Dialect
from oplens.engine.files import CPP_SUFFIXES, Files
from oplens.lsp import reading
from oplens.lsp.building import commands as build_commands
from oplens.lsp.building.builds import Builds
from oplens.lsp.documents import Documents
from oplens.lsp.folders import Folders
from oplens.lsp.indexing import BackgroundSources
from oplens.lsp.memory import Collector
from oplens.lsp.messages import EditorLog, Problems
from oplens.lsp.protocol import Connection
from oplens.lsp.publisher import Publisher
from oplens.lsp.requests import Requests
from oplens.lsp.transport import Stdio
from oplens.lsp.watchers import Watchers
from oplens_grammar.text import Encoding

_log = logging.getLogger("oplens")

_ENCODINGS: tuple[Encoding, ...] = ("utf-8", "utf-16", "utf-32")


class Session:
    def __init__(self, dialects: Sequence[Dialect]) -> None:
        self.dialects = dialects
        self.connection = Connection()
        self.files = Files()
        self.documents = Documents(self.files)
        self._wake = asyncio.Event()
        problems = Problems(self.connection)
        self._watchers = Watchers(self.connection, self.refresh)
        self._sources = BackgroundSources(
            self.connection, self.files, lambda: self._watchers.is_watching, self._indexed
        )
        self.folders = Folders(
            self.connection, dialects, self.files, self._sources, problems, self._invalidate
        )
        self._publisher = Publisher(
            self.connection, self.documents, self.folders, problems, self._wake.set
        )
        self._collector = Collector()
        self.requests = Requests(self.connection, self.documents, self.folders, self._collector)
        self.builds: Builds = Builds(
            self.connection, self.documents, self.folders, self._publisher.built
        )
        self._followed: tuple[list[Path], list[Path], bool] | None = None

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
        reading.register(self)
        build_commands.register(self)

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
        try:
            while True:
                self._wake.clear()
                for body in stdio.take():
                    self._receive(body)
                    if protocol.exit_code is not None:
                        return protocol.exit_code
                if protocol.serving and self._step():
                    await asyncio.sleep(0)
                else:
                    await self._wake.wait()
        finally:
            await self.builds.close()
            await self._sources.close()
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
            return self._follow_dependencies()

    def _work(self) -> bool:
        return self._publisher.step() or self.connection.protocol.long_answers.step()

    def _follow_dependencies(self) -> bool:
        """Says whether it has found more to check."""
        seen, folders, with_cpp = self.files.seen(), self.folders.paths, self._sources.in_use
        if (seen, folders, with_cpp) == self._followed:
            return False
        self._followed = seen, folders, with_cpp
        self._watchers.update(seen, folders, with_cpp=with_cpp)
        if found := self.documents.follow_links(seen):
            self._publisher.invalidate()
        return found

    def _invalidate(self) -> None:
        self._publisher.invalidate()
        self.builds.invalidate()
        self._wake.set()

    def _indexed(self) -> None:
        self._refresh_files()
        self._publisher.invalidate()
        self._wake.set()

    def refresh(self) -> None:
        self._sources.disk_changed()
        self._refresh_files()

    def _refresh_files(self) -> None:
        if self.files.refresh():
            self._followed = None
            self._invalidate()

    def _initialize(self, params: types.InitializeParams) -> None:
        agreed = self.connection.workspace.position_encoding
        self.documents.encoding = next(each for each in _ENCODINGS if each == agreed)
        self.folders.start(params)

    def _finish(self, _: None) -> None:
        """A script that sends its whole session at once still gets its diagnostics and answers."""
        self.builds.stop()
        while self._work():
            pass

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if (reopened := self.documents.get(item.uri)) and reopened.uri == item.uri:
            self.documents.close(reopened)
            self._publisher.closed(reopened)
        self.refresh()
        self._publisher.opened(self.documents.open(item, self.folders.home))
        self.builds.invalidate()

    def _save(self, params: types.DidSaveTextDocumentParams) -> None:
        self.refresh()
        self.builds.saved(params.text_document.uri)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self.documents.get(params.text_document.uri):
            self.documents.change(document, params)
            self._publisher.edited(document)
            if document.path.suffix in CPP_SUFFIXES:
                self._sources.buffers_changed()

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self.documents.get(params.text_document.uri):
            self.documents.close(document)
            self._publisher.closed(document)
            self.refresh()
            self.builds.invalidate()
            self._collector.sweep_later()
