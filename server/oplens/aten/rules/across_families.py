"""Second thoughts about findings whose cause lies in another family."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from oplens.aten.grouping import Group, shape_of
from oplens.aten.operators import Operator
from oplens.aten.rules import autogen, delegation, groups
from oplens.aten.rules.second_look import with_family_in_view
from oplens.engine.checks import ERROR, Finding, Found, replacement, rule
from oplens.engine.spelling import closest
from oplens_grammar.tokens import quoted

if TYPE_CHECKING:
    from oplens.aten.analysis import NativeAnalysis

_NEIGHBOURHOOD = 8
_SYMPTOMS = {
    check.rule.code
    for check in (
        delegation.unknown_delegate,
        delegation.partly_structured_group,
        groups.missing_functional,
        groups.mutation_without_variants,
        autogen.autogen_mismatch,
    )
}


class Stray(NamedTuple):
    operator: Operator
    sibling: Operator


@rule("NF522", "misspelt-variant", ERROR)
def misspelt_variant(stray: Stray) -> Iterator[Finding]:
    """An entry has the arguments of a nearby operator that lacks it, and nearly its name.

    This is reported in place of the errors that the gap causes in both.

    Bad:
        - func: glow(Tensor self) -> Tensor

        - func: golw.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    operator, sibling = stray
    meant = operator.name.replace(operator.schema.name.base, sibling.schema.name.base, 1)
    message = f"this has the arguments of {quoted(sibling.name)}; did you mean {quoted(meant)}?"
    related = ((sibling.at_name, f"this has no {operator.kind.value} variant"),)
    yield Finding(
        operator.at_name, message, related, (replacement(operator.at_name, meant, safe=False),)
    )


def reconsider(analysis: NativeAnalysis, found: list[Found]) -> list[Found]:
    kept: list[tuple[Found, Group | None]] = []
    strays: dict[Operator, Stray] = {}
    explained: set[Group | None] = set()
    for each in found:
        operator = analysis.operator_in(each[1].place) if each[0].code in _SYMPTOMS else None
        group = analysis.group_of(operator) if operator else None
        if operator and each[0] is delegation.unknown_delegate.rule:
            target = analysis.entry_named(operator.text("structured_delegate") or "")
            if target and target.structured and group and not group.complete:
                continue
        if group and (stray := _stray(analysis, group)):
            strays[stray.operator] = stray
            explained.update(map(analysis.group_of, stray))
        kept.append((with_family_in_view(analysis, each), group))
    causes = [(misspelt_variant.rule, f) for s in strays.values() for f in misspelt_variant.run(s)]
    return causes + [each for each, group in kept if group is None or group not in explained]


def _stray(analysis: NativeAnalysis, group: Group) -> Stray | None:
    ours = group.written
    base, shape = ours[0].schema.name.base, shape_of(ours[0].schema)
    for other in analysis.neighbours(ours[0], _NEIGHBOURHOOD):
        if other.family == ours[0].family or other.faults or shape_of(other.schema) != shape:
            continue
        theirs = (analysis.group_of(other) or group).written
        if {each.kind for each in ours} & {each.kind for each in theirs}:
            continue
        if (
            closest(base, [other.schema.name.base])
            and abs(len(base) - len(other.schema.name.base)) < 3
        ):
            few, many = sorted((ours, theirs), key=lambda side: _weight(side, ours + theirs))
            return Stray(few[0], many[0]) if len(few) == 1 else None
    return None


def _weight(side: list[Operator], both: list[Operator]) -> tuple[int, int, bool]:
    """The spelling that more entries, delegates and kernels use is the right one."""
    base = side[0].schema.name.base
    uses = sum(each.entry.block.text.count(base) for each in both)
    return len(side), uses, not side[0].schema.outs
