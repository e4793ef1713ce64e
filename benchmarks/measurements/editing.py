"""Keystrokes: the wait for diagnostics, a completion or a hover, and the memory after many."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import MEGABYTES, Bench, BenchmarkError, Result, percentile
from benchmarks.editor import Editor, opened
from benchmarks.keystrokes import PADDLE, Change, bursts
from benchmarks.rivals import YAML_SERVER, yaml_server

BASELINE_TARGET = 1 / 100
RIVAL_TARGET = 1 / 20
_MEMORY_TARGET = 0.5
_TENFOLD_TARGET = 3
_TENFOLD_MEMORY_TARGET = 11
_PADDLE_TARGET = 1
_RIVAL_SAMPLES = 10
_EDIT = "Edit to diagnostics"
_METHODS = {_EDIT: None, "Completion after an edit": "completion", "Hover after an edit": "hover"}


class _Session(NamedTuple):
    p95: dict[str, float]
    memory: int
    """At the end."""


def measure(bench: Bench) -> Iterator[Result]:
    many = 10 * bench.edits
    ours = _oplens(bench, bench.vendored, many)
    theirs = _rival(bench, bench.vendored, min(bench.edits, _RIVAL_SAMPLES), many)
    for name, seconds in ours.p95.items():
        yield Result(f"{name}, p95", seconds, bench.baseline, BASELINE_TARGET)
        yield Result(f"{name}, p95", seconds, theirs.p95[name], RIVAL_TARGET, YAML_SERVER)
    name = f"Memory after {many:,} edits"
    yield Result(name, ours.memory, theirs.memory, _MEMORY_TARGET, YAML_SERVER, MEGABYTES)

    large, their_large = _oplens(bench, bench.tenfold), _rival(bench, bench.tenfold, 1)
    for name, seconds in large.p95.items():
        title, target = f"Tenfold: {name.lower()}, p95", _TENFOLD_TARGET if name == _EDIT else None
        yield Result(title, seconds, ours.p95[name], target, "the real file")
        yield Result(title, seconds, their_large.p95[name], against=YAML_SERVER)
    name = "Tenfold: memory after the edits"
    yield Result(
        name, large.memory, ours.memory, _TENFOLD_MEMORY_TARGET, "the real file", MEGABYTES
    )

    if bench.paddle:
        with opened(bench, bench.paddle) as editor:
            typing = bursts(bench.paddle.read_text("utf-8"), PADDLE)
            seconds = percentile(_type(editor, typing, bench.edits), 95)
        yield Result(
            f"Paddle: {_EDIT.lower()}, p95", seconds, ours.p95[_EDIT], _PADDLE_TARGET, "ATen"
        )


def _oplens(bench: Bench, path: Path, total: int = 0) -> _Session:
    typing = bursts(path.read_text("utf-8"))
    with opened(bench, path) as editor:
        times = {name: _type(editor, typing, bench.edits, each) for name, each in _METHODS.items()}
        if (rest := total - sum(map(len, times.values()))) > 0:
            _type(editor, typing, rest)
        return _Session(
            {name: percentile(times[name], 95) for name in times}, editor.client.memory()
        )


def _type(
    editor: Editor, typing: Iterator[list[Change]], edits: int, method: str | None = None
) -> list[float]:
    """At least that many keystrokes. It checks that the server is doing its job."""
    times: list[float] = []
    editor.has_had_an_answer = False
    while len(times) < edits:
        for change in next(typing):
            times.append(editor.time(change, method))
            editor.await_diagnostics()
        editor.expect_valid()
    if not editor.has_had_errors:
        raise BenchmarkError("the server found no error in any half-typed entry")
    if method and not editor.has_had_an_answer:
        raise BenchmarkError(f"{method} never had an answer")
    return times


def _rival(bench: Bench, path: Path, samples: int, total: int = 0) -> _Session:
    """It reads the whole file for each answer, so most keystrokes are sent without waiting."""
    changes = chain.from_iterable(bursts(path.read_text("utf-8")))
    times: dict[str, list[float]] = {name: [] for name in _METHODS}
    with opened(bench, path, yaml_server()) as editor:
        for name, method in [*_METHODS.items()] * samples:
            for change in islice(changes, total // (samples * len(_METHODS))):
                editor.send(change)
            editor.await_diagnostics()
            times[name].append(editor.time(next(changes), method))
            editor.await_diagnostics()
        return _Session(
            {name: percentile(times[name], 95) for name in times}, editor.client.memory()
        )
