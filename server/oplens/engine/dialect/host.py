"""Reports: the findings of a file as the user sees them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from oplens.engine.dialect.dialect import AnyDialect
from oplens.engine.dialect.quiet_checks import QuietChecks
from oplens.engine.dialect.registry import Registry
from oplens.engine.errors import GitError, UserError
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.lint.suppression import without_ignored
from oplens.engine.workspace.settings import Settings
from oplens.engine.workspace.workspace import Workspace
from oplens_grammar.text import Buffer, line_at

MOST_OF_A_RULE_ON_A_LINE = 50
"""Showing a finding takes work that grows with its line, so one line gets only so many."""


class Report(NamedTuple):
    path: Path
    buffer: Buffer
    diagnostics: list[Diagnostic]
    """In the order of the file."""
    older: int = 0
    """How many were left out because the git base had them too."""


class Traced(NamedTuple):
    """A file's report, with the real paths of all that its check read."""

    report: Report
    read: frozenset[str]

    def depends_on(self, path: Path) -> bool:
        return os.path.realpath(path) in self.read


class Host(Workspace):
    """The workspace as the fronts hold it. It makes reports, as settings and comments ask."""

    def __init__(self, dialects: Registry, overrides: Settings | None = None) -> None:
        super().__init__(dialects, overrides)
        self.on_base_problem: Callable[[GitError], None] | None = None
        """If set, it hears of a base that git cannot read, and the check goes on without one."""
        self.quiet: QuietChecks | None = None

    def selected_dialects(self, path: Path, dialect: AnyDialect | None = None) -> list[AnyDialect]:
        """Of those that share a file, one whose rules are all switched off is spared its work."""
        dialects = self.dialects_of(path, dialect)
        if len(dialects) < 2:
            return dialects
        selects = self.settings(path).selects
        return [each for each in dialects if any(map(selects, each.rules))] or dialects[:1]

    def dependents_of(self, path: Path, roots: Iterable[Path]) -> Iterator[Report]:
        """The report of each file whose check really reads `path`."""
        for candidate in self.users_of(path, roots):
            if (traced := self.trace(candidate)) and traced.depends_on(path):
                yield traced.report

    def trace(self, path: Path) -> Traced | None:
        """None if the file is not ours, is excluded, or cannot be checked."""
        # The cause of a failure is shown when the file is opened or named.
        with suppress(UserError):
            dialect = self.claimant(path, self.files.buffer(path).text)
            if dialect and not self.settings(path).excludes(path):
                with self.files.recording() as read:
                    report = self.check(path, dialect)
                return Traced(report, frozenset(map(os.path.realpath, read))) if report else None
        return None

    def check(self, path: Path, dialect: AnyDialect | None = None) -> Report | None:
        """None if the file is not ours. Cheap when nothing that it depends on has changed."""
        overrides = self.overrides
        try:
            return self._report(path, dialect)
        except GitError as error:
            if self.on_base_problem is None:
                raise
            self.on_base_problem(error)
            self.overrides = overrides.changed(base=None)
            return self._report(path, dialect)
        finally:
            self.overrides = overrides

    def _report(self, path: Path, dialect: AnyDialect | None) -> Report | None:
        dialect = dialect or self.dialect(path)
        if dialect is None:
            return None
        analysis, settings = self._file(path, dialect).analysis, self.settings(path)
        found = (self._noted(path, each) for each in self.selected_dialects(path, dialect))
        selected = (each for each in chain.from_iterable(found) if settings.selects(each.rule))
        ordered = sorted(selected, key=lambda d: (d.span, d.rule.code, d.message))
        kept = _thinned(ordered, analysis.buffer.text)
        if analysis.may_have_directives():
            kept = without_ignored(kept, analysis)
        return Report(path, analysis.buffer, kept)

    def _noted(self, path: Path, dialect: AnyDialect) -> Iterable[Diagnostic]:
        if self.quiet and dialect.rests_on_code_alone:
            return self.quiet.note(path, dialect.name, lambda: self._diagnostics(path, dialect))
        return self._diagnostics(path, dialect)

    def keep_alive(self) -> object:
        """Holds the current analyses, so that freeing them need not delay the next result."""
        return list(self._analyses.values())

    def remember(self) -> None:
        """For a front whose checks all ran to their end: a rule that failed has cleared nothing."""
        for analysis in self._analyses.values():
            analysis.remember()
        if self.quiet:
            self.quiet.save()

    def forget(self, path: Path) -> None:
        """Frees the analysis of a file that is no longer wanted."""
        for name in self.dialects.names:
            self._analyses.pop((path, name), None)
        self._held.pop(path, None)


def _thinned(ordered: list[Diagnostic], text: str) -> list[Diagnostic]:
    """`ordered` is in the order of the file."""
    runs = zip(ordered, ordered[MOST_OF_A_RULE_ON_A_LINE:], strict=False)
    if all(text.find("\n", first.span.start, last.span.start) >= 0 for first, last in runs):
        return ordered
    kept = []
    line_end = -1
    counts: Counter[str] = Counter()
    for found in ordered:
        if found.span.start > line_end:
            line_end = line_at(text, found.span.start).end
            counts.clear()
        counts[found.rule.code] += 1
        if counts[found.rule.code] <= MOST_OF_A_RULE_ON_A_LINE:
            kept.append(found)
    return kept
