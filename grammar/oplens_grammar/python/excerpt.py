"""Spares the reader the bodies of the functions that register nothing."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

from oplens_grammar.python.guards import may_test

_FUNCTION = re.compile(r"def (?!setUp|__init__)\w+\(")
_HEAD_END = re.compile(r"\)[^\n()]*:[ \t]*(?:#[^\n]*)?\r?\n")
_DEEPEST_INDENT = 8
# A short function may be a test of torch's release, which makes its callers guarded.
_LONGEST_TEST = 2000


def excerpt(text: str, wanted: Sequence[int]) -> str:
    """The text with the same offsets, but blanks for each body that holds none of these, sorted."""
    parts: list[str] = []
    kept_from = at = 0
    while function := _FUNCTION.search(text, at):
        start, at = function.span()
        line = text[max(start - _DEEPEST_INDENT - 1, 0) : start]
        indent = line[line.rfind("\n") + 1 :]
        if indent.strip() or len(indent) > _DEEPEST_INDENT:
            continue
        following = _next_statement(len(indent)).search(text, at)
        end = following.start() if following else len(text)
        if bisect_left(wanted, start) != bisect_left(wanted, end):
            continue
        head = _HEAD_END.search(text, at, end)
        body = text[head.end() : end] if head else ""
        is_test = len(body) < _LONGEST_TEST and "return " in body and may_test(body)
        # An odd count shows that the `def`, or the line taken for the end, is in a string.
        if body and not (is_test or body.count('"""') % 2 or body.count("'''") % 2):
            parts += text[kept_from : end - len(body)], " " * len(body)
            kept_from = end
        at = end
    return "".join([*parts, text[kept_from:]])


@cache
def _next_statement(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{indent}}}[@\w]")
