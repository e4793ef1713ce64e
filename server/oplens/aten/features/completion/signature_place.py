"""Which argument or return the end of a half-typed signature lies in."""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKEN = re.compile(r"""'[^']*'?|"[^"]*"?|[()\[\],]""")
_ARROW = re.compile(r" *-> *(\(?)")


class SignaturePlace(NamedTuple):
    name: str
    arguments: list[str]
    """Those before the cursor, with any `*`."""
    returns: list[str] | None
    """Those before the cursor; None among the arguments."""
    in_tuple: bool
    piece: str
    """The argument or return that is being typed, up to the cursor."""


def signature_place(before: str) -> SignaturePlace | None:
    name, opened, rest = before.partition("(")
    if not opened:
        return None
    arguments, rest_after = _pieces(rest)
    if rest_after is None:
        return SignaturePlace(name, arguments[:-1], None, False, arguments[-1])
    arrow = _ARROW.match(rest_after)
    if not arrow:
        return None
    returns, beyond = _pieces(rest_after[arrow.end() :])
    if beyond is not None or (len(returns) > 1 and not arrow[1]):
        return None
    return SignaturePlace(name, arguments, returns[:-1], bool(arrow[1]), returns[-1])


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
