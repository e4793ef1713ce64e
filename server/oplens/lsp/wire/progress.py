"""`$/progress` for work that the server starts itself."""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any
from uuid import uuid4

from lsprotocol import types

from oplens.lsp.wire.protocol import Connection


class Progress:
    """The work never waits for the client: reports are held until it has made the token."""

    def __init__(self, connection: Connection, kind: str) -> None:
        self.token = f"oplens-{kind}-{uuid4()}"
        self._connection = connection
        self._held: list[object] | None = []
        self._last: tuple[str, int] = "", 0

    def begin(self, title: str, *, cancellable: bool | None = None) -> None:
        self._send(types.WorkDoneProgressBegin(title, cancellable=cancellable, percentage=0))
        if self._connection.capability("window.work_done_progress"):
            params = types.WorkDoneProgressCreateParams(self.token)
            answer = self._connection.window_work_done_progress_create(params)
            answer.add_done_callback(self._created)

    def report(self, message: str, fraction: float | None) -> None:
        # The protocol wants a percentage that never falls.
        now = message, max(self._last[1], int(100 * (fraction or 0)))
        if now != self._last:
            self._last = now
            self._send(types.WorkDoneProgressReport(message=message, percentage=now[1]))

    def end(self, message: str | None = None) -> None:
        self._send(types.WorkDoneProgressEnd(message=message))

    def _send(self, value: object) -> None:
        if self._held is None:
            params = types.ProgressParams(self.token, value)
            self._connection.protocol.notify(types.PROGRESS, params)
        else:
            self._held.append(value)

    def _created(self, answer: Future[Any]) -> None:
        if not answer.cancelled() and not answer.exception():
            held, self._held = self._held, None
            for value in held or ():
                self._send(value)
