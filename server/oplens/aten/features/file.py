"""The file that a request is about, with what it depends on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.dialects import tags_of
from oplens.aten.profiles.model import Profile
from oplens.aten.tags_file import TagsAnalysis
from oplens.engine.checks import Place
from oplens.engine.features import Location
from oplens.engine.workspace import Workspace


@dataclass
class NativeFile:
    analysis: NativeAnalysis
    path: Path
    workspace: Workspace

    @property
    def profile(self) -> Profile:
        return self.analysis.context.profile

    @cached_property
    def tags(self) -> tuple[Path, TagsAnalysis] | None:
        """None where only a built-in profile's tag names are known."""
        return tags_of(self.path, self.profile, self.workspace)

    def locate(self, place: Place) -> Location:
        return Location(self.path, place.resolve(self.analysis.document))
