"""The one mutable object: files in, frozen analyses and reports out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from oplens.engine.cpp.sources import Sources
from oplens.engine.crowding import thinned
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis, Dialect
from oplens.engine.files import Files
from oplens.engine.python_files import suits
from oplens.engine.settings import Settings, settings_for
from oplens.engine.suppression import without_ignored
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.features import Features


class Report(NamedTuple):
    path: Path
    buffer: Buffer
    diagnostics: list[Diagnostic]
    """In the order of the file."""


class Workspace:
    """Paths are absolute. Any method that reads may raise UserError."""

    def __init__(self, dialects: Sequence[Dialect], overrides: Settings | None = None) -> None:
        self.dialects = dialects
        self.files = Files()
        self.sources = Sources()
        self.overrides = overrides or Settings()
        """From the command line or the editor; they win over a settings file."""
        self._analyses: dict[Path, tuple[Dialect, Analysis]] = {}

    def settings(self, path: Path) -> Settings:
        return self.files.derived(
            ("settings", path, self.overrides),
            lambda: settings_for(path, self.overrides, self.files, self.dialects),
        )

    def dialect(self, path: Path) -> Dialect | None:
        text = self.files.buffer(path).text
        if forced := self.overrides.dialect:
            return next(dialect for dialect in self.dialects if dialect.name == forced)
        suited = (each for each in self.dialects if suits(each, path))
        return next((each for each in suited if each.claims(path, text, self)), None)

    def analysis(self, path: Path, dialect: Dialect | None = None) -> Analysis | None:
        """None if the file is not ours. `dialect` is for a file whose kind the caller knows."""
        dialect = dialect or self.dialect(path)
        if dialect is None:
            return None
        known, previous = self._analyses.get(path, (None, None))
        buffer = self.files.buffer(path)
        analysis = dialect.analyse(path, buffer, self, previous if known is dialect else None)
        self._analyses[path] = dialect, analysis
        return analysis

    def check(self, path: Path, dialect: Dialect | None = None) -> Report | None:
        """None if the file is not ours. Cheap when nothing that it depends on has changed."""
        analysis = self.analysis(path, dialect)
        if analysis is None:
            return None
        settings = self.settings(path)
        across = self._analyses[path][0].cross_checks(analysis, path, self)
        selected = (
            found for found in chain(analysis.diagnostics(), across) if settings.selects(found.rule)
        )
        ordered = sorted(selected, key=lambda d: (d.span, d.rule.code, d.message))
        kept = thinned(ordered, analysis.buffer.text)
        if analysis.may_have_directives():
            kept = without_ignored(kept, analysis)
        return Report(path, analysis.buffer, kept)

    def features(self, path: Path) -> Features | None:
        """None if the file is not ours."""
        analysis = self.analysis(path)
        return self._analyses[path][0].features(analysis, path, self) if analysis else None

    def keep_alive(self) -> object:
        """Holds the current analyses, so that freeing them need not delay the next result."""
        return list(self._analyses.values())

    def forget(self, path: Path) -> None:
        """Frees the analysis of a file that is no longer wanted."""
        self._analyses.pop(path, None)
