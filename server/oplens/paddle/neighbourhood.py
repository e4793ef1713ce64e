"""The files of one group, as they are now."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from oplens.engine.checks import Other, Place
from oplens.engine.features import Location
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import FileSet
from oplens.paddle.operators import Operator


class Neighbourhood(NamedTuple):
    files: FileSet
    analyses: dict[Path, PaddleAnalysis]
    """The forward files, then the backward ones."""

    def named(self, name: str) -> Operator | None:
        """Forward or backward: a `forward` line can name either."""
        for analysis in reversed(self.analyses.values()):
            if found := analysis.named(name):
                return found
        return None

    def backward_of(self, op: Operator) -> Operator | None:
        found = self.named(op.backward_name) if op.backward_name else None
        return (
            found if found and found.role.is_backward and found.name == op.backward_name else None
        )

    def owner_of(self, op: Operator) -> Operator | None:
        """The entry whose `backward` names this one; of several, the one that `forward` names."""
        named = self.named(op.forward.name.text) if op.forward and op.forward.name else None
        if named and named.backward_name == op.name:
            return named
        return next(
            filter(None, (a.by_backward.get(op.name) for a in self.analyses.values())), None
        )

    def orphans(self) -> list[str]:
        """The backward entries that no operator names."""
        entries = (each for a in self.analyses.values() for each in a.all_entries())
        return [each.name for each in entries if each.role.is_backward and not self.owner_of(each)]

    def knows_all(self, *, backward: bool) -> bool:
        """Whether a name that is in none of these forward, or backward, files is in none at all."""
        files = self.files
        return len(files.forward) == len(files.backward) > 0 and (backward or files.is_whole)

    def locate(self, place: Place) -> Location:
        path, document = next(each for each in self.others if each.document.holds(place.block))
        return Location(path, place.resolve(document))

    @property
    def others(self) -> list[Other]:
        return [Other(path, each.document) for path, each in self.analyses.items()]
