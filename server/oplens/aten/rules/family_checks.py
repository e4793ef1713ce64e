"""Runs the rules that compare the entries of one family."""

from __future__ import annotations

from oplens.aten.grouping import Family
from oplens.aten.rules import autogen, delegation, duplicates, groups, namespaces, overloads, views
from oplens.engine.checks import ERROR, Check, Finding, Found, checks_in
from oplens_grammar.aten.schema import Kind

# Causes come before their symptoms: once a group has an error, later rules leave it alone.
_FIRST = (
    duplicates.duplicate_operator,
    duplicates.duplicate_signature,
    groups.variant_signature_mismatch,
    duplicates.generated_duplicate,
    views.view_name_clash,
    views.view_with_out,
    autogen.cannot_generate,
)
FAMILY_CHECKS: tuple[Check[Family, Finding], ...] = tuple(
    dict.fromkeys(
        _FIRST + checks_in(duplicates, delegation, groups, views, autogen, namespaces, overloads)
    )
)


def check_family(family: Family) -> list[Found]:
    found: list[Found] = []
    features = _features(family)
    for check in FAMILY_CHECKS if features else ():
        if check.when in features and (findings := check.run(family)):
            found += [(check.rule, finding) for finding in findings]
            if check.breaks and check.rule.severity is ERROR:
                related = (place for finding in findings for place, _ in finding.related)
                family.blame(*(finding.place for finding in findings), *related)
    return found


def _features(family: Family) -> set[str]:
    operators = family.operators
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
        if "::" in each.entry.block.text:
            features.add("namespace")
    if "autogen" in features:
        features.add("generated")
    if "mutation" in features and len(family.groups) > 1:
        features.add("split")
    return features
