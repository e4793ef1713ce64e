"""Runs a coroutine so that Ctrl-C, SIGTERM or SIGHUP lets it clean up."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from oplens_codegen.drivers.signals import ending_signals

_T = TypeVar("_T")


def run_until_interrupted(work: Awaitable[_T]) -> _T:
    """Raises KeyboardInterrupt for any of these signals."""

    async def main() -> _T:
        task = asyncio.current_task()
        assert task
        loop = asyncio.get_running_loop()
        # A second signal must not cut the cleaning up short.
        signalled = loop.create_future()
        signalled.add_done_callback(lambda _: task.cancel())
        with suppress(NotImplementedError):
            for number in ending_signals():
                loop.add_signal_handler(number, signalled.cancel)
        return await work

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
