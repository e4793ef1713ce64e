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
from oplens.paddle.file_sets import Era, file_set
from oplens.paddle.operators import Operator
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import string

_RUNS = (
    ("ops.yaml", "backward.yaml", "legacy/ops_exclude.yaml", "legacy/backward_exclude.yaml"),
    ("legacy/static_ops.yaml", "legacy/static_backward.yaml", None, None),
    ("fused_ops.yaml", "fused_backward.yaml", None, None),
)
# One file of each group whose operators an entry can mean.
_GROUPS = (*(run[0] for run in _RUNS), "inconsistent/static_ops.yaml")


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
    analyses = {}
    for name in _GROUPS:
        group = file_set(root / name, False, "", files)
        for each in (*group.forward, *group.backward):
            if each != path:
                with suppress(UserError):  # It is reported when that file is checked.
                    analyses[each] = workspace.read(each, PaddleAnalysis)

    def side(name: str, exclusions: str | None) -> Side:
        excluded: frozenset[str] = frozenset()
        if exclusions and files.exists(root / exclusions):
            excluded = _names_in(files.buffer(root / exclusions).text)
        return Side(analyses.get(root / name), excluded)

    runs = _RUNS[:1] if era is Era.OF_2022 else _RUNS
    is_whole = era is Era.OF_2022 or all(root / name in analyses for name in _GROUPS)
    return Folder(analyses, [Run(side(a, c), side(b, d)) for a, b, c, d in runs], is_whole)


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
