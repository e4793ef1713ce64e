"""The types that are worth offering, of those that a profile can generate."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from oplens.pytorch import python_api
from oplens.pytorch.cpp_types import argument_type, return_type, structured_type
from oplens.pytorch.ide.signature_cursor import COMMON_TYPES
from oplens.pytorch.profiles.model import Profile
from oplens_codegen.signatures import NoCppTypeError


@lru_cache(maxsize=32)
def argument_types(profile: Profile, is_bound: bool) -> tuple[str, ...]:
    """`is_bound` keeps to those that Python can pass."""
    types = _generated(profile, lambda type_: argument_type(type_, profile, symint=True))
    return tuple(each for each in types if not is_bound or python_api.can_unpack(each))


@lru_cache(maxsize=16)
def precomputed_types(profile: Profile) -> tuple[str, ...]:
    types = _generated(profile, lambda type_: structured_type(type_, profile))
    return tuple(sorted(types, key=lambda type_: type_ != "int"))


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
    for type_ in dict.fromkeys((*COMMON_TYPES, *profile.base_types)):
        try:
            translate(type_)
        except NoCppTypeError:
            continue
        if type_.rstrip("?[]0123") in profile.base_types:
            types.append(type_)
    return types
