"""Better repairs for findings that were made with only one entry, or only its YAML, in view."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import TYPE_CHECKING

from oplens.aten.generation import out_name
from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens.aten.repairs import entries
from oplens.aten.repairs.entries import draft_of
from oplens.aten.rules import structured
from oplens.engine import yaml_rules
from oplens.engine.checks import Finding, Found
from oplens.engine.repairs import Repairs, mend
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Scalar, Sequence, string

if TYPE_CHECKING:
    from oplens.aten.analysis import NativeAnalysis


def with_family_in_view(analysis: NativeAnalysis, found: Found) -> Found:
    rule, finding = found
    improve = _IMPROVERS.get(rule.code)
    op = analysis.operator_in(finding.place) if improve else None
    if improve is None or op is None:
        return found
    better = improve(op, analysis.families[op.family], finding)
    others = tuple(each for each in finding.repairs if all(each.title != b.title for b in better))
    return rule, finding._replace(repairs=better + others)


def _delegate_instead(op: Operator, family: Family, _: Finding) -> Repairs:
    if op.delegate:
        return ()
    out = _written_out(op, family)
    name = out.name if out else out_name(op.schema)
    draft = entries.with_key(draft_of(op).remove("structured"), "structured_delegate", name)
    swap = mend(f"Change to {quoted(f'structured_delegate: {name}')}", draft)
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
            draft = draft if tag in op.tags else entries.with_tag(draft, tag)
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
    yaml_rules.repeated_key.rule.code: _merge_words,
}
