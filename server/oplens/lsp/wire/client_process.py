"""Notices the end of the client's process. Its children may keep our input open after it."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Callable
from pathlib import Path

_POLL_SECONDS = 1.0


def watch(pid: int | None, on_end: Callable[[], None]) -> None:
    """Ignores a process that is not there to begin with: seen from a container, a client is not."""

    def poll(pid: int) -> None:
        if _is_running(pid):
            asyncio.get_running_loop().call_later(_POLL_SECONDS, poll, pid)
        else:
            on_end()

    if pid is not None and pid > 0 and _is_running(pid):
        poll(pid)


if sys.platform == "win32":
    import _winapi

    def _is_running(pid: int) -> bool:
        # Here, `os.kill(pid, 0)` would send Ctrl+C.
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(handle)

else:

    def _is_running(pid: int) -> bool:
        try:
            os.kill(pid, 0)
            # On Linux, this tells of a process that has ended and that nobody has waited for.
            return b"\nState:\tZ" not in Path(f"/proc/{pid}/status").read_bytes()
        except ProcessLookupError:
            return False
        except OSError:  # It is another user's, or there is no /proc.
            return True
