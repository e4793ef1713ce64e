"""A native_functions.yaml, with its profile and its tags."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Place
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import operators_for
from oplens.pytorch.environment import tags_of
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.tags import TagsAnalysis


class NativeFile(File[NativeAnalysis]):
    @classmethod
    def used_by(cls, path: Path, workspace: Workspace) -> NativeFile | None:
        """The native_functions.yaml whose operators another kind of file names."""
        found = operators_for(path, workspace)
        return cls(found[1], found[0], workspace) if found else None

    @property
    def profile(self) -> Profile:
        return self.analysis.context.profile

    @cached_property
    def tags(self) -> tuple[Path, TagsAnalysis] | None:
        """None where only a built-in profile's tag names are known."""
        return tags_of(self.path, self.profile, self.workspace)

    def locate(self, place: Place) -> Location:
        return Location(self.path, place.resolve(self.analysis.document))


class UsesNative:
    """For the features of a file that names the operators of a native_functions.yaml."""

    path: Path
    workspace: Workspace

    @cached_property
    def native(self) -> NativeFile | None:
        return NativeFile.used_by(self.path, self.workspace)

    def required_native(self) -> NativeFile:
        if self.native is None:
            raise UserError("found no native_functions.yaml for this file; see `--aten`")
        return self.native
