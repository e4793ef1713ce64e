"""What the rules and the editor's features are given."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from oplens.dialects.custom.analysis import CustomAnalysis
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.library.index import Library, Site
from oplens.pytorch.library.project import root_around
from oplens_grammar.library.registration import Registration


class Surroundings:
    """The registrations of the project around a path. Made anew for each check and request."""

    def __init__(self, path: Path, workspace: Workspace, own: Iterable[Registration] = ()) -> None:
        """`own` are the file's registrations, which may be newer than the index or outside it."""
        self.path, self.workspace, self._own = path, workspace, list(own)
        self._named: dict[str, list[Site]] = {}

    @cached_property
    def root(self) -> Path:
        return root_around(self.path, self.workspace)

    @cached_property
    def library(self) -> Library:
        """Asking for it reads the project."""
        return Library(self.workspace.sources, [self.root])

    @cached_property
    def registrations(self) -> list[Registration]:
        """The file's own, with what the project's wrappers add."""
        return self.library.resolved(self._own) if self._own else []

    @cached_property
    def by_name(self) -> dict[str, list[Registration]]:
        """`registrations`, in any namespace and with any overload."""
        found: dict[str, list[Registration]] = {}
        for each in self.registrations:
            found.setdefault(each.name, []).append(each)
        return found

    def sites_named(self, name: str) -> list[Site]:
        """The same in the whole project, the file's first."""
        if name not in self._named:
            own = [Site(self.path, each) for each in self.by_name.get(name, ())]
            others = (each for each in self.library.named(name) if each.path != self.path)
            self._named[name] = [*own, *others]
        return self._named[name]


class Subject(Surroundings):
    def __init__(self, file: File[CustomAnalysis]) -> None:
        super().__init__(file.path, file.workspace, file.analysis.registrations)
        self.file = file
