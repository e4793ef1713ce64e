"""The operator files beside an op_compat.yaml, and which of their entries it is applied to."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from oplens.dialects.paddle_compat.model import Entry
from oplens.engine.errors import UserError
from oplens.engine.workspace.workspace import Workspace
from oplens.paddle.analysis import PaddleAnalysis, twins, with_gradients
from oplens.paddle.file_sets import Era, Group, main_pair, usual_set
from oplens.paddle.operators import Operator
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import string

_EXCLUSIONS = {Group.DENSE: ("legacy/ops_exclude.yaml", "legacy/backward_exclude.yaml")}
_GENERATED = (Group.DENSE, Group.STATIC, Group.FUSED)


class Side(NamedTuple):
    """The forward or the backward entries that one run of generate_op.py reads."""

    analysis: PaddleAnalysis | None
    excluded: frozenset[str]

    def named(self, name: str) -> Operator | None:
        if self.analysis is None or name in self.excluded or name.endswith("_"):
            return None
        return self.analysis.named(name)


class Run(NamedTuple):
    forward: Side
    backward: Side


class Folder(NamedTuple):
    analyses: dict[Path, PaddleAnalysis]
    runs: list[Run]
    is_whole: bool
    """No file is missing that could declare an operator again, with further arguments."""


def relatives_of(entry: Entry, analyses: Collection[PaddleAnalysis]) -> list[Operator]:
    """All whose arguments the entry may name, the operator itself first."""
    listed = [op for each in entry.gradients for op in twins(analyses, each.new.text)]
    return list(dict.fromkeys([*with_gradients(analyses, entry.name), *listed]))


def folder_of(path: Path, era: Era | None, workspace: Workspace) -> Folder:
    root, files = path.parent, workspace.files
    sets = {group: usual_set(root, group, files) for group in (*_GENERATED, Group.UNVALIDATED)}
    analyses = {}
    for group in sets.values():
        for each in (*group.forward, *group.backward):
            if each != path:
                with suppress(UserError):  # It is reported when that file is checked.
                    analyses[each] = workspace.read(each, PaddleAnalysis)

    def side(name: str | None, exclusions: str | None) -> Side:
        excluded: frozenset[str] = frozenset()
        if exclusions and files.exists(root / exclusions):
            excluded = _names_in(files.buffer(root / exclusions).text)
        return Side(analyses.get(root / name) if name else None, excluded)

    runs = [
        Run(*map(side, main_pair(group, era), _EXCLUSIONS.get(group, (None, None))))
        for group in (_GENERATED[:1] if era is Era.OF_2022 else _GENERATED)
    ]
    is_whole = era is Era.OF_2022 or all(root / main_pair(g, era)[0] in analyses for g in sets)
    return Folder(analyses, runs, is_whole)


@lru_cache(maxsize=8)
def _names_in(text: str) -> frozenset[str]:
    items = (string(item) for block in ListDocument(text).blocks for item in block.items)
    return frozenset(each.value.rstrip("_") for each in items if each)


class Subject:
    """An entry, with the operators that it is about."""

    def __init__(self, entry: Entry, folder: Folder) -> None:
        self.entry, self.folder = entry, folder
        self.relatives = relatives_of(entry, folder.analyses.values())
        self.generated = [(run, op) for run in folder.runs if (op := run.forward.named(entry.name))]
        """Where a generator applies the entry. Elsewhere it is mostly passed over."""

    def configured(self) -> Iterator[Operator]:
        """The entries to which `scalar` and `int_array` are applied."""
        if not self.entry.is_recent:
            return
        for run, op in self.generated:
            yield op
            if op.backward_name:
                higher = (each.new.text for each in self.entry.gradients[1:3])
                yield from filter(None, map(run.backward.named, (op.backward_name, *higher)))

    @property
    def is_known(self) -> bool:
        """Whether a name that none of the relatives has is surely no argument."""
        analyses = self.folder.analyses.values()
        return self.folder.is_whole and all(
            op.signature.is_complete and (not op.backward_name or twins(analyses, op.backward_name))
            for op in self.relatives
        )
