"""Keystrokes: the wait for diagnostics, a completion or a hover, and the memory after many."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import MEGABYTES, Bench, BenchmarkError, Result, percentile
from benchmarks.editor import Editor, opened, opened_and_indexed
from benchmarks.keystrokes import ATEN, PADDLE, Change, bursts
from benchmarks.rivals import YAML_SERVER, yaml_server

BASELINE_TARGET = 1 / 100
RIVAL_TARGET = 1 / 20
_MEMORY_TARGET = 0.5
_TENFOLD_TARGET = 3
_TENFOLD_MEMORY_TARGET = 11
_PADDLE_TARGET = 1
_RIVAL_SAMPLES = 10
_TURN = 100
_EDIT = "Edit to diagnostics"
_METHODS = {_EDIT: None, "Completion after an edit": "completion", "Hover after an edit": "hover"}


_Typist = tuple[Editor, Iterator[list[Change]]]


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
    if bench.checkout:
        memory = _memory_in_checkout(bench, bench.checkout, many)
        name = "The same in the checkout"
        yield Result(name, memory, theirs.memory, _MEMORY_TARGET, YAML_SERVER, MEGABYTES)

    yield from _at_ten_times(bench)
    if bench.paddle:
        with opened(bench, bench.vendored) as aten, opened(bench, bench.paddle) as paddle:
            times = _in_turns([_typist(paddle, PADDLE), _typist(aten)], bench.edits)
        yield Result(f"Paddle: {_EDIT.lower()}, p95", *times, _PADDLE_TARGET, "ATen")


def _memory_in_checkout(bench: Bench, root: Path, edits: int) -> int:
    with opened_and_indexed(bench, root) as editor:
        _type(*_typist(editor), edits)
        return editor.client.memory()


def _at_ten_times(bench: Bench) -> Iterator[Result]:
    theirs = _rival(bench, bench.tenfold, 1)
    with opened(bench, bench.tenfold) as large, opened(bench, bench.vendored) as real:
        typists = [_typist(large), _typist(real)]
        for name, method in _METHODS.items():
            title = f"Tenfold: {name.lower()}, p95"
            times = _in_turns(typists, bench.edits, method)
            yield Result(title, *times, None if method else _TENFOLD_TARGET, "the real file")
            yield Result(title, times[0], theirs.p95[name], against=YAML_SERVER)
        memory = large.client.memory(), real.client.memory()
    name = "Tenfold: memory after the edits"
    yield Result(name, *memory, _TENFOLD_MEMORY_TARGET, "the real file", MEGABYTES)


def _typist(editor: Editor, new_entry: str = ATEN) -> _Typist:
    return editor, bursts(editor.path.read_text("utf-8"), new_entry)


def _in_turns(typists: list[_Typist], edits: int, method: str | None = None) -> list[float]:
    """The p95 of each. Taking turns spreads other load evenly."""
    times: list[list[float]] = [[] for _ in typists]
    while min(map(len, times)) < edits:
        for typist, own in zip(typists, times, strict=True):
            own += _type(*typist, min(edits, _TURN), method)
    return [percentile(each, 95) for each in times]


def _oplens(bench: Bench, path: Path, total: int) -> _Session:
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
