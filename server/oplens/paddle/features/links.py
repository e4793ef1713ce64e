"""Which entry a name means, within its group and from the other groups of the folder."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from oplens.engine.features import Location
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.dialect import PADDLE
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.features.mentions import Kind, Mention, operator_mentions
from oplens.paddle.file_sets import Group
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import Operator

OWN_NAMESPACE = (Group.SPARSE, Group.STRINGS)
_FIRST_FILES = {
    Group.DENSE: "ops.yaml",
    Group.SPARSE: "sparse_ops.yaml",
    Group.FUSED: "fused_ops.yaml",
    Group.STRINGS: "strings_ops.yaml",
    Group.STATIC: "legacy/static_ops.yaml",
    Group.UNVALIDATED: "inconsistent/static_ops.yaml",
}


class Target(NamedTuple):
    op: Operator
    around: Neighbourhood

    @property
    def location(self) -> Location:
        return self.around.locate(self.op.at_name)


def other_groups(file: PaddleFile, groups: Iterable[Group] = Group) -> Iterator[Neighbourhood]:
    for group in groups:
        path = file.around.files.root / _FIRST_FILES[group]
        if group is not file.around.files.group and file.workspace.files.exists(path):
            analysis = file.workspace.analysis(path, PADDLE)
            assert isinstance(analysis, PaddleAnalysis)
            yield PaddleFile(analysis, path, file.workspace).around


def target_of(file: PaddleFile, mention: Mention) -> Target | None:
    if mention.kind is Kind.NAME:
        return Target(mention.op, file.around)
    if found := file.around.named(mention.word.text):
        return Target(found, file.around)
    for dense in other_groups(file, [Group.DENSE]) if _reaches_dense(mention) else ():
        if found := dense.named(mention.word.text):
            return Target(found, dense)
    return None


def mentions_of(
    file: PaddleFile, around: Neighbourhood, stems: Collection[str]
) -> Iterator[tuple[Mention, Location]]:
    """Of the entries of `around` that have these names, with or without a last `_`."""
    groups = [around]
    if around.files.group is Group.DENSE:
        groups += [
            each for each in (file.around, *other_groups(file)) if each.files != around.files
        ]
    for group in groups:
        for op in (op for each in group.analyses.values() for op in each.all_entries()):
            for mention in operator_mentions(op):
                name = mention.word.text
                if name.removesuffix("_") in stems and (
                    group is around or (_reaches_dense(mention) and not group.named(name))
                ):
                    yield mention, group.locate(op.at(mention.word))


def _reaches_dense(mention: Mention) -> bool:
    """Whether a name that its own group lacks may be that of an ordinary operator."""
    return mention.kind is Kind.CALLEE or mention.op.role.group is Group.UNVALIDATED
