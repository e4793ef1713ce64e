"""Text for the user: the editor's log, and pop-ups that do not repeat."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Hashable, Iterable

from lsprotocol import types

from oplens.lsp.wire.protocol import Connection

_TYPES = (
    (logging.ERROR, types.MessageType.Error),
    (logging.WARNING, types.MessageType.Warning),
    (logging.INFO, types.MessageType.Info),
    (logging.NOTSET, types.MessageType.Log),
)


class EditorLog(logging.Handler):
    """Sends log records, from any thread, to `window/logMessage`."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self._loop = asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        kind = next(kind for level, kind in _TYPES if record.levelno >= level)
        self._loop.call_soon_threadsafe(self._connection.log, self.format(record), kind)


class Problems:
    """Shows a problem when it arises, and not again until it has been away."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._standing: dict[Hashable, set[str]] = {}

    def update(self, owner: Hashable, problems: Iterable[str]) -> bool:
        """Replaces the problems of `owner`, and says whether any was shown."""
        known = set().union(*self._standing.values())
        self._standing.pop(owner, None)
        if current := set(problems):
            self._standing[owner] = current
        for problem in sorted(current - known):
            self._connection.pop_up(problem)
        return not current <= known
