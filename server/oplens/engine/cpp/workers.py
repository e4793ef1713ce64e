"""Scans C++ files in child processes of our own interpreter."""

from __future__ import annotations

import marshal
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile

import oplens
import oplens_grammar
from oplens.engine.cpp.files import scan_file
from oplens_grammar.cpp.scanner import Scan

_FILES_WORTH_A_WORKER = 400
_MOST_WORKERS = 4
# The files that this process gets through while a worker starts.
_HEAD_START = 500
_PROGRAM = """
import gc, marshal, sys
gc.disable()
sys.path += sys.argv[1:]
from oplens.engine.cpp.files import scan_file
paths = marshal.loads(sys.stdin.buffer.read())
for at in range(0, len(paths), 48):
    print(marshal.dumps({path: tuple(scan_file(path)) for path in paths[at : at + 48]}).hex())
"""


def worker_command() -> list[str]:
    """Takes `job(paths)`, and prints lines for `read_scans`.

    It is isolated, so it imports nothing from the current folder.
    """
    homes = [str(Path(package.__path__[0]).parent) for package in (oplens, oplens_grammar)]
    return [sys.executable, "-I", "-S", "-c", _PROGRAM, *homes]


def job(paths: Sequence[str]) -> bytes:
    return marshal.dumps(list(paths))


def read_scans(line: str) -> dict[str, Scan]:
    """Raises ValueError if the worker printed something else."""
    try:
        found = marshal.loads(bytes.fromhex(line))
    except EOFError:
        raise ValueError("its output was cut short") from None
    return {path: Scan._make(tables) for path, tables in found.items()}


def _shares(paths: Sequence[str]) -> list[Sequence[str]]:
    """One for each core that is worth using."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    number = max(1, min(cores, _MOST_WORKERS, len(paths) // _FILES_WORTH_A_WORKER))
    own, *others = (paths[_HEAD_START + first :: number] for first in range(number))
    return [[*paths[:_HEAD_START], *own], *others]


def scan_all(paths: Sequence[str]) -> dict[str, Scan]:
    """This process takes a share, and whatever a worker has failed to do."""
    own, *others = _shares(paths)
    scans: dict[str, Scan] = {}
    with ExitStack() as stack, suppress(OSError, ValueError):
        workers = []
        for share in others:
            # Files rather than pipes, which would stall the worker while we are busy.
            given, output = (stack.enter_context(TemporaryFile()) for _ in range(2))
            given.write(job(share))
            given.seek(0)
            worker = subprocess.Popen(
                worker_command(), stdin=given, stdout=output, stderr=subprocess.DEVNULL
            )
            stack.enter_context(worker)
            stack.callback(worker.kill)
            workers.append((worker, output))
        scans.update((path, scan_file(path)) for path in own)
        for worker, output in workers:
            worker.wait()
            output.seek(0)
            for line in output:
                scans.update(read_scans(line.decode()))
    return {path: scans.get(path) or scan_file(path) for path in paths}
