"""`oplens fetch` from an editor: the action, the command, and noticing a fetch made elsewhere."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from oplens.engine.dialect.host import Host
from oplens.engine.dialect.settings_reader import FILE_NAMES
from oplens.engine.errors import UserError
from oplens.engine.fetch.download import FETCH_ADVICE, Download, last_fetch_file
from oplens.engine.fetch.storing import fetch
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.workspace.files import stamp_of
from oplens.lsp.build.progress import BuildProgress
from oplens.lsp.state.folders import Folders
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.uris import file_path

FETCH = "oplens.fetch"

_POLL_SECONDS = 2.0


class Fetches:
    def __init__(
        self, connection: Connection, folders: Folders, refresh: Callable[[], None]
    ) -> None:
        self._connection = connection
        self._folders = folders
        self._refresh = refresh
        self._running: dict[Path, tuple[str, asyncio.Task[str]]] = {}
        """By the folder that it fills: the token of its progress, and the work."""
        connection.on_command(FETCH, self._command)

    def offered(self, path: Path, diagnostics: Iterable[Diagnostic]) -> Iterator[types.Command]:
        if any(FETCH_ADVICE in each.message for each in diagnostics):
            with suppress(UserError):
                workspace = self._trusted_workspace(path)
                download = workspace.dialects.fallback.download(path, workspace, None)
                title = f"Fetch {download.title} with pip"
                yield types.Command(title, FETCH, arguments=[path.as_uri()])

    def cancel(self, token: object) -> None:
        for own, work in self._running.values():
            if own == token:
                work.cancel()

    async def watch(self) -> None:
        """Until it is cancelled, which ends the running fetches. Clients do not watch the cache."""
        seen = stamp_of(last_fetch_file())
        try:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                if (now := stamp_of(last_fetch_file())) != seen:
                    seen = now
                    self._refresh()
        finally:
            works = [work for _, work in self._running.values()]
            for work in works:
                work.cancel()
            await asyncio.gather(*works, return_exceptions=True)

    async def _command(self, arguments: Sequence[object]) -> str | None:
        """The URI of the stored folder, or None if it was not stored."""
        uri = arguments[0] if arguments else None
        if uri is not None and not isinstance(uri, str):
            raise JsonRpcInvalidParams("The argument must be a document's URI")
        path = (file_path(uri) if uri else None) or self._folders.home / FILE_NAMES[0]
        try:
            workspace = self._trusted_workspace(path)
            download = workspace.dialects.fallback.download(path, workspace, None)
            if download.folder in self._running:
                raise UserError(f"{download.title} is already being fetched")
            await self._fetch(download, workspace.overrides.python)
        except UserError as error:
            self._connection.pop_up(str(error))
            return None
        self._refresh()
        return download.folder.as_uri() if download.is_stored else None

    async def _fetch(self, download: Download, python: Path | None) -> None:
        progress = BuildProgress(self._connection, f"Fetching {download.title}")
        work = asyncio.create_task(fetch(download, python, progress.report))
        self._running[download.folder] = progress.token, work
        outcome = "Nothing was stored"
        try:
            await asyncio.wait([work])
            if not work.cancelled():
                outcome = f"{work.result()} ({download.reason})"
                self._connection.pop_up(outcome, types.MessageType.Info)
        finally:
            work.cancel()
            del self._running[download.folder]
            progress.end(outcome)

    def _trusted_workspace(self, path: Path) -> Host:
        folder = self._folders.holding(path)
        if not folder.build.declared_trusted:
            raise UserError(
                "nothing is fetched until the editor says that this workspace is trusted (the "
                f"initialization option `trusted`); you can also {FETCH_ADVICE} in a terminal"
            )
        return folder.workspace
