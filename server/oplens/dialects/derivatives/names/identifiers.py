"""Finds the names in the C++ of a formula, and those that it declares itself."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from oplens_grammar.text import Span

# Literals, comments and numbers are matched only to be passed over.
_TOKEN = re.compile(
    r"""(?:u8|[uUL])?(?:R"(?P<fence>\w{0,16})\(.*?(?:\)(?P=fence)"|\Z)"""
    r"""|"(?:\\.|[^"\\])*"?|'(?:\\.\w{0,8}|[^'\\])')\w*"""
    r"|/\*.*?(?:\*/|\Z)|//[^\n]*|\.?\d(?:[\w.]|'(?=\w))*"
    r"|(?P<access>(?:\.|->|::)\s*(?:template\s+)?)?(?P<name>[^\W\d]\w*)(?=(?P<next>\s*(?:\(|::)|))",
    re.DOTALL,
)
_AFTER_A_TYPE = re.compile(r"(?:(\w+)(?:\s*[*&]+\s*|\s+)|(?<![\s-])>[\s*&]*)\Z")
_NO_TYPES = ("return", "else")
_ENDS_DECLARATION = re.compile(r"\s*(?:[,;(){\[]|:(?!:))")
_ASSIGNED = re.compile(r"\s*=(?!=)")
_BINDINGS = re.compile(r"\bauto[\s&]*\[([\w\s,]*)\]")
_NEARBY = 80


class Identifier(NamedTuple):
    text: str
    span: Span
    """Within the formula's text."""
    access: str
    """The `.`, `->` or `::` before it, if any."""
    owner: str
    """The name before that, with its own namespaces; empty after any other expression."""
    start: int
    """Of its first namespace, if it has any."""
    is_called: bool
    is_variable: bool


def identifiers(code: str) -> Iterator[Identifier]:
    path, path_start, path_end = "", 0, -1
    for found in _TOKEN.finditer(code):
        if not (name := found["name"]):
            continue
        access, after = (found["access"] or "")[:2].strip().removesuffix("t"), found["next"]
        span = Span(*found.span("name"))
        follows = access and path_end <= found.start() <= path_end + 1
        owner = path if follows and not code[path_end : found.start()].strip() else ""
        if access == "::":
            path = f"{owner[-_NEARBY:]}::{name}" if owner else name
            path_start = path_start if owner else found.start()
        else:
            path, path_start = "" if access else name, span.start
        path_end = span.end
        yield Identifier(name, span, access, owner, path_start, "(" in after, not access + after)


def locals_in(code: str, values: Container[str]) -> set[str]:
    """The parameters and variables of its lambdas. `values` are names that are no types."""
    if "{" not in code:
        return set()
    found = {name for names in _BINDINGS.findall(code) for name in re.findall(r"\w+", names)}
    for each in identifiers(code):
        start, end = each.span
        typed = _AFTER_A_TYPE.search(code[max(0, start - _NEARBY) : start])
        # In `level * slef`, the first name is a value, so the second is not being declared.
        is_typed = typed and not any(typed[1] in names for names in (_NO_TYPES, values, found))
        if (is_typed and _ENDS_DECLARATION.match(code, end)) or _ASSIGNED.match(code, end):
            found.add(each.text)
    return found
