"""Runs the rules that need only one entry, sparing those that cannot apply."""

from __future__ import annotations

import keyword
import re
from functools import lru_cache

from oplens.aten.grouping import BERNOULLI
from oplens.aten.keys import IMPLICIT, IMPLICIT_NESTED
from oplens.aten.operators import Operator
from oplens.aten.profiles.model import Profile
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
from oplens.engine.checks import ERROR, Check, Finding, Found, checks_in
from oplens_grammar.aten.schema import Kind

# What a rule `needs` must have been checked before it.
ENTRY_CHECKS: tuple[Check[Operator], ...] = checks_in(
    signature, mutation, keys, tags, dispatch, structured, cpp, ufunc, autograd, bindings, arguments
)
_GENERATED_CHECKS = (
    *checks_in(mutation, cpp, autograd, bindings),
    dispatch.symint_kernel_without_symint,
)

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*(?<!_out)(?<!__)(?<!_functional_)(?:\.\w+)?", re.ASCII)
_PYTHON_KEYWORD = re.compile(rf" (?:{'|'.join(keyword.kwlist)})\b")
_NESTED_LIST = re.compile(r"(?:\]|Device)\?*\[")
_KNOWN_TAILS_LIMIT = 50_000


def check_entry(op: Operator) -> list[Found]:
    """Also records in `op.faults` what the family's rules cannot trust."""
    if op.entry.string("func") is None:
        op.faults.add("func")
        return _run(op, _checks_for(frozenset({"faults", *op.entry.pairs}), ENTRY_CHECKS))
    features = _features(op)
    if op.entry.block.parsed.salvaged:
        features &= {"problems", "arguments", "aliasing", "odd-name", "keyword"}
    found = _run(op, _checks_for(frozenset(features), ENTRY_CHECKS))
    if "arguments" in features and not found and not op.faults:
        _remember_sound_arguments(op)
    return found


def check_generated(op: Operator) -> list[Finding]:
    """The errors in the signature of an operator that `autogen` makes."""
    if op.schema.problems:
        return [Finding(op.at_name, op.schema.problems[0].message)]
    checks = _checks_for(frozenset(_features(op)), _GENERATED_CHECKS)
    return [finding for _, finding in _run(op, checks)]


def _run(op: Operator, checks: tuple[Check[Operator], ...]) -> list[Found]:
    found: list[Found] = []
    faults = op.faults
    for check in checks:
        if faults and not faults.isdisjoint(check.needs):
            continue
        if findings := check.run(op):
            found += [(check.rule, finding) for finding in findings]
            if check.breaks and check.rule.severity is ERROR:
                faults.add(check.breaks)
    return found


@lru_cache(maxsize=4096)
def _checks_for(
    features: frozenset[str], checks: tuple[Check[Operator], ...]
) -> tuple[Check[Operator], ...]:
    return tuple(check for check in checks if check.when in features)


def _features(op: Operator) -> set[str]:
    """The keys of the entry, and whatever else a rule's `when` can name."""
    schema, name, profile = op.schema, op.name, op.profile
    text, stem = schema.text, schema.name.stem
    features = set() if op.source else set(op.entry.pairs)
    if op.faults:
        features.add("faults")
    if schema.problems:
        features.add("problems")
    if schema.problems or schema.tail not in _sound_arguments(profile):
        features.add("arguments")
    if "!" in text or op.kind is Kind.INPLACE:
        features.add("aliasing")
    if schema.outs and "variants" in features:
        features.add("out")
    if "method" in op.variants:
        features.add("method")
    if schema.name_start or not _PLAIN_NAME.fullmatch(name) or stem in arguments.CPP_KEYWORDS:
        features.add("odd-name")
    if _PYTHON_KEYWORD.search(text):
        features.add("keyword")
    if not schema.returns:
        features.add("void")
    if "rand" in name or "dropout" in text or "Generator" in text:
        features.add("random")
    if name.startswith("_foreach"):
        features.add("foreach")
    if name == BERNOULLI:
        features.add(BERNOULLI)
    if op.is_view:
        features.add("view")
    if schema.name.base in profile.view_functions:
        features.add("autograd-view")
    if (
        schema.tensor_options
        or stem.startswith("new_")
        or stem.endswith("_like")
        or "category_override" in features
        or not schema.has_tensor_input
    ):
        features.add("factory")
    if "]" in text and _NESTED_LIST.search(text):
        features.add("c-shim")
    if any(["_symint" in kernel.qualified for kernel in op.kernels.values()]):  # noqa: C419
        features.add("symint")
    if "dispatch" in features:
        if len(op.kernels) > 1 or IMPLICIT in op.kernels or IMPLICIT_NESTED in op.kernels:
            features.add("composite")
        if op.in_structured_group:
            features.add("structured-dispatch")
    if not features.isdisjoint(("structured_inherits", "precomputed", "ufunc_inner_loop")):
        features.add("structured-option")
    if "structured_inherits" in features or (op.delegate and "::" in op.delegate.value):
        features.add("qualified")
    return features


def _remember_sound_arguments(op: Operator) -> None:
    """Half of all signatures repeat another's arguments and returns, which need one check only."""
    known = _sound_arguments(op.profile)
    if len(known) > _KNOWN_TAILS_LIMIT:
        known.clear()
    if bindings.fits_any_binding(op):
        known.add(op.schema.tail)


@lru_cache(maxsize=16)
def _sound_arguments(profile: Profile) -> set[str]:
    return set()
