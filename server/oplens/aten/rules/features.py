"""What a rule's `when` can name: cheap signs that an entry might have that rule's fault.

Most entries show few of them, and so are spared most rules. A sign may be present without a
fault, never the reverse.
"""

from __future__ import annotations

import keyword
import re
from functools import lru_cache

from oplens.aten.grouping import BERNOULLI
from oplens.aten.keys import IMPLICIT, IMPLICIT_NESTED
from oplens.aten.operators import Operator
from oplens.aten.profiles.model import Profile
from oplens.aten.rules import bindings
from oplens.aten.rules.keys import USUAL_VARIANTS
from oplens_grammar.aten.schema import Kind
from oplens_grammar.cpp.keywords import CPP_KEYWORDS

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*(?<!_out)(?<!__)(?<!_functional_)(?:\.\w+)?", re.ASCII)
_ODD_ARGUMENTS = {
    "keyword": re.compile(rf" (?:{'|'.join(keyword.kwlist)})\b"),
    "random": re.compile("dropout|Generator"),
    "c-shim": re.compile(r"(?:\]|Device)\?*\["),
}
_STRUCTURED_OPTIONS = ("structured_inherits", "precomputed", "ufunc_inner_loop")
_REMEMBERED_LIMIT = 50_000


def features_of(op: Operator) -> set[str]:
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


def remember_sound_signature(op: Operator) -> None:
    """Half of all signatures repeat another's arguments and returns, which need one check only."""
    known = _sound_signatures(op.profile)
    if len(known) > _REMEMBERED_LIMIT:
        known.clear()
    # Whether these two pass depends on the rest of the entry.
    if bindings.fits_any_binding(op) and ")?" not in op.schema.text:
        known.add(_signature_key(op))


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
    for keys, kernel, _ in op.entry.dispatch:
        count += len(keys)
        if kernel is None or not (kernel.value.isidentifier() and kernel.value.isascii()):
            return False
    return count == len(op.kernels) and _usable_keys(op.profile).issuperset(op.kernels)


@lru_cache(maxsize=16)
def _usable_keys(profile: Profile) -> frozenset[str]:
    return frozenset(profile.generated_keys)
