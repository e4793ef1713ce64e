"""The rules that compare the entries of one family, and which of them apply to it."""

from __future__ import annotations

from oplens.dialects.native.rules import (
    autogen,
    delegation,
    duplicates,
    groups,
    namespaces,
    overloads,
    views,
)
from oplens.engine.lint.findings import Finding, Place
from oplens.engine.lint.rules import Rules
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.schema import Kind

_FEATURES = frozenset(
    {"several", "same-name", "split", "mutation", "no-tensor", "view"}
    | {"autogen", "generated", "delegation", "namespace"}
)


class _FamilyRules(Rules[Family]):
    def features_of(self, subject: Family) -> set[str]:
        operators = subject.operators
        features = set()
        if len(operators) > 1:
            features.add("several")
            if len({each.name for each in operators}) < len(operators):
                features.add("same-name")
        for each in operators:
            schema = each.schema
            if each.kind is not Kind.FUNCTIONAL or "!" in schema.text:
                features.add("mutation")
            if each.source:
                features.add("generated")
            if each.autogen or "generated" in each.tags:
                features.add("autogen")
            if each.structured or each.delegate:
                features.add("delegation")
            if each.is_view:
                features.add("view")
            if not schema.text.endswith(("Tensor", "Tensor(a!)")) and not schema.returns_tensor:
                features.add("no-tensor")
            if "::" in _text_of(each):
                features.add("namespace")
        if "autogen" in features:
            features.add("generated")
        if "mutation" in features and len(subject.groups) > 1:
            features.add("split")
        return features

    def record_break(self, subject: Family, part: str, findings: list[Finding]) -> None:
        related = (place for finding in findings for place, _ in finding.related)
        inside = (place for place in related if isinstance(place, Place))
        subject.blame(*(finding.place for finding in findings), *inside)


FAMILY_RULES = _FamilyRules(
    # Causes come before their symptoms: once a group has an error, later rules leave it alone.
    duplicates.duplicate_operator,
    duplicates.duplicate_signature,
    groups.variant_signature_mismatch,
    duplicates.generated_duplicate,
    views.view_name_clash,
    views.view_with_out,
    autogen.cannot_generate,
    *(duplicates, delegation, groups, views, autogen, namespaces, overloads),
    features=_FEATURES,
)


def _text_of(operator: Operator) -> str:
    block, node = operator.entry.block, operator.entry.node
    # In a flow list, one block holds all the entries. An alias leads into another of them.
    is_own_text = len(block.items) > 1 and not block.parsed.anchors
    return block.text[node.start : node.end] if node and is_own_text else block.text
