"""The files of a folder in which a name means one operator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Location
from oplens.engine.workspace.workspace import Workspace
from oplens.paddle.analysis import PaddleAnalysis, twins
from oplens.paddle.file_sets import NAMES, OWN_NAMESPACE, SHARED_NAMESPACE, Group
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import Operator
from oplens.paddle.sources import FOLDERS, PaddleSources, paddle_sources
from oplens_grammar.tokens import Word


class Namespace:
    """Seen from the file `path`, whose group is `own`. Other groups are read only when needed."""

    def __init__(self, own: Neighbourhood, path: Path, workspace: Workspace) -> None:
        self.own, self.path, self.workspace = own, path, workspace
        self.root = own.files.root
        self.phi = self.root.parent.parent
        """In a checkout, the operator files are in phi/ops/yaml, or in 2022 in phi/api/yaml."""
        self.is_in_checkout = self.phi.name == "phi"
        names = [each.relative_to(self.root).as_posix() for each in own.analyses]
        self.key = ""
        """Tells the namespaces of a folder apart. Empty for the one that most groups share."""
        if own.files.group in OWN_NAMESPACE:
            self.key = own.files.group.value
        if names and names[0] not in NAMES:
            self.key = names[0]

    @property
    def sources(self) -> PaddleSources | None:
        """None outside a checkout, and until its C++ is indexed."""
        return paddle_sources(self.root, self.workspace)

    @property
    def source_roots(self) -> tuple[Path, ...]:
        return tuple(self.phi.parent / each for each in FOLDERS if self.is_in_checkout)

    @cached_property
    def groups(self) -> list[Neighbourhood]:
        return [self.own, *self.other_groups(() if self.key else SHARED_NAMESPACE)]

    def other_groups(self, groups: Iterable[Group] = Group) -> Iterator[Neighbourhood]:
        for group in groups:
            # A file that cannot be read is reported when it is checked, and by a rename.
            with suppress(UserError):
                yield from self.own.other_groups([group])

    @cached_property
    def analyses(self) -> list[PaddleAnalysis]:
        return [each for group in self.groups for each in group.analyses.values()]

    def entries(self) -> Iterator[Operator]:
        return (op for each in self.analyses for op in each.all_entries())

    def twins(self, name: str) -> list[Operator]:
        return twins(self.analyses, name)

    def nearest(self, name: str) -> Operator | None:
        """The twin in the own group, or else the first."""
        return (self.own.named(name) if name else None) or next(iter(self.twins(name)), None)

    def of_callee(self, name: str) -> Namespace | None:
        """Where an invoked operator is declared. Any group can call the dense operators."""
        if self.nearest(name):
            return self
        for dense in self.other_groups([Group.DENSE]):
            if dense.named(name):
                return Namespace(dense, dense.files.forward[0], self.workspace)
        return None

    def group_of(self, op: Operator) -> Neighbourhood:
        if op.role.group is self.own.files.group:
            return self.own
        return next(each for each in self.groups if each.files.group is op.role.group)

    def original_of(self, op: Operator) -> Operator | None:
        """The entry that a `forward` line repeats."""
        group, name = self.group_of(op), op.forward_name
        return group.owner_of(op) or (group.named(name) if name else None) or self.nearest(name)

    @cached_property
    def repeaters(self) -> dict[str, list[Operator]]:
        """The backward entries, by the name without a last `_` of the entry that each repeats."""
        found: dict[str, list[Operator]] = {}
        for op in self.entries():
            if op.forward and (original := self.original_of(op)):
                found.setdefault(stem_of(original.name), []).append(op)
        return found

    def locate(self, op: Operator, word: Word | None = None) -> Location:
        """Of a word in the entry; by default, of its name."""
        others = self.group_of(op).others
        path, document = next(each for each in others if each.document.holds(op.block))
        return Location(path, (op.at(word) if word else op.at_name).resolve(document))


def stem_of(name: str) -> str:
    """`glow_` is the in-place form of the operator `glow`."""
    return name.removesuffix("_")
