"""The rules that need only one entry, and which of them apply to it.

A rule's `when` names a cheap sign that an entry might have its fault. Most entries show few signs,
and so are spared most rules. A sign may be present without a fault, never the reverse.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable
from functools import lru_cache

from oplens.engine.lint.findings import Finding, Found
from oplens.engine.lint.rules import Rules
from oplens.pytorch.grouping import BERNOULLI
from oplens.pytorch.keys import IMPLICIT, IMPLICIT_NESTED, KEYS
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.rules import (
    arguments,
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
from oplens.pytorch.rules.keys import USUAL_VARIANTS
from oplens_grammar.aten.schema import Kind
from oplens_grammar.cpp.keywords import CPP_KEYWORDS

_FEATURES = frozenset(
    {*KEYS, "faults", "qualified", "structured-option", "odd-variants", "odd-method"}
    | {"odd-dispatch", "composite", "structured-dispatch", "symint"}
    | {"odd-name", "random", "foreach", "autograd-view", BERNOULLI}
    | {"problems", "arguments", "aliasing", "keyword", "c-shim", "void", "view", "factory"}
)

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*(?<!_out)(?<!__)(?<!_functional_)(?:\.\w+)?", re.ASCII)
_ODD_ARGUMENTS = {
    "keyword": re.compile(rf" (?:{'|'.join(keyword.kwlist)})\b"),
    "random": re.compile("dropout|Generator"),
    "c-shim": re.compile(r"(?:\]|Device)\?*\["),
}
_STRUCTURED_OPTIONS = ("structured_inherits", "precomputed", "ufunc_inner_loop")
_REMEMBERED_LIMIT = 50_000
_PARTS = (*KEYS, "types")
_WITHOUT_SIGNATURE = frozenset({"faults", "odd-variants", "odd-dispatch"})
_OF_SIGNATURE = frozenset({"problems", "arguments", "aliasing", "odd-name", "keyword"})


def _signs_of(op: Operator) -> set[str]:
    """The keys of the entry, and the signs below."""
    features = set() if op.source else _of_keys(op)
    features.update(_of_name(op), _of_arguments(op.schema.tail))
    schema = op.schema
    if op.faults:
        features.add("faults")
    if schema.problems:
        features.add("problems")
    if schema.problems or _signature_key(op) not in _sound_signatures(op.profile):
        features.add("arguments")
        if "!" in schema.text or op.kind is Kind.INPLACE:
            features.add("aliasing")
    if not schema.returns:
        features.add("void")
    if op.is_view:
        features.add("view")
    if schema.tensor_options or not schema.has_tensor_input:
        features.add("factory")
    for kernel in op.kernels.values():
        if "_symint" in kernel.qualified:
            features.add("symint")
    return features


def _remember_sound_signature(op: Operator) -> None:
    """Half of all signatures repeat another's arguments and returns, which need one check only."""
    known = _sound_signatures(op.profile)
    key = _signature_key(op)
    # Whether these two pass depends on the rest of the entry.
    if key not in known and bindings.fits_any_binding(op) and ")?" not in op.schema.text:
        if len(known) > _REMEMBERED_LIMIT:
            known.clear()
        known.add(key)


def _signature_key(op: Operator) -> object:
    name = op.schema.name
    return op.schema.tail, name.inplace, "functional" in name.overload


@lru_cache(maxsize=16)
def _sound_signatures(profile: Profile) -> set[object]:
    return set()


@lru_cache(maxsize=8192)
def _of_arguments(tail: str) -> tuple[str, ...]:
    return tuple([sign for sign, pattern in _ODD_ARGUMENTS.items() if pattern.search(tail)])


