"""The one mutable object: files in, frozen analyses out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from oplens.engine.dialect.code_files import suits
from oplens.engine.dialect.dialect import AnyDialect
from oplens.engine.dialect.recognition import Doubt, is_edit_of
from oplens.engine.dialect.settings_reader import settings_in
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.lint.findings import Other, resolve_across
from oplens.engine.sources.sources import Sources, is_source
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.cache import Cache
from oplens.engine.workspace.files import Files, repository_around
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.dialect.registry import Registry
    from oplens.engine.ide.features import Features

_Analysis = TypeVar("_Analysis", bound=Analysis)
_Read = TypeVar("_Read", bound=Analysis, covariant=True)


class Workspace:
    """Files, and their analyses. A dialect reaches another's files only through this.

    Paths are absolute. Any method that reads may raise UserError.
    """

    def __init__(self, dialects: Registry, overrides: Settings | None) -> None:
        self.dialects = dialects
        self.files = Files()
        self.sources = Sources()
        self.overrides = overrides or Settings()
        """From the command line or the editor; they win over a settings file."""
        self.top: Path | None = None
        """The folder that the user has opened or named. It may stand in for a project's top."""
        self._analyses: dict[tuple[Path, str], Analysis] = {}
        """By path, and the name of the dialect."""
        self._held: dict[Path, tuple[AnyDialect, str]] = {}
        """For open and named files: the dialect that last took each, and the text that it saw."""
        self.candidates: dict[Path, list[AnyDialect]] = {}
        """For the code that a walk has looked into: the only dialects that may find a fault."""

    @property
    def cache(self) -> Cache:
        """It holds nothing unless a front has given `sources.scans` one."""
        return self.sources.scans.cache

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
        """The current analysis of a file whose kind the caller knows."""
        analysis = self.analysis(path, self.dialects.named(kind.dialect_name))
        assert isinstance(analysis, kind)
        return analysis

    def is_a(self, path: Path, kind: type[Analysis]) -> bool:
        """Whether the file is claimed by the dialect that makes this kind of analysis."""
        return any(each.name == kind.dialect_name for each in self.dialects_of(path))

    def analyse(
        self, path: Path, kind: type[_Analysis], buffer: Buffer, previous: _Analysis | None
    ) -> _Analysis:
        """The analysis of another text for the file. It is not kept."""
        analysis = self.dialects.named(kind.dialect_name).analyse(path, buffer, self, previous)
        assert isinstance(analysis, kind)
        return analysis

    def findings(self, path: Path) -> list[Diagnostic]:
        """All that is found in a file, before settings and ignore comments are applied."""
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
        """What an editor can ask about the file; None if it is not ours."""
        each_one = [each.features(self._file(path, each)) for each in self.dialects_of(path)]
        if len(each_one) > 1:
            from oplens.engine.ide.shared_features import SharedFeatures

            return SharedFeatures(each_one)
        return each_one[0] if each_one else None


@dataclass
class File(Generic[_Read]):
    """One version of one file, in its project."""

    analysis: _Read
    path: Path
    workspace: Workspace


def _shares_checkout(real_path: str, source: Path) -> bool:
    """True for a file that lies in no git checkout."""
    top = repository_around(Path(real_path).parent)
    return top is None or Path(os.path.realpath(source)).is_relative_to(top)
