"""Indexing the C++ of a PyTorch checkout, which OPLENS_PYTORCH_TREE names."""

import subprocess
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, BenchmarkError, Result, percentile
from benchmarks.editor import WAITS, opened, oplens_server
from benchmarks.keystrokes import bursts
from oplens.engine.workspace.files import CPP_SUFFIXES

_TARGET_AGAINST_GREP = 10
_TARGET_AGAINST_IDLE = 3
_PATIENCE_SECONDS = 60

_INDEX = """
import gc, sys, time
gc.disable()  # As the command line does.
from pathlib import Path
from oplens.engine.sources.sources import Sources
began = time.perf_counter()
assert Sources().index([Path(sys.argv[1])]).names()
print(time.perf_counter() - began)
"""


def measure(bench: Bench) -> Iterator[Result]:
    if not bench.pytorch:
        return
    aten = bench.pytorch / "aten/src/ATen"
    search = ["grep", "-r", *(f"--include=*{suffix}" for suffix in CPP_SUFFIXES)]
    search += ["TORCH_META_FUNC", str(aten)]
    rounds = [(_index(bench, aten), bench.time(search)) for _ in range(bench.runs + 1)]
    indexing, searching = map(median, zip(*rounds[1:], strict=True))
    yield Result("Indexing", indexing, searching, _TARGET_AGAINST_GREP, "grep -r")

    for name, method in WAITS.items():
        sessions = [_type(bench, aten, method) for _ in range(bench.runs)]
        busy, idle = (percentile([*chain(*each)], 95) for each in zip(*sessions, strict=True))
        yield Result(f"{name} while indexing, p95", busy, idle, _TARGET_AGAINST_IDLE, "idle")


def _index(bench: Bench, aten: Path) -> float:
    command = [sys.executable, "-c", _INDEX, str(aten)]
    return float(subprocess.check_output(command, env=bench.environment(), cwd=bench.scratch))


def _type(bench: Bench, aten: Path, method: str | None) -> tuple[list[float], list[float]]:
    """The times until the index is ready, and as many after that."""
    path = aten / "native/native_functions.yaml"
    # The release is that of the checkout.
    root, settings = aten.parents[2], {"trusted": False}
    busy: list[float] = []
    idle: list[float] = []
    with opened(bench, path, oplens_server(settings), root) as editor:
        for change in chain.from_iterable(bursts(path.read_text("utf-8"))):
            times = idle if editor.client.progress == "end" else busy
            times.append(editor.time(change, method))
            if sum(busy) > _PATIENCE_SECONDS:
                raise BenchmarkError("the server did not finish indexing")
            if len(idle) >= len(busy):
                break
    return busy, idle
