"""Reads source files in child processes of our own interpreter."""

from __future__ import annotations

import marshal
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import oplens
import oplens_grammar
from oplens.engine.sources.readers import Reader, Scanned

Task = tuple[str, list[int]]
"""A path, and the numbers of the readers that have to read it."""

_MOST_WORKERS = 8
# A worker yields to its parent, whose work is the longer. It ends even if the parent is killed.
_PROGRAM = """
import gc, marshal, os, sys
gc.disable()
sys.path += sys.argv[1:]
from oplens.engine.sources.readers import Reader, scan_file
parent, readers, tasks = marshal.loads(sys.stdin.buffer.read())
readers = [Reader(*each) for each in readers]
if os.name == "posix":
    os.nice(5)
for at in range(0, len(tasks), 48):
    if os.name == "posix" and os.getppid() != parent:
        break
    found = {path: scan_file(path, [readers[n] for n in ns]) for path, ns in tasks[at : at + 48]}
    print(marshal.dumps(found).hex())
"""


def worker_command() -> list[str]:
    """Takes a `job`, and prints lines for `printed_scans`.

    It is isolated, so it imports nothing from the current folder.
    """
    homes = [str(Path(package.__path__[0]).parent) for package in (oplens, oplens_grammar)]
    bytecode = ["-X", f"pycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    no_bytecode = ["-B"] if sys.dont_write_bytecode else []
    return [sys.executable, "-I", "-S", *bytecode, *no_bytecode, "-c", _PROGRAM, *homes]


def job(readers: Sequence[Reader], tasks: Sequence[Task]) -> bytes:
    return marshal.dumps((os.getpid(), list(map(tuple, readers)), list(tasks)))


def printed_scans(line: str) -> dict[str, Scanned]:
    """Raises ValueError if the worker printed something else."""
    try:
        found: dict[str, Scanned] = marshal.loads(bytes.fromhex(line))
    except EOFError:
        raise ValueError("its output was cut short") from None
    return found


class Workers:
    """One for each core. They start at once, and the caller may do other work meanwhile."""

    def __init__(self, readers: Sequence[Reader], tasks: Sequence[Task]) -> None:
        """The shares are even if the tasks are in the order of their sizes."""
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        number = min(cores, _MOST_WORKERS)
        self._open = ExitStack()
        self._running: list[tuple[subprocess.Popen[bytes], IO[bytes]]] = []
        with suppress(OSError):
            for first in range(number):
                self._start(job(readers, tasks[first::number]))

    def results(self) -> dict[str, Scanned]:
        """Waits for them. What a worker has failed to do is missing."""
        found: dict[str, Scanned] = {}
        with self._open, suppress(OSError, ValueError):
            for worker, output in self._running:
                worker.wait()
                output.seek(0)
                for line in output:
                    found.update(printed_scans(line.decode()))
        return found

    def _start(self, job: bytes) -> None:
        # Files rather than pipes, which would stall the worker while we are busy.
        given, output = (self._open.enter_context(TemporaryFile()) for _ in range(2))  # noqa: SIM115
        given.write(job)
        given.seek(0)
        worker = subprocess.Popen(
            worker_command(), stdin=given, stdout=output, stderr=subprocess.DEVNULL
        )
        self._open.enter_context(worker)
        self._open.callback(worker.kill)
        self._running.append((worker, output))