def _of_name(op: Operator) -> list[str]:
    schema, name, stem = op.schema, op.name, op.schema.name.stem
    signs = []
    if schema.name_start or not _PLAIN_NAME.fullmatch(name) or stem in CPP_KEYWORDS:
        signs.append("odd-name")
    if "rand" in name or "dropout" in name:
        signs.append("random")
    if name.startswith("_foreach"):
        signs.append("foreach")
    if name == BERNOULLI:
        signs.append(BERNOULLI)
    if schema.name.base in op.profile.view_functions:
        signs.append("autograd-view")
    if stem.startswith("new_") or stem.endswith("_like"):
        signs.append("factory")
    return signs


def _of_keys(op: Operator) -> set[str]:
    entry, schema = op.entry, op.schema
    signs = set(entry.pairs)
    if "variants" in signs:
        if ", ".join(op.variants) not in USUAL_VARIANTS:
            signs.add("odd-variants")
        if "method" in op.variants:
            self = schema.self_argument
            if schema.outs or self is None or self.type != "Tensor":
                signs.add("odd-method")
    if "category_override" in signs:
        signs.add("factory")
    if "dispatch" in signs:
        if not _is_plain_table(op):
            signs.add("odd-dispatch")
        if len(op.kernels) > 1 or IMPLICIT in op.kernels or IMPLICIT_NESTED in op.kernels:
            signs.add("composite")
        if op.in_structured_group:
            signs.add("structured-dispatch")
    if not signs.isdisjoint(_STRUCTURED_OPTIONS):
        signs.add("structured-option")
    if "structured_inherits" in signs or (op.delegate and "::" in op.delegate.value):
        signs.add("qualified")
    return signs


def _is_plain_table(op: Operator) -> bool:
    """Each key is usable and given once, and each kernel is one word."""
    count = 0
    for words, kernel, _ in op.entry.dispatch:
        count += len(words)
        if kernel is None or not (kernel.value.isidentifier() and kernel.value.isascii()):
            return False
    return count == len(op.kernels) and _usable_keys(op.profile).issuperset(op.kernels)


@lru_cache(maxsize=16)
def _usable_keys(profile: Profile) -> frozenset[str]:
    return frozenset(profile.generated_keys)


class _EntryRules(Rules[Operator]):
    def run(self, subject: Operator) -> list[Found]:
        """Also records in the operator's `faults` what the family's rules cannot trust."""
        if subject.entry.string("func") is None:
            subject.faults |= {"func"}
        found = super().run(subject)
        if not found and not subject.faults:
            _remember_sound_signature(subject)
        return found

    def features_of(self, subject: Operator) -> Iterable[str]:
        if subject.entry.string("func") is None:
            return _WITHOUT_SIGNATURE.union(subject.entry.pairs)
        if subject.entry.block.parsed.salvaged:
            return _signs_of(subject) & _OF_SIGNATURE
        return _signs_of(subject)


class _GeneratedRules(Rules[Operator]):
    def features_of(self, subject: Operator) -> Iterable[str]:
        source = subject.source
        is_plain = (
            source and source.kind is Kind.FUNCTIONAL and source.schema.text.endswith("-> Tensor")
        )
        if is_plain and "view_copy" not in subject.tags and "functional" not in subject.name:
            # It only adds `Tensor(a!) out` to arguments that have been checked.
            return _signs_of(subject) - {"arguments", "aliasing"}
        return _signs_of(subject)


# What a rule `needs` must have been checked before it.
ENTRY_RULES = _EntryRules(
    *(signature, mutation, keys, tags, dispatch, structured, cpp, ufunc, bindings),
    arguments,
    features=_FEATURES,
    parts=_PARTS,
)
_GENERATED_RULES = _GeneratedRules(
    *(mutation, cpp, bindings, dispatch.symint_kernel_without_symint),
    features=_FEATURES,
    parts=_PARTS,
)


def check_generated(op: Operator) -> list[Finding]:
    """The errors in the signature of an operator that `autogen` makes."""
    if op.schema.problems:
        return [Finding(op.at_name, op.schema.problems[0].message)]
    return [finding for _, finding in _GENERATED_RULES.run(op)]
