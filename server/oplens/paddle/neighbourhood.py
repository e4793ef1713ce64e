"""The files of one group, as they are now."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from oplens.engine.dialect.recognition import SAMPLE
from oplens.engine.lint.findings import Other
from oplens.engine.spelling import Speller
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.workspace import Workspace
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import (
    OWN_NAMESPACE,
    SHARED_NAMESPACE,
    FileSet,
    Group,
    file_set,
    usual_set,
)
from oplens.paddle.operators import Operator


class Neighbourhood:
    def __init__(self, files: FileSet, disk: Files, read: Callable[[Path], PaddleAnalysis]) -> None:
        self.files, self.disk, self.read = files, disk, read
        self.analyses = {path: read(path) for path in (*files.forward, *files.backward)}
        """The forward files, then the backward ones."""

    def other_groups(self, groups: Iterable[Group]) -> Iterator[Neighbourhood]:
        """Those of `groups` that have files in this folder."""
        for group in groups:
            files = usual_set(self.files.root, group, self.disk)
            if files.group is not self.files.group and files.forward:
                yield Neighbourhood(files, self.disk, self.read)

    @cached_property
    def same_namespace(self) -> list[Neighbourhood]:
        """The other groups in which a name means the same operator as here."""
        if self.files.group in OWN_NAMESPACE:
            return []
        return list(self.other_groups(SHARED_NAMESPACE))

    def is_declared_elsewhere(self, name: str) -> bool:
        return any(group.named(name) for group in self.same_namespace)

    def named(self, name: str) -> Operator | None:
        """Forward or backward: a `forward` line can name either."""
        for analysis in reversed(self.analyses.values()):
            if found := analysis.named(name):
                return found
        return None

    def backward_of(self, op: Operator) -> Operator | None:
        found = self.named(op.backward_name) if op.backward_name else None
        is_exact = found and found.role.is_backward and found.name == op.backward_name
        return found if is_exact else None

    def owner_of(self, op: Operator) -> Operator | None:
        """The entry whose `backward` names this one; of several, the one that `forward` names."""
        named = self.named(op.forward_name) if op.forward_name else None
        if named and named.backward_name == op.name:
            return named
        owners = (each.by_backward.get(op.name) for each in self.analyses.values())
        return next(filter(None, owners), None)

    def lineage(self, op: Operator) -> list[Operator]:
        """The owners of a backward entry, from the operator down, then the entry itself."""
        chain = [op]
        while chain[0].role.is_backward and (owner := self.owner_of(chain[0])):
            if any(each.name == owner.name for each in chain):
                break
            chain.insert(0, owner)
        return chain

    def is_borrowed(self, op: Operator) -> bool:
        """Whether a backward entry is invoked, or is named in another group that lacks it.

        The IR's generator reads the files of several groups as one.
        """
        for group in (self, *self.same_namespace):
            lacks_it = group.named(op.name) is None
            for each in group.analyses.values():
                if op.name in each.invoked or (lacks_it and op.name in each.by_backward):
                    return True
        return False

    @cached_property
    def orphan_speller(self) -> Speller:
        """For the backward entries that no operator names."""
        analyses = self.analyses.values()
        names = {name for each in analyses if each.context.is_backward for name in each.names}
        speller = self.disk.derived(("paddle orphans", *self.analyses), Speller)
        speller.become(names.difference(*(each.by_backward for each in analyses)))
        return speller

    def knows_all(self, *, backward: bool) -> bool:
        """Whether a name that is in none of these forward, or backward, files is in none at all."""
        files = self.files
        return len(files.forward) == len(files.backward) > 0 and (backward or files.is_whole)

    @property
    def others(self) -> list[Other]:
        return [Other(path, each.document) for path, each in self.analyses.items()]


def neighbourhood(analysis: PaddleAnalysis, path: Path, workspace: Workspace) -> Neighbourhood:
    text = analysis.buffer.text[:SAMPLE]
    files = file_set(path, analysis.context.is_backward, text, workspace.files)

    def read(each: Path) -> PaddleAnalysis:
        return analysis if each == path else workspace.read(each, PaddleAnalysis)

    return Neighbourhood(files, workspace.files, read)
