"""Checking and typing in a copy of the PyTorch checkout that OPLENS_PYTORCH_TREE names."""

import re
import shutil
from collections.abc import Iterator
from itertools import chain, cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter, sleep

from benchmarks.bench import IN_CHECKOUT, OPLENS, Bench, BenchmarkError, Result, percentile
from benchmarks.editor import Editor, opened_and_indexed
from benchmarks.keystrokes import Change, bursts, replacing
from benchmarks.measurements.editing import BASELINE_TARGET

_KERNELS = "aten/src/ATen/native/Activation.cpp"
_KERNEL = "\nTensor hardtanh(const Tensor&"
_TARGETS = {
    "The file in its checkout": (IN_CHECKOUT, 0.8, 0.25),
    "The whole checkout": (".", 3, 0.5),
}
"""What is checked, and the targets for a cold run and for one after an edit."""


def measure(bench: Bench) -> Iterator[Result]:
    if not (root := bench.checkout):
        return
    for name, (path, cold_target, warm_target) in _TARGETS.items():
        rounds = [_round(bench, root, path, number) for number in range(bench.runs + 1)]
        baseline, cold, warm = map(median, zip(*rounds[1:], strict=True))
        yield Result(f"{name}, cold", cold, baseline, cold_target)
        yield Result("The same after a one-line edit", warm, baseline, warm_target)

    with opened_and_indexed(bench, root) as editor:
        changes = chain.from_iterable(bursts(editor.path.read_text("utf-8")))
        in_yaml = [editor.time(change) for change in islice(changes, bench.edits)]
        editor.time({"text": editor.path.read_text("utf-8")})
        cpp = Editor(editor.client, root / _KERNELS, 0)
        breaking, mending = _retyping(cpp)
        turns = [(breaking, True), (mending, False)] * bench.runs
        marking = [_until_marked(cpp, *turn) for turn in turns]
        in_cpp = [cpp.time(change) for change in islice(cycle((breaking, mending)), bench.edits)]
    for name, times in {"YAML": in_yaml, "C++": in_cpp}.items():
        title = f"Edit to a checkout's {name}, p95"
        yield Result(title, percentile(times, 95), bench.baseline, BASELINE_TARGET)
    yield Result("Edit to a kernel, until it is marked", median(marking), bench.baseline)


def _round(bench: Bench, root: Path, path: str, number: int) -> tuple[float, float, float]:
    """The baseline, a check with an empty cache, and one after a signature has changed."""
    command = [*OPLENS, "check", str(root / path)]
    cache = bench.scratch / "kept"
    shutil.rmtree(cache, ignore_errors=True)
    baseline = bench.time(bench.baseline_command(bench.vendored))
    cold = bench.time(command, XDG_CACHE_HOME=str(cache))
    text = (root / IN_CHECKOUT).read_text("utf-8")
    signatures = list(re.finditer(r"^- func: \w+\(.*, float \w+(?=\) -> )", text, re.MULTILINE))
    at = Random(number).choice(signatures).end()
    (root / IN_CHECKOUT).write_text(f"{text[:at]}, bool fast=False{text[at:]}", "utf-8")
    warm = bench.time(command, (0, 1), XDG_CACHE_HOME=str(cache))
    (root / IN_CHECKOUT).write_text(text, "utf-8")
    # A file that has only just changed is not kept in the cache.
    sleep(0.1)
    return baseline, cold, warm


def _retyping(editor: Editor) -> tuple[Change, Change]:
    """A keystroke that makes a kernel's first parameter a pointer, and one that mends it."""
    before, found, _ = editor.path.read_text("utf-8").partition(_KERNEL)
    if not found:
        raise BenchmarkError(f"{editor.path} does not have `{_KERNEL.strip()}`")
    row, column = before.count("\n") + 1, len(_KERNEL.strip()) - 1
    return replacing(row, column, column + 1, "*"), replacing(row, column, column + 1, "&")


def _until_marked(editor: Editor, change: Change, is_wrong: bool) -> float:
    began = perf_counter()
    editor.time(change)
    editor.client.await_published(editor.document["uri"], lambda found: bool(found) == is_wrong)
    return perf_counter() - began
