"""What a dialect sees of the project."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from oplens.engine.lint.diagnostics import Diagnostic, Fix
from oplens.engine.sources.sources import Sources
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.cache import Cache
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.ide.features import Features
    from oplens.engine.ide.pages import Page

_Analysis = TypeVar("_Analysis", bound=Analysis)
_Read = TypeVar("_Read", bound=Analysis, covariant=True)


class Workspace(ABC):
    """Files, and their analyses. A dialect reaches another's files only through this.

    Paths are absolute. Any method that reads may raise UserError.
    """

    def __init__(self, overrides: Settings | None) -> None:
        self.files = Files()
        self.sources = Sources()
        self.overrides = overrides or Settings()
        """From the command line or the editor; they win over a settings file."""
        self.top: Path | None = None
        """The folder that the user has opened or named. It may stand in for a project's top."""

    @property
    def cache(self) -> Cache:
        """It holds nothing unless a front has given `sources.scans` one."""
        return self.sources.scans.cache

    @abstractmethod
    def settings(self, path: Path) -> Settings: ...

    @abstractmethod
    def read(self, path: Path, kind: type[_Analysis]) -> _Analysis:
        """The current analysis of a file whose kind the caller knows."""

    @abstractmethod
    def is_a(self, path: Path, kind: type[Analysis]) -> bool:
        """Whether the file is claimed by the dialect that makes this kind of analysis."""

    @abstractmethod
    def analyse(
        self, path: Path, kind: type[_Analysis], buffer: Buffer, previous: _Analysis | None
    ) -> _Analysis:
        """The analysis of another text for the file. It is not kept."""

    @abstractmethod
    def findings(self, path: Path) -> list[Diagnostic]:
        """All that is found in a file, before settings and ignore comments are applied."""

    @abstractmethod
    def features(self, path: Path) -> Features | None:
        """What an editor can ask about the file; None if it is not ours."""

    @abstractmethod
    def users_of(self, path: Path) -> list[Path]:
        """The other files that may use what this one declares. None of them is read."""

    @abstractmethod
    def remarks(self, operator: str, path: Path) -> Page:
        """What other kinds of file add to the page of an operator that `path` declares."""

    @abstractmethod
    def additions(self, operator: str, path: Path) -> Iterable[Fix]:
        """Code actions that enter an operator which `path` declares in other kinds of file."""

    @abstractmethod
    def implemented(self, path: Path, source: Path) -> set[str] | None:
        """The operators of `source` that the file gives a kernel. None if it is not for that."""

    @abstractmethod
    def without_buffers(self) -> Workspace:
        """A new workspace that sees only what is saved."""


@dataclass
class File(Generic[_Read]):
    """One version of one file, in its project."""

    analysis: _Read
    path: Path
    workspace: Workspace
