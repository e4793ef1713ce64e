"""Edits that could make a server read much of the file again. Each is undone before the next."""

from collections.abc import Callable, Iterator
from random import Random

from benchmarks.bench import RELEASE, Bench, Result, percentile
from benchmarks.editor import Editor, opened
from benchmarks.enlarging import renamed_families, take
from benchmarks.keystrokes import Change, replacing
from benchmarks.measurements.editing import BASELINE_TARGET, RIVAL_TARGET
from benchmarks.rivals import YAML_SERVER, yaml_server
from tests.oracle.wheels import packaged_text

_LARGE_EDIT_TARGET = 0.02
_OTHER_RELEASE = "2.12"
_PASTED_LINES = 2000
_SAMPLES, _RIVAL_SAMPLES = 20, 2
_KEY = "- func:"

_Edit = Callable[[int], tuple[Change, Change]]
"""From the line on which an entry starts, to a change and its undoing."""


def measure(bench: Bench) -> Iterator[Result]:
    text = bench.vendored.read_text("utf-8")
    edits = _edits(bench, text)
    starts = [row for row, line in enumerate(text.split("\n")) if line.startswith(_KEY)]
    rows = Random(0).sample(starts, min(bench.edits, _SAMPLES))
    with opened(bench, bench.vendored) as editor:
        ours = {name: _p95(editor, edit, rows) for name, edit in edits.items()}
    with opened(bench, bench.vendored, yaml_server()) as editor:
        theirs = {name: _p95(editor, edit, rows[:_RIVAL_SAMPLES]) for name, edit in edits.items()}
    for name in edits:
        is_large = name.startswith(("Pasting", "Switching"))
        target = _LARGE_EDIT_TARGET if is_large else BASELINE_TARGET
        yield Result(f"{name}, p95", ours[name], bench.baseline, target)
        yield Result(f"{name}, p95", ours[name], theirs[name], RIVAL_TARGET, YAML_SERVER)


def _edits(bench: Bench, text: str) -> dict[str, _Edit]:
    families = renamed_families(bench.vendored, RELEASE)
    other, value = packaged_text(_OTHER_RELEASE, bench.vendored.name), len(_KEY) + 1

    def paste(row: int) -> tuple[Change, Change]:
        pasted = take(families, _PASTED_LINES)
        return replacing(row, 0, 0, pasted), replacing(row, 0, 0, "", lines=pasted.count("\n"))

    return {
        "Opening a quote": lambda row: (
            replacing(row, value, value, '"'),
            replacing(row, value, value + 1, ""),
        ),
        f"Deleting `{_KEY}`": lambda row: (
            replacing(row, 0, len(_KEY), ""),
            replacing(row, 0, 0, _KEY),
        ),
        f"Pasting {_PASTED_LINES:,} lines": paste,
        f"Switching to {_OTHER_RELEASE}'s text": lambda _: ({"text": other}, {"text": text}),
    }


def _p95(editor: Editor, edit: _Edit, rows: list[int]) -> float:
    times = []
    for change, undoing in map(edit, rows):
        times.append(editor.time(change))
        editor.send(undoing)
        editor.expect_valid()
    return percentile(times, 95)
