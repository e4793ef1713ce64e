"""Runs the rules that need only one entry, sparing those that cannot apply."""

from __future__ import annotations

from functools import lru_cache

from oplens.aten.operators import Operator
from oplens.aten.rules import (
    arguments,
    autograd,
    bindings,
    cpp,
    dispatch,
    keys,
    mutation,
    signature,
    structured,
    tags,
    ufunc,
)
from oplens.aten.rules.features import features_of, remember_sound_signature
from oplens.engine.checks import ERROR, Check, Finding, Found, checks_in
from oplens_grammar.aten.schema import Kind

# What a rule `needs` must have been checked before it.
ENTRY_CHECKS: tuple[Check[Operator, Finding], ...] = checks_in(
    signature, mutation, keys, tags, dispatch, structured, cpp, ufunc, autograd, bindings, arguments
)
_GENERATED_CHECKS = (
    *checks_in(mutation, cpp, autograd, bindings),
    dispatch.symint_kernel_without_symint,
)


def check_entry(op: Operator) -> list[Found]:
    """Also records in `op.faults` what the family's rules cannot trust."""
    if op.entry.string("func") is None:
        op.faults |= {"func"}
        return _run(
            op,
            _checks_for(
                frozenset({"faults", "odd-variants", "odd-dispatch", *op.entry.pairs}), ENTRY_CHECKS
            ),
        )
    features = features_of(op)
    if op.entry.block.parsed.salvaged:
        features &= {"problems", "arguments", "aliasing", "odd-name", "keyword"}
    found = _run(op, _checks_for(frozenset(features), ENTRY_CHECKS))
    if "arguments" in features and not found and not op.faults:
        remember_sound_signature(op)
    return found


def check_generated(op: Operator) -> list[Finding]:
    """The errors in the signature of an operator that `autogen` makes."""
    if op.schema.problems:
        return [Finding(op.at_name, op.schema.problems[0].message)]
    features = features_of(op)
    source = op.source
    is_plain = (
        source and source.kind is Kind.FUNCTIONAL and source.schema.text.endswith("-> Tensor")
    )
    if is_plain and "view_copy" not in op.tags and "functional" not in op.name:
        # It only adds `Tensor(a!) out` to arguments that have been checked.
        features -= {"arguments", "aliasing"}
    checks = _checks_for(frozenset(features), _GENERATED_CHECKS)
    return [finding for _, finding in _run(op, checks)]


def _run(op: Operator, checks: tuple[Check[Operator, Finding], ...]) -> list[Found]:
    found: list[Found] = []
    for check in checks:
        if op.faults and not op.faults.isdisjoint(check.needs):
            continue
        if findings := check.run(op):
            found += [(check.rule, finding) for finding in findings]
            if check.breaks and check.rule.severity is ERROR:
                op.faults |= {check.breaks}
    return found


@lru_cache(maxsize=4096)
def _checks_for(
    features: frozenset[str], checks: tuple[Check[Operator, Finding], ...]
) -> tuple[Check[Operator, Finding], ...]:
    return tuple(check for check in checks if check.when in features)
