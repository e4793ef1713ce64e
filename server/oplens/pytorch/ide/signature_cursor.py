"""Where the cursor is in a half-typed signature, and the types and defaults worth offering."""

from __future__ import annotations

import re
from typing import NamedTuple

from oplens_grammar.aten.schema import element, list_size

COMMON_TYPES = (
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
_TOKEN = re.compile(r"""'[^']*'?|"[^"]*"?|[()\[\],]""")
_ARROW = re.compile(r" *-> *(\(?)")


class Place(NamedTuple):
    """The argument or return in which a half-typed signature ends."""

    name: str
    arguments: list[str]
    """Those before the cursor, with any `*`."""
    returns: list[str] | None
    """Those before the cursor; None among the arguments."""
    in_tuple: bool
    piece: str
    """The argument or return that is being typed, up to the cursor."""


def place_in(before: str) -> Place | None:
    name, opened, rest = before.partition("(")
    if not opened:
        return None
    arguments, rest_after = _pieces(rest)
    if rest_after is None:
        return Place(name, arguments[:-1], None, False, arguments[-1])
    arrow = _ARROW.match(rest_after)
    if not arrow:
        return None
    returns, beyond = _pieces(rest_after[arrow.end() :])
    if beyond is not None or (len(returns) > 1 and not arrow[1]):
        return None
    return Place(name, arguments, returns[:-1], bool(arrow[1]), returns[-1])


def _pieces(text: str) -> tuple[list[str], str | None]:
    """The parts between commas, and what follows the closing parenthesis, if there is one."""
    pieces, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        if depth == 0 and token[0] in (",", ")"):
            pieces.append(text[start : token.start()].lstrip())
            start = token.end()
            if token[0] == ")":
                return pieces, text[start:]
        elif token[0] in ("(", "["):
            depth += 1
        elif token[0] in (")", "]"):
            depth = max(0, depth - 1)
    return [*pieces, text[start:].lstrip()], None


def defaults(type_: str) -> tuple[str, ...]:
    type_, first = type_.rstrip("?"), ("None",) if type_.endswith("?") else ()
    if not type_.endswith("]") or "[" not in type_:
        return (*first, *_DEFAULTS.get(type_, ()))
    if element(type_) not in ("int", "SymInt"):
        return first
    return (*first, "[]", *(("0", "1") if list_size(type_) else ()))
