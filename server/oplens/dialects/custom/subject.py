"""What the rules and the editor's features are given."""

from __future__ import annotations

from functools import cached_property

from oplens.dialects.custom.analysis import CustomAnalysis
from oplens.engine.workspace.workspace import File
from oplens.pytorch.library.index import Library, Site
from oplens.pytorch.library.project import root_around
from oplens_grammar.library.registration import Registration


class Subject:
    """A file in its project. Made anew for each check and request."""

    def __init__(self, file: File[CustomAnalysis]) -> None:
        self.file = file
        self._elsewhere: dict[tuple[str, str], list[Site]] = {}

    @cached_property
    def library(self) -> Library:
        """Asking for it reads the project."""
        workspace = self.file.workspace
        return Library(workspace.sources, [root_around(self.file.path, workspace)])

    @cached_property
    def registrations(self) -> list[Registration]:
        """The file's own, with what the project's wrappers add."""
        return self.library.resolved(self.file.analysis.registrations)

    @cached_property
    def by_name(self) -> dict[str, list[Registration]]:
        """`registrations`, in any namespace and with any overload."""
        found: dict[str, list[Registration]] = {}
        for each in self.registrations:
            found.setdefault(each.name, []).append(each)
        return found

    def elsewhere(self, name: str, kind: str) -> list[Site]:
        """The other files' registrations of one kind, in any namespace and with any overload."""
        if (name, kind) not in self._elsewhere:
            found = (each for each in self.library.named(name) if each.registration.kind == kind)
            self._elsewhere[name, kind] = [each for each in found if each.path != self.file.path]
        return self._elsewhere[name, kind]
