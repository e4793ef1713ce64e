"""Keeps the cycle collector's pauses away from keystrokes."""

from __future__ import annotations

import asyncio
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 10_000
_QUIET_SECONDS = 3.0


class Collector:
    def __init__(self) -> None:
        self._sweep: asyncio.TimerHandle | None = None
        # Each edit copies a few long lists, which even the youngest collection would walk.
        gc.set_threshold(_MANY_OBJECTS)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hides what a large analysis leaves behind from the collector, until the user rests."""
        gc.disable()
        before = gc.get_count()[0]
        try:
            yield
        finally:
            large = gc.get_count()[0] - before > _MANY_OBJECTS
            if large:
                gc.freeze()
            gc.enable()
            if large or self._sweep:
                self.sweep_later()

    def sweep_later(self) -> None:
        if self._sweep:
            self._sweep.cancel()
        self._sweep = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self._sweep_now)

    def _sweep_now(self) -> None:
        self._sweep = None
        gc.unfreeze()
        gc.collect()
        gc.freeze()
