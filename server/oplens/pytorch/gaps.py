"""Groups that lack a member which torchgen demands.

One slip can leave gaps in two groups, so the rules ask here first and then choose whom to blame.
"""

from __future__ import annotations

from oplens.pytorch import python_api
from oplens.pytorch.grouping import BERNOULLI, Family, Group
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens_grammar.aten.schema import Kind


def lone_out(family: Family, group: Group) -> Operator | None:
    """An out overload that needs a functional one, and has no sibling at all."""
    out = group.out
    if out is None or len(group.by_kind) > 1:
        return None
    if group.source and out.name not in family.profile.ungrouped_outs:
        return out
    return out if lacks_python_base(family, out) else None


def lacks_functional(group: Group) -> bool:
    return group.functional is None and len(group.by_kind) > 1


def unfunctionalizable(family: Family, group: Group) -> list[Operator]:
    """The operators that write to an argument and have nothing to be rewritten into."""
    if group.complete:
        return []
    in_views = [each for views in family.views for each in views]
    return [
        each
        for each in group
        if not each.is_implicit and each.mutates and each not in in_views and not _is_exempt(each)
    ]


def undeclared(group: Group) -> list[Operator]:
    """Generated operators that no `autogen` line names."""
    declared = {word.text for each in group.declaring for word in each.autogen}
    return [each for each in group if each.is_generated and each.name not in declared]


def has_gap(family: Family, group: Group) -> bool:
    functional = group.functional
    if functional and functional.source and group.out and group.out.structured:
        return True
    return bool(
        lone_out(family, group)
        or lacks_functional(group)
        or unfunctionalizable(family, group)
        or (functional and functional.source and functional in undeclared(group))
    )


def lacks_python_base(family: Family, out: Operator, functional: Operator | None = None) -> bool:
    """Python reaches an out overload through `out=` on the overload that matches it."""
    for module in python_api.modules(out):
        if functional and _is_plain_base(functional, out, module):
            continue
        bases = (each for each in family.operators if not each.schema.outs)
        if not python_api.shares_binding(out, bases, module):
            return True
    return False


def _is_plain_base(functional: Operator, out: Operator, module: str) -> bool:
    """The usual case, which needs no comparison of arguments: the two are in one group."""
    return (
        functional.schema.name.stem == out.schema.name.stem
        and functional.name != BERNOULLI
        and module in python_api.modules(functional)
        and python_api.takes_tensor_options(functional) == python_api.takes_tensor_options(out)
    )


def is_counterpart(ours: Operator, theirs: Operator) -> bool:
    """Whether their names say that they are variants of one operator."""
    if ours.delegate and ours.delegate.value == theirs.name:
        return True
    if theirs.delegate and theirs.delegate.value == ours.name:
        return True
    mine, other = ours.schema.name, theirs.schema.name
    if mine.base != other.base:
        return False
    if Kind.OUT not in (ours.kind, theirs.kind):
        return mine.overload == other.overload
    return _without_out(mine.overload) == _without_out(other.overload)


def _without_out(overload: str) -> str:
    bare = overload.removesuffix("out").removesuffix("grad_input").removesuffix("_")
    return "" if bare in ("Tensor", "self") else bare


def _is_exempt(operator: Operator) -> bool:
    profile = operator.profile
    by_stem = behaviours.UNFUNCTIONALIZED_BY_BASE_NAME in profile.behaviours
    return operator.name in profile.not_functionalized or (
        by_stem and operator.schema.name.stem in profile.not_functionalized
    )
