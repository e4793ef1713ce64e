"""One line on standard error that shows how far a long job has come."""

from __future__ import annotations

import os
import shutil
import sys
import time
from contextlib import suppress

from oplens.cli.terminal import printable, tell

_BAR = 20


class ProgressLine:
    """Redrawn in place on a terminal. Elsewhere, each new message is printed once."""

    def __init__(self) -> None:
        self._is_live = os.isatty(2) and os.environ.get("TERM") != "dumb"
        self._began = time.monotonic()
        self._message = ""
        self._fraction: float | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def update(self, message: str, fraction: float | None) -> None:
        if not self._is_live and message != self._message:
            tell(message)
        self._message, self._fraction = message, fraction
        self.redraw()

    def redraw(self) -> None:
        if not self._message:
            return
        bar = ""
        if self._fraction is not None:
            bar = f"[{'#' * round(_BAR * self._fraction):<{_BAR}}] "
        line = f"{self.seconds:4.0f} s {bar}{printable(self._message)}"
        self._draw(line[: shutil.get_terminal_size().columns - 1])

    def clear(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if self._is_live:
            with suppress(OSError):
                print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
