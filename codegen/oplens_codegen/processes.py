"""Runs a program so that neither it nor what it starts can outlive us."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_MAX_LINE_BYTES = 16 * 1024 * 1024
# Ninja gives each compiler a group of its own, and needs a moment to pass the signal on.
_GRACE_SECONDS = 2.0


async def run(
    arguments: Sequence[str],
    on_line: Callable[[str], None],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> int:
    """The exit status. Cancelling ends the process group. Raises OSError if it cannot start."""
    process = Process(arguments, cwd=cwd, env=env)
    try:
        while (line := await process.read_line()) is not None:
            on_line(line)
    finally:
        status = await process.stop()
    return status


class Process:
    """A program in a process group of its own, with stdout and stderr as one stream of lines.

    Threads do the waiting, as not every event loop can have subprocesses.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        takes_input: bool = False,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._ended = asyncio.Event()
        self._group = _Group()
        try:
            self._child = subprocess.Popen(
                arguments,
                cwd=cwd,
                env=env,
                stdin=subprocess.PIPE if takes_input else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except BaseException:
            self._group.close()
            raise
        self._group.adopt(self._child.pid)
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._child.returncode is None

    def give_input(self, data: bytes) -> None:
        """All that the program gets on stdin. This does not wait for it to be read."""

        def write() -> None:
            assert self._child.stdin
            with suppress(OSError, ValueError), self._child.stdin as stdin:
                stdin.write(data)

        threading.Thread(target=write, daemon=True).start()

    async def read_line(self) -> str | None:
        """Without its line end. None once the program has ended."""
        # A flood of output must not starve the event loop.
        await asyncio.sleep(0)
        line = await self._lines.get()
        if line is None:
            self._lines.put_nowait(None)
        return line

    async def stop(self) -> int:
        """Ends the group if it still runs, and gives the exit status."""
        if self.is_running:
            self._group.end(gently=True)
        try:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _GRACE_SECONDS)
        finally:
            if self.is_running:
                self._group.end(gently=False)
        await self._ended.wait()
        return self._child.returncode

    def _watch(self) -> None:
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        self._child.wait()
        self._group.close()
        # A daemon that left the group, such as a compiler cache, may hold the pipe for ever.
        reader.join(_GRACE_SECONDS)
        if self._child.stdin:
            with suppress(OSError):
                self._child.stdin.close()
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._lines.put_nowait, None)
            self._loop.call_soon_threadsafe(self._ended.set)

    def _read(self) -> None:
        assert self._child.stdout
        with suppress(RuntimeError), self._child.stdout as output:
            while data := output.readline(_MAX_LINE_BYTES):
                line = data.decode("utf-8", "replace").rstrip("\r\n")
                self._loop.call_soon_threadsafe(self._lines.put_nowait, line)


if sys.platform == "win32":
    from oplens_codegen.windows_jobs import Job as _Group
else:
    _WATCHDOG = f"""
import os, signal, sys, time
for group in map(int, sys.stdin.read().split()):
    os.killpg(group, signal.SIGTERM)
    time.sleep({_GRACE_SECONDS / 2})
    os.killpg(group, signal.SIGKILL)
"""

    class _Group:
        """A watchdog ends the group when its pipe from us closes, as it does however we die."""

        def __init__(self) -> None:
            self._leader: int | None = None
            self._watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _WATCHDOG],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

        def adopt(self, pid: int) -> None:
            assert self._watchdog.stdin
            self._leader = pid
            self._watchdog.stdin.write(b"%d\n" % pid)

        def end(self, gently: bool) -> None:
            if leader := self._leader:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(leader, signal.SIGTERM if gently else signal.SIGKILL)

        def close(self) -> None:
            self.end(gently=False)
            self._leader = None
            self._watchdog.kill()
            self._watchdog.communicate()
