"""What the engine and the fronts need from a dialect."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from oplens.engine.diagnostics import Diagnostic, Fix, Rule
from oplens_grammar.text import Buffer, Span

if TYPE_CHECKING:
    from oplens.engine.building.builder import Builder
    from oplens.engine.changes import Change
    from oplens.engine.features import Features
    from oplens.engine.formatting import Formatted
    from oplens.engine.pages import Page
    from oplens.engine.workspace import Workspace


class Analysis(ABC):
    """A frozen understanding of one version of one file."""

    buffer: Buffer

    @abstractmethod
    def diagnostics(self) -> Iterable[Diagnostic]:
        """Every finding, before settings and ignore comments are applied."""

    def may_have_directives(self) -> bool:
        """False spares the search for `# oplens:` comments."""
        return True

    @abstractmethod
    def entry_at(self, offset: int) -> Span | None:
        """The top-level entry that holds the offset."""


class Toolchain(NamedTuple):
    """The release that a file is checked against."""

    framework: str
    version: str
    """Empty where a checkout does not say."""
    source: Path | None
    """The folder that its facts were read from; None for a built-in profile."""
    can_build: bool
    """Whether there is a generator to run."""


class Dialect(ABC):
    """One kind of file."""

    name: str
    """As `--dialect` spells it."""
    title: str
    """For headings in the manual."""
    file_name: str
    """What such a file is usually called; rule examples are checked under this name."""
    rules: Sequence[Rule]
    has_layout = False
    """Whether its files are formatted. Set it only where the framework demands a layout."""
    usual_folders: Sequence[str] = ("",)
    """Where in a workspace folder `file_name` is looked for, to search it while it is closed."""

    @abstractmethod
    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        """Whether the file is of this kind. Must be quick, and silent on unrelated files."""

    @abstractmethod
    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> Analysis:
        """Reuses what it can of `previous`, and returns it if none of its inputs has changed."""

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterable[Diagnostic]:
        """The findings in this file that rest on other files. It runs after every edit to any."""
        return ()

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        """`analysis` is one that `analyse` returned. Import lazily: `check` never asks."""
        from oplens.engine.features import Features

        return Features()

    def remarks(self, operator: str, path: Path, workspace: Workspace) -> Page:
        """What files of this kind add to the page of an operator that `path` declares."""
        return ()

    def additions(self, operator: str, path: Path, workspace: Workspace) -> Iterable[Fix]:
        """Code actions that enter an operator which `path` declares in files of this kind."""
        return ()

    def builder(self, path: Path, workspace: Workspace) -> Builder | None:
        """None if nothing is generated from such a file. Making one runs nothing."""
        return None

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain | None:
        """For the editor's status bar. Runs nothing, and is cheap to ask again."""
        return None

    def changes(
        self, old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
    ) -> list[Change] | None:
        """Between two named versions of the file. None if such files declare no operators."""
        return None

    def format(self, buffer: Buffer, analysis: Analysis | None, span: Span | None) -> Formatted:
        """Only if `has_layout`. By default, that of a YAML list after a ruamel.yaml round trip."""
        from oplens.engine.formatting import format_list
        from oplens.engine.list_analysis import ListAnalysis
        from oplens_grammar.yaml.document import ListDocument

        known = analysis.document if isinstance(analysis, ListAnalysis) else None
        return format_list(known or ListDocument(buffer.text), span)
