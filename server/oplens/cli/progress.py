"""One line on standard error that shows how far a long job has come."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from oplens.cli.terminal import printable, tell

_BAR = 20
_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


class ProgressLine:
    """Redrawn in place on a terminal. Elsewhere, each new message is printed once."""

    def __init__(self) -> None:
        self._is_live = _is_on_terminal()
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
            self.clear()
            return
        bar = ""
        if self._fraction is not None:
            bar = f"[{'#' * round(_BAR * self._fraction):<{_BAR}}] "
        from shutil import get_terminal_size

        line = f"{self.seconds:4.0f} s {bar}{printable(self._message)}"
        self._draw(line[: get_terminal_size().columns - 1])

    def clear(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if self._is_live:
            with suppress(OSError):
                print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


@contextmanager
def progress_if_slow() -> Iterator[Callable[[str, float | None], None]]:
    """Gives an `update` that shows nothing in the first second, or away from a terminal."""
    if not _is_on_terminal():
        yield lambda message, fraction: None
        return
    line, done = ProgressLine(), threading.Event()
    latest: list[tuple[str, float | None]] = [("", None)]

    def draw() -> None:
        if not done.wait(_PATIENCE_SECONDS):
            line.update(*latest[0])
            while not done.wait(_REDRAW_SECONDS):
                line.update(*latest[0])
            line.clear()

    def update(message: str, fraction: float | None) -> None:
        latest[0] = message, fraction

    drawing = threading.Thread(target=draw)
    drawing.start()
    try:
        yield update
    finally:
        done.set()
        drawing.join()


def _is_on_terminal() -> bool:
    return os.isatty(2) and os.environ.get("TERM") != "dumb"
