"""Second thoughts about findings whose cause or best repair lies in other entries."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

from oplens.dialects.native.rules import autogen, delegation, groups
from oplens.engine.edit.repairs import Repairs, mend
from oplens.engine.lint.findings import Finding, Found, Place, correction
from oplens.engine.lint.rules import ERROR, Rules, rule
from oplens.engine.lint.yaml_rules import repeated_key
from oplens.engine.spelling import closest
from oplens.engine.workspace.derived import derived
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.generation import out_name
from oplens.pytorch.grouping import Family, Group, shape_of
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles.dating import operator_names
from oplens.pytorch.repairs import entries
from oplens.pytorch.repairs.entries import draft_of
from oplens.pytorch.rules import structured
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Scalar, Sequence, string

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
                ^^^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    operator, sibling = stray
    meant = operator.name.replace(operator.schema.name.base, sibling.schema.name.base, 1)
    message = f"this has the arguments of {quoted(sibling.name)}; did you mean {quoted(meant)}?"
    note = f"this has no {operator.kind.value} variant"
    yield correction(operator.at_name, message, meant).pointing_to(sibling.at_name, note)


MISSPELLING_RULES = Rules(misspelt_variant)


def reconsider(analysis: NativeAnalysis, found: list[Found]) -> list[Found]:
    kept: list[tuple[Found, Group | None]] = []
    strays: dict[Operator, Stray] = {}
    explained: set[Group | None] = set()
    for each in _without_echoes_of_a_lost_dash(analysis, found):
        operator = analysis.operator_in(each[1].place) if each[0].code in _SYMPTOMS else None
        group = analysis.group_of(operator) if operator else None
        if operator and each[0] is delegation.unknown_delegate.rule:
            target = analysis.entry_named(operator.text("structured_delegate") or "")
            if target and target.structured and group and not group.complete:
                continue
        if group and (stray := _stray(analysis, group)):
            strays[stray.operator] = stray
            explained.update(map(analysis.group_of, stray))
        kept.append((_with_family_in_view(analysis, each), group))
    causes = [each for stray in strays.values() for each in MISSPELLING_RULES.run(stray)]
    return causes + [each for each, group in kept if group is None or group not in explained]


def _without_echoes_of_a_lost_dash(analysis: NativeAnalysis, found: list[Found]) -> list[Found]:
    """Two entries that have run together make both their families look wrong."""
    blocks = {finding.place.block for broken, finding in found if broken is repeated_key.rule}
    joined = [names for block in blocks if len(names := operator_names(block.text)) > 1]
    families = {family_of(parse_name(name)) for names in joined for name in names}
    if not families:
        return found
    return [
        (broken, finding)
        for broken, finding in found
        if broken.code.startswith("YL")
        or not any(each.family in families for each in analysis.entries[finding.place.block])
    ]


def _stray(analysis: NativeAnalysis, group: Group) -> Stray | None:
    ours = group.written
    first = ours[0]
    text_around = analysis.blocks_around(first.entry.block, _NEIGHBOURHOOD)
    for other in filter(
        None, map(analysis.operator_in, _alike(first, text_around, analysis=analysis))
    ):
        theirs = (analysis.group_of(other) or group).written
        if not other.faults and {op.kind for op in ours}.isdisjoint(op.kind for op in theirs):
            few, many = sorted((ours, theirs), key=lambda side: _weight(side, ours + theirs))
            return Stray(few[0], many[0]) if len(few) == 1 else None
    return None


@derived
def _alike(operator: Operator, text_around: object, *, analysis: NativeAnalysis) -> list[Place]:
    """The names of the nearby entries of other families with its arguments, and nearly its name."""
    base, shape = operator.schema.name.base, shape_of(operator.schema)
    found = []
    for other in analysis.neighbours(operator, _NEIGHBOURHOOD):
        theirs = other.schema.name.base
        is_near = other.family != operator.family and abs(len(base) - len(theirs)) < 3
        if is_near and shape_of(other.schema) == shape and closest(base, [theirs]):
            found.append(other.at_name)
    return found


def _weight(side: list[Operator], both: list[Operator]) -> tuple[int, int, bool]:
    """The spelling that more entries, delegates and kernels use is the right one."""
    base = side[0].schema.name.base
    uses = sum(each.entry.block.text.count(base) for each in both)
    return len(side), uses, not side[0].schema.outs


def _with_family_in_view(analysis: NativeAnalysis, found: Found) -> Found:
    """Better repairs for a finding that was made with only one entry, or its YAML, in view."""
    rule, finding = found
    improve = _IMPROVERS.get(rule.code)
    op = analysis.operator_in(finding.place) if improve else None
    if improve is None or op is None:
        return found
    family = analysis.families[op.family]
    known, key = _improvements(family), (rule.code, finding.place, finding.message)
    if key not in known:
        known[key] = improve(op, family, finding)
    better = known[key]
    others = tuple(each for each in finding.repairs if all(each.title != b.title for b in better))
    return rule, finding._replace(repairs=better + others)


@derived
def _improvements(family: Family) -> dict[object, Repairs]:
    return {}


def _delegate_instead(op: Operator, family: Family, _: Finding) -> Repairs:
    if op.delegate:
        return ()
    out = _written_out(op, family)
    name = out.name if out else out_name(op.schema)
    swap = entries.swap_key(op, "structured", "structured_delegate", name)
    removal = entries.remove_key(op, "structured")
    return swap + removal if out and out.structured else removal + swap


def _move_to_out(op: Operator, family: Family, finding: Finding) -> Repairs:
    out = _written_out(op, family)
    key = op.entry.block.text[slice(*finding.place.span)].strip("\"'")
    if op.schema.outs:
        return () if _is_delegated_to(op, family) else entries.remove_key(op, key)
    return entries.move_key(op, out, key) if out and out.structured else ()


def _drop_needless_delegate(op: Operator, family: Family, _: Finding) -> Repairs:
    """Making an out overload structured is meant only if its variants expect that."""
    return () if _is_delegated_to(op, family) else entries.remove_key(op, "structured_delegate")


def _drop_delegated_kernel(op: Operator, family: Family, finding: Finding) -> Repairs:
    """The kernel is spare only if the delegate is real; else it may be the only one."""
    target = family.target_of(op)
    is_spare = target and target.structured
    return tuple(each._replace(automatic=True) for each in finding.repairs) if is_spare else ()


def _is_delegated_to(op: Operator, family: Family) -> bool:
    return any(each is not op and family.target_of(each) is op for each in family.written)


def _merge_words(op: Operator, _: Family, finding: Finding) -> Repairs:
    """Tags, variants and `autogen` names are lists, even where they are written as strings."""
    pairs = op.entry.node.pairs if isinstance(op.entry.node, Mapping) else []
    index = bisect_left(pairs, finding.place.span, key=lambda pair: pair.key.span)
    is_at_key = index < len(pairs) and pairs[index].key.span == finding.place.span
    if not is_at_key or (finding.repairs and finding.repairs[0].automatic):
        return ()
    key, value = string(pairs[index].key), pairs[index].value
    items = value.items if isinstance(value, Sequence) else [value]
    words = [word for item in items if isinstance(item, Scalar) for word in item.value.split(", ")]
    draft = draft_of(op).remove(index)
    if key and key.value == "tags":
        for tag in words:
            draft = draft if tag in op.tags else entries.with_tag(draft, tag, op.profile)
    elif key and key.value in ("variants", "autogen"):
        draft = entries.with_words(draft, key.value, add=words)
    else:
        return ()
    return mend(f"Merge the two `{key.value}`", draft)


def _written_out(op: Operator, family: Family) -> Operator | None:
    group = family.group_of(op)
    out = group.out if group else None
    return out if out and out is not op and not out.source else None


_IMPROVERS: dict[str, Callable[[Operator, Family, Finding], Repairs]] = {
    structured.structured_on_non_out.rule.code: _delegate_instead,
    structured.needs_structured.rule.code: _move_to_out,
    structured.delegate_on_out.rule.code: _drop_needless_delegate,
    structured.kernel_conflicts_with_structured.rule.code: _drop_delegated_kernel,
    repeated_key.rule.code: _merge_words,
}
