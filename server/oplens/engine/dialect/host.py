"""The one mutable object: files in, frozen analyses and reports out."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from oplens.engine.dialect.code_files import suits
from oplens.engine.dialect.dialect import AnyDialect
from oplens.engine.dialect.quiet_checks import QuietChecks
from oplens.engine.dialect.recognition import Doubt, is_edit_of
from oplens.engine.dialect.registry import Registry
from oplens.engine.dialect.settings_reader import settings_in
from oplens.engine.errors import GitError, UserError
from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Diagnostic, Fix
from oplens.engine.lint.findings import Other, resolve_across
from oplens.engine.lint.suppression import without_ignored
from oplens.engine.sources.sources import is_source
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.files import repository_around
from oplens.engine.workspace.settings import Settings
from oplens.engine.workspace.workspace import File, Workspace
from oplens_grammar.text import Buffer, line_at

if TYPE_CHECKING:
    from oplens.engine.ide.features import Features


MOST_OF_A_RULE_ON_A_LINE = 50
"""Showing a finding takes work that grows with its line, so one line gets only so many."""

_Analysis = TypeVar("_Analysis", bound=Analysis)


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
    """The workspace as the fronts hold it. It asks the dialects, and keeps their analyses."""

    def __init__(self, dialects: Registry, overrides: Settings | None = None) -> None:
        super().__init__(overrides)
        self.dialects = dialects
        self.on_base_problem: Callable[[GitError], None] | None = None
        """If set, it hears of a base that git cannot read, and the check goes on without one."""
        self._analyses: dict[tuple[Path, str], Analysis] = {}
        """By path, and the name of the dialect."""
        self._held: dict[Path, tuple[AnyDialect, str]] = {}
        """For open and named files: the dialect that last took each, and the text that it saw."""
        self.candidates: dict[Path, list[AnyDialect]] = {}
        """For the code that a walk has looked into: the only dialects that may find a fault."""
        self.quiet: QuietChecks | None = None

    def settings(self, path: Path) -> Settings:
        return self.files.derived(
            ("settings", path.parent, self.overrides),
            lambda: settings_in(path.parent, self.overrides, self.files, self.dialects),
        )

    def dialect(self, path: Path) -> AnyDialect | None:
        text = self.files.buffer(path).text
        if forced := self.overrides.dialect:
            return self.dialects.named(forced)
        if dialect := self.claimant(path, text):
            if path in self.files.open:
                self._held[path] = dialect, text
            return dialect
        # Typing can take the evidence away for a moment, and the findings must not flicker.
        held, earlier = self._held.get(path, (None, ""))
        return held if held and is_edit_of(earlier, text) else None

    def claimant(self, path: Path, text: str) -> AnyDialect | None:
        """The first dialect that the text and its place are evidence of."""
        return next(self.claimants(path, text), None)

    def claimants(self, path: Path, text: str) -> Iterator[AnyDialect]:
        """Only ordinary code can have several."""
        is_shared = False
        for each in self.candidates.get(path, self.dialects):
            may_claim = suits(each, path) and (each.is_ordinary_code or not is_shared)
            if may_claim and each.claims(path, text, self):
                yield each
                if not each.is_ordinary_code:
                    return
                is_shared = True

    def dialects_of(self, path: Path, dialect: AnyDialect | None = None) -> list[AnyDialect]:
        """All that check the file. The first one's analysis finds its entries and comments."""
        first = dialect or self.dialect(path)
        if first is None:
            return []
        if not first.is_ordinary_code or self.overrides.dialect:
            return [first]
        return list(dict.fromkeys([first, *self.claimants(path, self.files.buffer(path).text)]))

    def selected_dialects(self, path: Path, dialect: AnyDialect | None = None) -> list[AnyDialect]:
        """Of those that share a file, one whose rules are all switched off is spared its work."""
        dialects = self.dialects_of(path, dialect)
        if len(dialects) < 2:
            return dialects
        selects = self.settings(path).selects
        return [each for each in dialects if any(map(selects, each.rules))] or dialects[:1]

    def near_miss(self, path: Path, text: str) -> tuple[AnyDialect, Doubt] | None:
        """For a file with no claimant, the dialect that it resembles."""
        doubts = ((each, each.doubt(path, text)) for each in self.dialects if suits(each, path))
        return next(((dialect, doubt) for dialect, doubt in doubts if doubt), None)

    def hold(self, path: Path, dialect: AnyDialect) -> None:
        """Takes the file to be of this dialect, although nothing in it shows that."""
        self._held[path] = dialect, self.files.buffer(path).text

    def analysis(self, path: Path, dialect: AnyDialect | None = None) -> Analysis | None:
        """None if the file is not ours. `dialect` is for a file whose kind the caller knows."""
        dialect = dialect or self.dialect(path)
        return self._file(path, dialect).analysis if dialect else None

    def _file(self, path: Path, dialect: AnyDialect) -> File[Analysis]:
        key, buffer = (path, dialect.name), self.files.buffer(path)
        self._analyses[key] = dialect.analyse(path, buffer, self, self._analyses.get(key))
        return File(self._analyses[key], path, self)

    def read(self, path: Path, kind: type[_Analysis]) -> _Analysis:
        analysis = self.analysis(path, self.dialects.named(kind.dialect_name))
        assert isinstance(analysis, kind)
        return analysis

    def is_a(self, path: Path, kind: type[Analysis]) -> bool:
        return any(each.name == kind.dialect_name for each in self.dialects_of(path))

    def analyse(
        self, path: Path, kind: type[_Analysis], buffer: Buffer, previous: _Analysis | None
    ) -> _Analysis:
        analysis = self.dialects.named(kind.dialect_name).analyse(path, buffer, self, previous)
        assert isinstance(analysis, kind)
        return analysis

    def findings(self, path: Path) -> list[Diagnostic]:
        return [each for by in self.dialects_of(path) for each in self._diagnostics(path, by)]

    def users_of(self, path: Path, roots: Iterable[Path] = ()) -> list[Path]:
        """The open files, the YAML beside `path`, and what lies in each dialect's usual places.

        Those places start at each folder above `path`, and at `roots`. No file is read.
        """
        files = self.files
        spellings = files.spellings(path)
        folders = dict.fromkeys([*(above for each in spellings for above in each.parents), *roots])
        places = [place for dialect in self.dialects for place in dialect.usual_places]
        found = list(files.open)
        for each in spellings:
            found += files.listing(each.parent, "*.yaml")
        # One look at a first folder rules out all the places below it.
        firsts = {place.partition("/")[0] for place in places}
        for folder in folders:
            present = {first for first in firsts if os.path.exists(os.path.join(folder, first))}
            for place in places:
                if place.partition("/")[0] in present:
                    found += files.listing(folder, place)
        by_real_path: dict[str, Path] = {}
        for each in found:
            by_real_path.setdefault(os.path.realpath(each), each)
        by_real_path.pop(os.path.realpath(path), None)
        if is_source(path):
            # A neighbouring checkout has its own sources, and reading it would cost seconds.
            return [each for real, each in by_real_path.items() if _shares_checkout(real, path)]
        return list(by_real_path.values())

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

    def remarks(self, operator: str, path: Path) -> Page:
        pages = (each.remarks(operator, path, self) for each in self.dialects)
        return tuple(chain.from_iterable(pages))

    def additions(self, operator: str, path: Path) -> Iterator[Fix]:
        for dialect in self.dialects:
            yield from dialect.additions(operator, path, self)

    def implemented(self, path: Path, source: Path) -> set[str] | None:
        dialect = self.dialect(path)
        return dialect.implemented(path, source, self) if dialect else None

    def without_buffers(self) -> Host:
        return Host(self.dialects, self.overrides)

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

    def _diagnostics(self, path: Path, dialect: AnyDialect) -> Iterable[Diagnostic]:
        file = self._file(path, dialect)
        found = list(dialect.project_findings(file))
        if not found:
            return file.analysis.diagnostics()
        others = [Other(other, each.document) for (other, _), each in self._analyses.items()]
        return [
            *file.analysis.diagnostics(),
            *resolve_across(found, file.analysis.document, others),
        ]

    def features(self, path: Path) -> Features | None:
        """None if the file is not ours."""
        each_one = [each.features(self._file(path, each)) for each in self.dialects_of(path)]
        if len(each_one) > 1:
            from oplens.engine.ide.shared_features import SharedFeatures

            return SharedFeatures(each_one)
        return each_one[0] if each_one else None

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


def _shares_checkout(real_path: str, source: Path) -> bool:
    """True for a file that lies in no git checkout."""
    top = repository_around(Path(real_path).parent)
    return top is None or Path(os.path.realpath(source)).is_relative_to(top)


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
