"""What a run of `check` found, in the lines and columns that every output format uses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from oplens.engine.dialect.dialect import Toolchain
from oplens.engine.dialect.host import Report
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix, Related, Rule
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.files import Files
from oplens_grammar.text import BOM, Buffer, Span


class Region(NamedTuple):
    """Lines and columns count from 1, in characters, with an exclusive end."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    source: str
    """The text of the first line."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    def as_json(self) -> dict[str, int]:
        """Without the path."""
        return {name: getattr(self, name) for name in ("line", "column", "end_line", "end_column")}


class Note(NamedTuple):
    place: Region
    message: str


class Change(NamedTuple):
    place: Region
    text: str


class Remedy(NamedTuple):
    title: str
    changes: list[Change]
    safe: bool
    automatic: bool
    """Whether `--fix` takes it, if its safety allows."""
    source_changes: Sequence[Change] = ()
    """Those in other files than the finding's."""


class Reported(NamedTuple):
    """A diagnostic, ready to print."""

    rule: Rule
    place: Region
    message: str
    notes: list[Note]
    remedies: list[Remedy]

    @property
    def automatic_remedy(self) -> Remedy | None:
        return next((each for each in self.remedies if each.automatic), None)

    @property
    def message_with_notes(self) -> str:
        """For formats that have no field for related locations."""
        return "\n".join([self.message, *(f"{note.place}: {note.message}" for note in self.notes)])


class Outcome:
    def __init__(self) -> None:
        self.files_checked = 0
        self.findings: list[Reported] = []
        self.problems: list[str] = []
        """Why something could not be checked."""
        self.older = 0
        """How many findings `--only-new` has left out."""
        self.fitted: set[Toolchain] = set()
        """The profiles that were chosen by a file's text."""
        self.unchecked: set[str] = set()
        """Sentences that say what was left unchecked, and why."""
        self.fixed = 0
        self.patches: dict[Region, tuple[str, str]] = {}
        """A whole file before and after its fixes, by the place of its first fixable finding."""

    def add_problem(self, message: str) -> None:
        if message not in self.problems:
            self.problems.append(message)

    def add_report(self, name: str, report: Report, analysis: Analysis, files: Files) -> None:
        def note(related: Related) -> Note:
            if related.path is None or related.path == report.path:
                return Note(place_in(name, report.buffer, related.span), related.message)
            place = place_in(short_name(related.path), files.buffer(related.path), related.span)
            return Note(place, related.message)

        def change(edit: Edit) -> Change:
            from oplens.engine.edit.edits import fitted

            buffer = files.buffer(edit.path) if edit.path else report.buffer
            place = place_in(short_name(edit.path) if edit.path else name, buffer, edit.span)
            return Change(place, fitted(edit, buffer.text).text)

        def remedy(fix: Fix, is_preferred: bool) -> Iterator[Remedy]:
            from oplens.engine.edit.edits import in_order
            from oplens.engine.edit.fixing import is_current, is_sound
            from oplens.engine.edit.source_fixing import rewrites_sources

            if rewrites_sources(fix) and is_current(fix, files):
                changes = [change(edit) for edit in in_order(fix.edits)]
                yield Remedy(fix.title, [], fix.safe, is_preferred, changes)
            elif not any(edit.path for edit in fix.edits) and is_sound(fix, analysis):
                changes = [change(edit) for edit in in_order(fix.edits)]
                yield Remedy(fix.title, changes, fix.safe, fix.automatic and is_preferred)

        def finding(found: Diagnostic) -> Reported:
            place = place_in(name, report.buffer, found.span)
            notes = [note(related) for related in found.related]
            remedies = [each for n, fix in enumerate(found.fixes) for each in remedy(fix, n == 0)]
            return Reported(found.rule, place, found.message, notes, remedies)

        self.findings += map(finding, report.diagnostics)
        self.older += report.older
        self.files_checked += 1


def short_name(path: Path) -> str:
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def place_in(name: str, buffer: Buffer, span: Span) -> Region:
    mark = len(BOM) if buffer.text.startswith(BOM) else 0

    def position(offset: int) -> tuple[int, int]:
        line, column = buffer.position(offset)
        return line + 1, max(0, column - (mark if line == 0 else 0)) + 1

    start, end = buffer.line_at(span.start)
    source = buffer.text[max(start, mark) : end]
    return Region(name, *position(span.start), *position(span.end), source)
