"""The types and defaults that are worth offering, of those that a profile can generate."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from oplens.aten import python_api
from oplens.aten.profiles.model import Profile
from oplens_codegen.cpp_types import NoCppTypeError, argument_type, return_type, structured_type
from oplens_grammar.aten.schema import element, list_size

_COMMON = (
    "Tensor", "Tensor?", "Tensor[]", "int", "SymInt", "bool", "Scalar", "float", "int[]",
    "SymInt[]", "int?", "SymInt?", "Scalar?", "float?", "bool?", "str", "str?", "ScalarType?",
    "Generator?", "MemoryFormat?", "Layout?", "Device?", "int[1]", "int[2]", "int[3]", "SymInt[2]",
    "int[]?", "int[1]?", "SymInt[]?", "float[]?", "Scalar[]", "Tensor?[]", "Dimname[]", "bool[2]",
    "bool[3]",
)  # fmt: skip
_DEFAULTS = {
    "bool": ("False", "True"),
    "SymBool": ("False", "True"),
    "int": ("0", "1", "-1", "Mean"),
    "SymInt": ("0", "1", "-1"),
    "DeviceIndex": ("0", "-1"),
    "float": ("0.0", "1.0"),
    "Scalar": ("1", "0"),
    "ScalarType": ("long",),
    "MemoryFormat": ("contiguous_format",),
}


@lru_cache(maxsize=32)
def argument_types(profile: Profile, is_bound: bool) -> list[str]:
    """`is_bound` keeps to those that Python can pass."""
    types = _generated(profile, lambda type_: argument_type(type_, profile, symint=True))
    return [each for each in types if not is_bound or python_api.can_unpack(each)]


@lru_cache(maxsize=16)
def precomputed_types(profile: Profile) -> list[str]:
    types = _generated(profile, lambda type_: structured_type(type_, profile))
    return sorted(types, key=lambda type_: type_ != "int")


def return_types(profile: Profile, is_bound: bool, earlier: list[str] | None) -> list[str]:
    """`earlier` are the types before this one in a tuple; None outside a tuple."""
    types = _generated(profile, lambda type_: return_type(type_, profile))
    types = [each for each in types if "?" not in each]
    if not is_bound:
        return types
    known = profile.python_return_types
    if earlier is None:
        return [each for each in types if return_type(each, profile) in known]
    try:
        start = "::std::tuple<" + "".join(f"{return_type(each, profile)}," for each in earlier)
    except NoCppTypeError:
        return types
    rests = [each[len(start) : -1] + "," for each in known if each.startswith(start)]
    return [t for t in types if any(r.startswith(f"{return_type(t, profile)},") for r in rests)]


def _generated(profile: Profile, translate: Callable[[str], str]) -> list[str]:
    types = []
    for type_ in dict.fromkeys((*_COMMON, *profile.base_types)):
        try:
            translate(type_)
        except NoCppTypeError:
            continue
        if type_.rstrip("?[]0123") in profile.base_types:
            types.append(type_)
    return types


def defaults(type_: str) -> tuple[str, ...]:
    type_, first = type_.rstrip("?"), ("None",) if type_.endswith("?") else ()
    if not type_.endswith("]") or "[" not in type_:
        return (*first, *_DEFAULTS.get(type_, ()))
    if element(type_) not in ("int", "SymInt"):
        return first
    return (*first, "[]", *(("0", "1") if list_size(type_) else ()))
