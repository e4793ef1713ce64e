"""Operator names, as in a signature, `structured_delegate` or `autogen`."""

import re

from oplens_grammar.aten.schema import Name
from oplens_grammar.tokens import quoted

_DUNDER = re.compile(r"__([^_]+)__")
_GROUPED_SUFFIX = re.compile(r"_copy|_functional")


def parse_name(text: str) -> Name:
    """Never fails; `name_fault` says whether torchgen would."""
    stem, _, overload = text.partition(".")
    if stem.startswith("__") and (dunder := _DUNDER.fullmatch(stem)):
        inplace = dunder[1].startswith("i")
        return Name(text, stem, overload, dunder[1][inplace:], inplace, True)
    inplace = stem.endswith("_")
    base = stem[:-1] if inplace else stem.removesuffix("_functional")
    return Name(text, stem, overload, base, inplace, False)


def name_fault(name: Name, augmented_assignments: frozenset[str]) -> tuple[str, str | None] | None:
    """Why torchgen refuses the name, and the name it probably should be."""
    if not name.stem:
        return "the operator has no name", None
    if name.text.endswith(".") and not name.overload:
        return "no overload name follows the dot", name.stem
    if name.stem.endswith("_out"):
        overload = f"{name.overload}_out" if name.overload else "out"
        better = f"{name.stem.removesuffix('_out')}.{overload}"
        return f"`_out` is reserved for generated C++; call the overload {quoted(better)}", better
    if name.dunder and name.inplace and name.base not in augmented_assignments:
        return f"a name like `__i…__` must be an augmented assignment; {name.stem} is none", None
    if name.inplace and name.base.endswith("_functional"):
        return "a `_functional` operator cannot be in-place as well", None
    if odd := next((c for c in name.stem if c == "\n" or c > "\xff"), None):
        return f"an operator name cannot hold {quoted(odd)}", None
    return None


def family_of(name: Name) -> str:
    """A key shared by all operators that torchgen might group with this one."""
    key = name.base.replace("scatter", "inverse")
    while (shorter := _GROUPED_SUFFIX.sub("", key)) != key:
        key = shorter
    return key
