"""Puts off the signals that end a process, for work that must not stop halfway."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager


def ending_signals() -> list[int]:
    """SIGINT, SIGTERM and, unless `nohup` has it ignored, SIGHUP."""
    numbers: list[int] = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    return numbers


@contextmanager
def signals_held() -> Iterator[list[int]]:
    """Gives the signals that have come so far. They take effect when the block ends."""
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda came, _: received.append(came))
        for number in ending_signals()
    }
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
