"""Generating one operator's headers against a full torchgen run, and typing during a build."""

import shutil
import sys
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from typing import Any

from benchmarks.bench import OPLENS, RELEASE, Bench, BenchmarkError, Result, percentile
from benchmarks.client import Client, connect
from benchmarks.keystrokes import bursts
from benchmarks.measurements.requests import cursor_after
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
    yield Result("Cold build --only", median(cold), baseline, _COLD_TARGET)

    settings = {"torchgen": str(torchgen), "build": {"onSave": True, "out": "out"}}
    with connect([*OPLENS, "server"], folder, bench.environment(), settings) as client:
        editor = _Editor(client, path)
        saves = [editor.save(text + _ENTRY.format(run)) for run in range(bench.runs)]
        yield Result("Save to the operator's headers", median(saves), baseline, _SAVE_TARGET)
        busy = editor.type(bench.edits, lambda: client.status["state"] == "building")
        if client.status["state"] == "building":
            client.await_status(lambda status: status["state"] != "building")
        if client.status["state"] != "succeeded" or not busy["Hover"]:
            raise BenchmarkError(f"no full build to type beside: {client.status['message']}")
        editor.replace(path.read_text("utf-8"))
        idle = editor.type(sum(map(len, busy.values())), lambda: True)
    for name in busy:
        times = percentile(busy[name], 95), percentile(idle[name], 95)
        yield Result(f"{name} during a build, p95", *times, _BUSY_TARGET)


class _Editor:
    def __init__(self, client: Client, path: Path) -> None:
        self._client, self._path = client, path
        self._document = {"uri": path.as_uri()}
        self._versions = count(1)
        item = {**self._document, "languageId": "yaml", "version": 0}
        client.notify(
            "textDocument/didOpen", {"textDocument": item | {"text": path.read_text("utf-8")}}
        )
        client.diagnostics(path.as_uri(), 0)

    def replace(self, text: str) -> None:
        self._client.diagnostics(self._path.as_uri(), self._change({"text": text}))

    def save(self, text: str) -> float:
        self.replace(text)
        sleep(_PAUSE_SECONDS)
        self._path.write_text(text, "utf-8")
        began = perf_counter()
        self._client.notify("textDocument/didSave", {"textDocument": self._document})
        status = self._client.await_status(_has_news)
        seconds = perf_counter() - began
        if status["state"] != "building":
            raise BenchmarkError(f"a save gave no headers: {status['message']}")
        argument = text.rpartition("int ")[2].partition(")")[0]
        if argument not in (self._path.parent / "out/ops/glow.h").read_text("utf-8"):
            raise BenchmarkError("the header is not that of the saved text")
        return seconds

    def type(self, edits: int, goes_on: Callable[[], bool]) -> dict[str, list[float]]:
        """Keystrokes take turns at waiting for diagnostics and for a hover."""
        times: dict[str, list[float]] = {"Edit": [], "Hover": []}
        changes = (change for burst in bursts(self._path.read_text("utf-8")) for change in burst)
        for number, change in zip(range(edits), changes, strict=False):
            if not goes_on():
                break
            began = perf_counter()
            version = self._change(change)
            if number % 2:
                params = {"textDocument": self._document, "position": cursor_after(change)}
                self._client.request("textDocument/hover", params)
            else:
                self._client.diagnostics(self._path.as_uri(), version)
            times["Hover" if number % 2 else "Edit"].append(perf_counter() - began)
        return times

    def _change(self, change: object) -> int:
        version = next(self._versions)
        document = {**self._document, "version": version}
        params = {"textDocument": document, "contentChanges": [change]}
        self._client.notify("textDocument/didChange", params)
        return version


def _has_news(status: Any) -> bool:
    written = status["written"]
    return status["state"] not in ("idle", "building") or bool(written and written["operators"])
