"""Files with many faults: keystrokes must stay quick, and `check` linear."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.bench import OPLENS, RELEASE, Bench, BenchmarkError, Result
from benchmarks.editor import Editor, opened
from benchmarks.keystrokes import replacing

_FAULTS = 300
_KEYSTROKE_TARGET = 2
_MORE = 4
_MOST_KEYSTROKES, _TURN = 200, 10
_NATIVE, _DERIVATIVES = "native_functions.yaml", "derivatives.yaml"


class _Fault(NamedTuple):
    title: str
    file: str
    before: str
    """A pattern for the text after which a stray letter makes the fault."""
    typed_in: str


_IN_ATEN = (
    _Fault("unknown derivatives", _DERIVATIVES, r"- name: \w\w", _DERIVATIVES),
    _Fault("the same, from beside", _DERIVATIVES, r"- name: \w\w", _NATIVE),
    _Fault("unknown keys", _NATIVE, r"  varia", _NATIVE),
)
_IN_PADDLE = _Fault("unknown `backward`", "ops.yaml", r"  backward ?: \w\w", "ops.yaml")


def measure(bench: Bench) -> Iterator[Result]:
    for fault in _IN_ATEN:
        yield _keystrokes(bench, bench.vendored.parent, fault)
    if bench.paddle:
        yield _keystrokes(bench, bench.paddle.parent, _IN_PADDLE)
    entry = '- name: "glow{0}(Tensor self) -> Tensor"\n  self: grad\n'
    yield _growth(bench, "unknown derivatives", _DERIVATIVES, entry, "{0}")
    entry = '{{func: "glow{0}(Tensor self) -> Tensor", structured: True}}, '
    yield _growth(bench, "a faulty flow list", _NATIVE, entry, "[{0}]\n")


def _copy(bench: Bench, folder: Path, name: str) -> Path:
    return shutil.copytree(folder, bench.scratch / name, dirs_exist_ok=True)


def _keystrokes(bench: Bench, folder: Path, fault: _Fault) -> Result:
    faulty = _copy(bench, folder, f"faulty-{folder.name}")
    text = (folder / fault.file).read_text("utf-8")
    text = re.sub(f"(?m)^{fault.before}", r"\g<0>q", text, count=_FAULTS)
    (faulty / fault.file).write_text(text, "utf-8")
    with opened(bench, faulty / fault.file) as ours, opened(bench, folder / fault.file) as usual:
        if len(ours.errors) < _FAULTS / 2:
            raise BenchmarkError(f"{fault.title}: only {len(ours.errors)} errors were found")
        editors = [_beside(each, fault.typed_in) for each in (ours, usual)]
        times: list[list[float]] = [[], []]
        while len(times[0]) < min(bench.edits, _MOST_KEYSTROKES):
            for editor, own in zip(editors, times, strict=True):
                own += _type_in_a_name(editor)
    name = f"{_FAULTS} faults: {fault.title}"
    return Result(name, median(times[0]), median(times[1]), _KEYSTROKE_TARGET, "no faults")


def _beside(editor: Editor, name: str) -> Editor:
    path = editor.path.with_name(name)
    return editor if path == editor.path else Editor(editor.client, path, 0)


def _type_in_a_name(editor: Editor) -> list[float]:
    """Names are the worst place, since every guess at an unknown one may change."""
    lines = editor.path.read_text("utf-8").split("\n")
    row = next(row for row, line in enumerate(lines) if line.startswith("- "))
    at = lines[row].index(":") + 3
    changes = [replacing(row, at, at, "z"), replacing(row, at, at + 1, "")]
    return [editor.time(each) for each in changes for _ in range(_TURN // 2)]


def _growth(bench: Bench, title: str, file: str, entry: str, frame: str) -> Result:
    commands = []
    for count in (_MORE * _FAULTS, _FAULTS):
        path = _copy(bench, bench.vendored.parent, f"{file}-{count}") / file
        path.write_text(frame.format("".join(map(entry.format, range(count)))), "utf-8")
        commands.append([*OPLENS, "check", "--torch-version", RELEASE, str(path)])
    more, fewer = bench.time_in_turns(commands, statuses=(1,))
    return Result(f"`check`: {title}, x{_MORE}", more, fewer, _MORE, f"{_FAULTS} entries")
