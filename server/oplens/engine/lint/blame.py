"""Marks, in a file that is being edited, the places that cause findings in other files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from oplens.engine.dialect.host import Report
from oplens.engine.lint.diagnostics import Diagnostic, Fix, Related, Severity
from oplens_grammar.text import Buffer, Span, common_ends

_MOST_LINKS = 20

_Key = tuple[Path, str, Span]
"""A closed file does not change, so this stands for one finding through many edits."""


class Marks:
    """The findings of other files that a file shows too."""

    def __init__(self, buffer: Buffer, marks: list[Diagnostic]) -> None:
        self._buffer = buffer
        """The text to which all spans refer."""
        self._marks = marks

    def marks(self, buffer: Buffer) -> list[Diagnostic]:
        """Moved to where their text is now."""
        if self._marks and (change := _Change.between(self._buffer, buffer)):
            return [each._replace(span=change.carry(each.span)) for each in self._marks]
        return self._marks


class Blame(Marks):
    """A finding belongs to the place here that it points to, or else to the edit that raised it.

    Of the findings that no edit raised, only errors in the files that this one reads in turn are
    marked. Any other dependent may just be written for another release.
    """

    def __init__(self, path: Path, buffer: Buffer) -> None:
        super().__init__(buffer, [])
        self._real_path = os.path.realpath(path)
        self._reports: dict[Path, Report] = {}
        self._raised: dict[_Key, Span] = {}

    def update(
        self,
        buffer: Buffer,
        reports: Sequence[Report],
        reads: Callable[[Path], bool],
        check_against: Callable[[Buffer, Path], Report | None],
    ) -> None:
        """Takes in the latest reports of the dependents.

        `reads` says whether this file's check reads a path. `check_against` checks a dependent as
        if this file had an earlier text.
        """
        change = _Change.between(self._buffer, buffer)
        raised: dict[_Key, Span] = {}
        by_place: dict[Span, list[tuple[Path, Diagnostic]]] = {}
        for report in reports:
            path, before = report.path, self._reports.get(report.path)
            if change and report.diagnostics and not (before and before.buffer is report.buffer):
                before = check_against(self._buffer, path)
            known = {_key(path, each) for each in (before or report).diagnostics}
            is_read = bool(report.diagnostics) and reads(path)
            for found in report.diagnostics:
                key = _key(path, found)
                if earlier := self._raised.get(key):
                    raised[key] = change.carry(earlier) if change else earlier
                elif change and key not in known:
                    raised[key] = change.place_in(buffer)
                is_marked = key in raised or (is_read and found.rule.severity is Severity.ERROR)
                if is_marked and (place := self._pointed_at(found) or raised.get(key)):
                    by_place.setdefault(place, []).append((path, found))
        self._buffer, self._raised = buffer, raised
        self._reports = {report.path: report for report in reports}
        self._marks = [_mark(place, broken) for place, broken in by_place.items()]

    def _pointed_at(self, found: Diagnostic) -> Span | None:
        elsewhere = ((each.path, each.span) for each in found.related if each.path)
        return next(
            (at for path, at in elsewhere if os.path.realpath(path) == self._real_path), None
        )


def marks_in(source: Path, reports: Iterable[Report]) -> list[Diagnostic]:
    """Each links back to its findings, and has those of their fixes that edit the source."""
    real_path = os.path.realpath(source)

    @cache
    def is_here(path: Path | None) -> bool:
        return path is not None and os.path.realpath(path) == real_path

    marks: dict[tuple[Span, str, str], Diagnostic] = {}
    for report in reports:
        for found in report.diagnostics:
            for place in (each for each in found.related if each.is_marked and is_here(each.path)):
                link = Related(found.span, "the entry that it serves", report.path)
                fixes = [
                    _with_paths(fix, report.path)
                    for fix in found.fixes
                    if any(is_here(edit.path) for edit in fix.edits)
                ]
                key = place.span, found.rule.code, found.message
                mark = marks.get(key) or Diagnostic(found.rule, place.span, found.message)
                marks[key] = mark._replace(
                    related=(*mark.related, link), fixes=(*mark.fixes, *fixes)
                )
    return [marks[key] for key in sorted(marks)]


def _with_paths(fix: Fix, home: Path) -> Fix:
    return fix._replace(edits=tuple(each._replace(path=each.path or home) for each in fix.edits))


def with_marks(report: Report, marks: Sequence[Diagnostic]) -> Report:
    """A place that has an error of its own gets no mark."""
    if not marks:
        return report
    taken = {each.span for each in report.diagnostics if each.rule.severity is Severity.ERROR}
    found = [*report.diagnostics, *(each for each in marks if each.span not in taken)]
    return report._replace(diagnostics=sorted(found, key=lambda each: each.span))


class _Change(NamedTuple):
    """The one stretch of text outside which two versions agree."""

    start: int
    old_end: int
    new_end: int

    @classmethod
    def between(cls, old: Buffer, new: Buffer) -> _Change | None:
        if old is new or old.text == new.text:
            return None
        prefix, suffix = common_ends(old.text, new.text, new.unchanged_since(old))
        return cls(prefix, len(old.text) - suffix, len(new.text) - suffix)

    def carry(self, span: Span) -> Span:
        def moved(at: int) -> int:
            if at > self.start and at >= self.old_end:
                return at + self.new_end - self.old_end
            return min(at, self.new_end)

        return Span(moved(span.start), moved(span.end))

    def place_in(self, buffer: Buffer) -> Span:
        """The first edited line. Where lines have only gone, the gap that they left."""
        line = buffer.line_at(self.start)
        is_gap = self.start == self.new_end and self.old_end - self.start > line.end - line.start
        return Span(line.start, line.start) if is_gap else line


def _key(path: Path, found: Diagnostic) -> _Key:
    return path, found.rule.code, found.span


def _mark(place: Span, broken: list[tuple[Path, Diagnostic]]) -> Diagnostic:
    broken.sort(key=lambda each: each[1].rule.severity is not Severity.ERROR)
    path, first = broken[0]
    verb = "breaks" if first.rule.severity is Severity.ERROR else "affects"
    more = f" (and {len(broken) - 1} more)" if len(broken) > 1 else ""
    links = tuple(Related(found.span, found.message, at) for at, found in broken[:_MOST_LINKS])
    return Diagnostic(first.rule, place, f"this {verb} {path.name}: {first.message}{more}", links)
