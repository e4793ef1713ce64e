"""The namespaces around a place in C++ text."""

from __future__ import annotations

import re

_MARK = re.compile(
    r"""//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\r\n])*"?|(?<!\w)'(?:\\.|[^'\\\r\n])*'?"""
    r"""|\b(?P<inline>inline\s{1,80})?namespace\b(?P<name>[\w:\s]{0,400})\{|[{}]"""
)


def namespace_at(text: str, offset: int) -> str | None:
    """Such as `lamp::native`. None where braces say that we have lost track, as after an `#if`.

    Namespaces that a macro opens are not seen; those without a name, or inline, are left out.
    """
    opened: list[str | None] = []
    for mark in _MARK.finditer(text, 0, offset):
        if mark["name"] is not None:
            opened.append("" if mark["inline"] else "".join(mark["name"].split()))
        elif mark[0] == "{":
            opened.append(None)
        elif mark[0] == "}":
            if not opened:
                return None
            opened.pop()
    return None if None in opened else "::".join(filter(None, opened))
