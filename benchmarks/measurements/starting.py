"""From launching a server to reading the file's first diagnostics, and its memory then."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.bench import MEGABYTES, Bench, Result
from benchmarks.client import Server
from benchmarks.editor import opened, oplens_server
from benchmarks.rivals import YAML_SERVER, yaml_server

_TIME_TARGET = 1
_MEMORY_TARGET = 0.5
_TENFOLD_TARGET = 11


def measure(bench: Bench) -> Iterator[Result]:
    servers = oplens_server(), yaml_server()
    # The first round only writes the bytecode.
    rounds = [[_start(bench, bench.vendored, s) for s in servers] for _ in range(bench.runs + 1)]
    (time, memory), (their_time, their_memory) = (
        map(median, zip(*starts, strict=True)) for starts in zip(*rounds[1:], strict=True)
    )
    yield Result("Start to first diagnostics", time, their_time, _TIME_TARGET, YAML_SERVER)
    yield Result(
        "Memory at the start", memory, their_memory, _MEMORY_TARGET, YAML_SERVER, MEGABYTES
    )

    ours, theirs = (_start(bench, bench.tenfold, server) for server in servers)
    name = "Tenfold: start to first diagnostics"
    yield Result(name, ours[0], time, _TENFOLD_TARGET, "the real file")
    yield Result(name, ours[0], theirs[0], against=YAML_SERVER)
    name = "Tenfold: memory at the start"
    yield Result(name, ours[1], memory, _TENFOLD_TARGET, "the real file", MEGABYTES)
    yield Result(name, ours[1], theirs[1], None, YAML_SERVER, MEGABYTES)


def _start(bench: Bench, path: Path, server: Server) -> tuple[float, int]:
    with opened(bench, path, server) as editor:
        editor.expect_valid()
        return editor.start_up, editor.client.memory()
