"""One build as the user sees it: `$/progress`, and its output in the log."""

from __future__ import annotations

import asyncio
import logging

from oplens.engine.build.builder import Written
from oplens.lsp.wire.progress import Progress
from oplens.lsp.wire.protocol import Connection
from oplens_grammar.tokens import counted

_log = logging.getLogger(__name__)

_LOG_PAUSE_SECONDS = 0.1
_MOST_LINES_AT_ONCE = 1000
_MOST_NAMES = 3


class BuildProgress(Progress):
    def __init__(self, connection: Connection, title: str) -> None:
        super().__init__(connection, "build")
        self._lines: list[str] = []
        self.begin(title, cancellable=True)

    def log(self, line: str) -> None:
        """Sends lines in batches, so that a flood of output does not hold up requests."""
        if not self._lines:
            asyncio.get_running_loop().call_later(_LOG_PAUSE_SECONDS, self._flush)
        self._lines.append(line)

    def end(self, message: str | None = None) -> None:
        self._flush()
        super().end(message)

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        if (excess := len(lines) - _MOST_LINES_AT_ONCE) > 0:
            half = _MOST_LINES_AT_ONCE // 2
            lines[half:-half] = [f"({excess} lines left out)"]
        if lines:
            _log.info("%s", "\n".join(lines))


def impact(written: Written) -> str:
    """What a generation means for the user's next compilation."""
    parts = [
        f"{counted(len(names), 'file')} {verb} ({_some(names)})"
        for verb, names in (("changed", written.changed), ("removed", written.removed))
        if names
    ]
    if not parts:
        return "No generated file changed"
    reach = f"{_some(written.wide)} will force a" if written.wide else "no"
    return f"{', '.join(parts)}; {reach} wide rebuild"


def _some(names: tuple[str, ...]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + ", …" * (len(names) > _MOST_NAMES)
