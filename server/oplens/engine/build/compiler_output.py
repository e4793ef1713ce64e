"""Finds the errors of gcc, clang, nvcc and MSVC in the output of a user's build command."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from oplens.engine.lint.diagnostics import Severity

MOST_OF_EACH_SEVERITY = 100
_MOST_NOTES = 10
_MOST_FOLDERS = 32
_LONGEST_LINE = 2000

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)")
_PLACE = re.compile(
    r"(?::(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
    r"|\((?P<line2>\d{1,9})(?:,(?P<column2>\d{1,9}))?\) ?): {1,4}"
    r"(?:(?:fatal |catastrophic )?(?P<kind>error|warning|note)"
    r"(?: (?P<code>[A-Z]{1,4}\d{1,5}|#\d{1,6}(?:-D)?))? ?: |(?=required from ))"
)
_PROJECT_NUMBER = re.compile(r"\d{1,4}>")
_FOLDER = re.compile(r"[\w.-]{1,20}(?:\[\d+\])?: (Entering|Leaving) directory [`'\u2018](.+).$")
_STEP = re.compile(r"\[(?:(\d{1,9})/(\d{1,9})| {0,2}(\d{1,3})%)\] ")
_TOKEN = re.compile(r'\w+|"[^"]*"|\S')


class Note(NamedTuple):
    path: Path
    line: int
    column: int
    """Both count from 1. The column is 0 if the compiler gave none."""
    text: str


@dataclass
class CompilerMessage:
    main: Note
    severity: Severity
    code: str | None
    notes: list[Note] = field(default_factory=list)


class CompilerOutput:
    """Takes the output line by line. Only messages about files that exist are kept."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        self.messages: list[CompilerMessage] = []
        self._folder = folder
        self._entered: list[Path] = []
        # `cmake --build DIR` and scripts that call ninja do not say where they run it.
        named = [folder / argument for argument in command[1:]]
        self._guesses = [*filter(os.path.isdir, named), folder, folder / "build"]
        self._seen: set[Note] = set()
        self._counts: Counter[Severity] = Counter()
        self._current: CompilerMessage | None = None
        self._leading: list[Note] = []

    def feed(self, line: str) -> None:
        """`line` is `plain`."""
        if moved := _FOLDER.match(line):
            self._move(moved[1] == "Entering", self._folder / moved[2])
        elif found := _PLACE.search(line):
            name = line[: found.start()].strip()
            if number := _PROJECT_NUMBER.match(name):
                name = name[number.end() :]
            row, column = found["line"] or found["line2"], found["column"] or found["column2"]
            path = self._find(name)
            note = Note(path, int(row), int(column or 0), line[found.end() :]) if path else None
            self._add(note, found["kind"], found["code"])

    def _add(self, note: Note | None, kind: str | None, code: str | None) -> None:
        if kind is None:
            # gcc says what instantiated a template before it gives the error.
            self._leading = [*self._leading, note][-_MOST_NOTES:] if note else self._leading
        elif kind == "note":
            if note and self._current and len(self._current.notes) < _MOST_NOTES:
                self._current.notes.append(note)
        else:
            severity, notes = Severity(kind), self._leading
            self._current, self._leading = None, []
            # A fault in a header comes once for each file that includes it.
            if note and note not in self._seen and self._counts[severity] < MOST_OF_EACH_SEVERITY:
                self._seen.add(note)
                self._counts[severity] += 1
                self._current = CompilerMessage(note, severity, code, notes)
                self.messages.append(self._current)

    def _move(self, entering: bool, folder: Path) -> None:
        if entering:
            self._entered = [folder, *self._entered][:_MOST_FOLDERS]
        elif folder in self._entered:
            self._entered.remove(folder)

    def _find(self, name: str) -> Path | None:
        for folder in (*self._entered, *self._guesses):
            if os.path.isfile(path := folder / name):
                tidy = os.path.abspath(path)
                # After a link, `..` leads somewhere else than the text suggests.
                same = os.path.realpath(tidy) == os.path.realpath(path)
                return Path(tidy if same else os.path.realpath(path))
        return None


def plain(line: str) -> str:
    """Without colours and links, and cut to a length that can be shown."""
    return _ESCAPE.sub("", line[: 4 * _LONGEST_LINE]).rstrip().rpartition("\r")[2][:_LONGEST_LINE]


def fraction_done(line: str) -> float | None:
    """From ninja's `[3/8]` or CMake's `[ 37%]`."""
    step = _STEP.match(line)
    return min(1.0, int(step[1] or step[3]) / max(1, int(step[2] or 100))) if step else None


def columns_meant(line: str, column: int) -> tuple[int, int]:
    """The characters of the token at a compiler's column, or else those of the whole line."""
    tokens = [token.span() for token in _TOKEN.finditer(line[:_LONGEST_LINE])] if column else []
    # clang counts bytes, and gcc the cells of a terminal.
    for spelt in (str.encode, str.expandtabs):
        for start, end in tokens:
            if len(spelt(line[:start])) == column - 1:
                return start, end
    return len(line) - len(line.lstrip()) if line.strip() else 0, len(line.rstrip())
