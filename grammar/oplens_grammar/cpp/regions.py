"""Stretches of C++ whose comments are blanked: branches of `#if`, macros, braces and arguments."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

from oplens_grammar.cpp.lexical import REST_OF_LINE, STRING
from oplens_grammar.text import Span

_CONDITIONAL = re.compile(rf"#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b({REST_OF_LINE})")
_IS_OFF = re.compile(r"\s*\(?\s*(?:0|false)\s*\)?\s*")
_IS_GUARD = re.compile(r"__has_include|TORCH\w*_(?:VERSION|MAJOR|MINOR)|\b_?\w*TORCH_\d")
_BRACE = re.compile(rf"{STRING}|[{{}}]")
_PUNCTUATION = re.compile(rf"{STRING}|[(){{}}\[\],;]|(?<=\w)<[\w\s:,*&]{{0,200}}>")
_BLANKS = " \t\r\n\\"
DEFINE = re.compile(rf"#[ \t]*define[ \t]+(\w+)(?:\(([^()]*)\))?({REST_OF_LINE})")


class Branches:
    """The stretches that `#if 0` switches off, and those that depend on PyTorch's release."""

    def __init__(self, code: str) -> None:
        self._starts, self._states = [0], [(False, False)]
        open_ifs: list[tuple[bool, bool]] = []
        for found in _CONDITIONAL.finditer(code):
            directive, condition = found.groups()
            was_guard = open_ifs.pop()[1] if directive[0] == "e" and open_ifs else False
            if directive != "endif":
                is_off = directive in ("if", "elif") and bool(_IS_OFF.fullmatch(condition))
                open_ifs.append((is_off, was_guard or bool(_IS_GUARD.search(condition[:400]))))
            inner = open_ifs[-64:]
            self._starts.append(found.end())
            self._states.append((any(off for off, _ in inner), any(guard for _, guard in inner)))

    def is_dead(self, offset: int) -> bool:
        return self._states[bisect_right(self._starts, offset) - 1][0]

    def guards(self, offset: int) -> bool:
        return self._states[bisect_right(self._starts, offset) - 1][1]


class Macro(NamedTuple):
    body: Span
    name: str
    parameters: list[str]


def macro_of(define: re.Match[str]) -> Macro:
    """Of a match of `DEFINE`."""
    return Macro(Span(*define.span(3)), define[1], re.findall(r"\w+", define[2] or ""))


def arguments_at(code: str, start: int, longest: int = 20_000) -> tuple[list[Span], int]:
    """Of the call whose bracket ends at `start`, and its end. A half-typed one ends at `;`.

    An argument may be empty, as a macro's can.
    """
    arguments, depth = [], 0
    limit = min(start + longest, len(code))
    for token in _PUNCTUATION.finditer(code, start, limit):
        mark = token[0]
        if mark in "([{":
            depth += 1
        elif depth:
            depth -= mark in ")]}"
        elif mark in ",;)]}":
            arguments.append(_stripped(code, start, token.start()))
            start = token.end()
            if mark != ",":
                return arguments, start
    return [*arguments, _stripped(code, start, limit)], limit


def _stripped(code: str, start: int, end: int) -> Span:
    written = code[start:end].lstrip(_BLANKS)
    start = end - len(written)
    return Span(start, start + len(written.rstrip(_BLANKS)))


def closing_brace(code: str, start: int, limit: int) -> int:
    depth = 1
    for token in _BRACE.finditer(code, start, limit):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return token.start()
    return limit
