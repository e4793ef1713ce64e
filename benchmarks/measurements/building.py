"""Generating one operator's headers against a full torchgen run, and typing during a build."""

import shutil
import sys
from collections.abc import Callable, Iterator
from itertools import chain, cycle, islice
from statistics import median
from time import perf_counter, sleep
from typing import Any

from benchmarks.bench import OPLENS, RELEASE, Bench, BenchmarkError, Result, percentile
from benchmarks.editor import WAITS, Editor, opened, oplens_server
from benchmarks.keystrokes import bursts
from tests.oracle.wheels import torchgen_dir

_SAVE_TARGET = 1 / 30
_COLD_TARGET = 1 / 12
_BUSY_TARGET = 3.0
_PAUSE_SECONDS = 2.0
"""Between two saves. A user takes longer to make an edit."""
_ENTRY = """
- func: glow(Tensor self, int level{0}) -> Tensor
  dispatch:
    CPU, CUDA: glow
"""


def measure(bench: Bench) -> Iterator[Result]:
    torchgen, folder = torchgen_dir(RELEASE), bench.scratch / "building"
    path = shutil.copytree(bench.vendored.parent, folder) / bench.vendored.name
    text = path.read_text("utf-8")
    path.write_text(text + _ENTRY.format(""), "utf-8")

    only = [*OPLENS, "build", str(path), "--torchgen", str(torchgen), "--only", "glow", "--out"]
    # The first run only writes the bytecode, torchgen's too.
    cold = [bench.time([*only, str(folder / f"only{run}")]) for run in range(bench.runs + 1)][1:]
    full = [sys.executable, "-m", "torchgen.gen", "--per-operator-headers"]
    full += ["-s", str(bench.in_place.parents[1]), "-d", str(folder / "full")]
    full += ["--aoti-install-dir", str(folder / "aoti")]
    baseline = bench.time(full, PYTHONPATH=str(torchgen))
    yield Result("Cold build --only", median(cold), baseline, _COLD_TARGET, "a full build")

    settings = {"torchgen": str(torchgen), "trusted": True, "build": {"onSave": True, "out": "out"}}
    with opened(bench, path, oplens_server(settings)) as editor:
        client = editor.client
        saves = [_save(editor, text + _ENTRY.format(run)) for run in range(bench.runs)]
        yield Result(
            "Save to the operator's headers", median(saves), baseline, _SAVE_TARGET, "a full build"
        )
        busy = _type(editor, bench.edits, lambda: client.status["state"] == "building")
        if client.status["state"] == "building":
            client.await_status(lambda status: status["state"] != "building")
        if client.status["state"] != "succeeded" or not busy["Hover"]:
            raise BenchmarkError(f"no full build to type beside: {client.status['message']}")
        editor.time({"text": path.read_text("utf-8")})
        idle = _type(editor, sum(map(len, busy.values())), lambda: True)
    for name in busy:
        times = percentile(busy[name], 95), percentile(idle[name], 95)
        yield Result(f"{name} during a build, p95", *times, _BUSY_TARGET, "idle")


def _save(editor: Editor, text: str) -> float:
    editor.time({"text": text})
    sleep(_PAUSE_SECONDS)
    editor.path.write_text(text, "utf-8")
    began = perf_counter()
    editor.client.notify("textDocument/didSave", {"textDocument": editor.document})
    status = editor.client.await_status(_has_news)
    seconds = perf_counter() - began
    if status["state"] != "building":
        raise BenchmarkError(f"a save gave no headers: {status['message']}")
    argument = text.rpartition("int ")[2].partition(")")[0]
    if argument not in (editor.path.parent / "out/ops/glow.h").read_text("utf-8"):
        raise BenchmarkError("the header is not that of the saved text")
    return seconds


def _type(editor: Editor, edits: int, goes_on: Callable[[], bool]) -> dict[str, list[float]]:
    """Keystrokes take turns at waiting for diagnostics, a completion and a hover."""
    times: dict[str, list[float]] = {name: [] for name in WAITS}
    changes = chain.from_iterable(bursts(editor.path.read_text("utf-8")))
    for name, change in zip(cycle(WAITS), islice(changes, edits)):
        if not goes_on():
            break
        times[name].append(editor.time(change, WAITS[name]))
    return times


def _has_news(status: Any) -> bool:
    written = status["written"]
    return status["state"] not in ("idle", "building") or bool(written and written["operators"])
