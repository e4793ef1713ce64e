"""Message bodies from standard input.

pygls reads one message at a time, so it cannot tell whether a newer edit is already waiting.
"""

from __future__ import annotations

import asyncio
import os
import re
import threading
from collections import deque
from contextlib import suppress

_HEADER_END = re.compile(rb"\r?\n\r?\n")
# Not anchored, so that reading recovers after stray bytes.
_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,12})", re.IGNORECASE)


class Stdio:
    """Takes both streams for itself, so that neither a `print` nor a child can disturb them."""

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._bodies: deque[bytes | None] = deque()

    def listen(self, arrived: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        # A thread, because asyncio cannot poll standard input on Windows.
        threading.Thread(target=self._read, args=(loop, arrived), daemon=True).start()

    def take(self) -> list[bytes | None]:
        """All that has arrived so far. None stands for the end of the input."""
        return [self._bodies.popleft() for _ in range(len(self._bodies))]

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._output, rest) :]
        except OSError:
            self.close()

    def close(self) -> None:
        self._bodies.append(None)

    def _read(self, loop: asyncio.AbstractEventLoop, arrived: asyncio.Event) -> None:
        unread = bytearray()
        with suppress(RuntimeError):  # The loop has already closed.
            with suppress(OSError):
                while chunk := os.read(self._input, 1 << 18):
                    unread += chunk
                    self._bodies.extend(_cut_bodies(unread))
                    loop.call_soon_threadsafe(arrived.set)
            self.close()
            loop.call_soon_threadsafe(arrived.set)


def _cut_bodies(unread: bytearray) -> list[bytes]:
    """Removes the complete messages from the front of `unread`."""
    bodies = []
    while header := _HEADER_END.search(unread):
        end = start = header.end()
        if lengths := _LENGTH.findall(unread, 0, start):
            end += int(lengths[-1])
            if end > len(unread):
                break
            bodies.append(bytes(unread[start:end]))
        del unread[:end]
    return bodies
