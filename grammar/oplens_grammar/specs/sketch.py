"""Finds the strings and operator keys in text that need not be valid Python."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens_grammar.text import Span
from oplens_grammar.tokens import Word

_STRING = "|".join(
    [rf"{q * 3}(?:[^\\{q}]|\\[\s\S]|{q}(?!{q * 2}))*(?:{q * 3})?" for q in "\"'"]
    + [rf"{q}(?:[^\\{q}\r\n]|\\(?:\r\n|[\s\S]))*{q}?" for q in "\"'"]
)
_COMMENT = r"#[^\r\n]*"
_STRINGS = re.compile(rf"{_COMMENT}|({_STRING})")
_TOKENS = re.compile(rf"{_COMMENT}|({_STRING}|\w+|\S)")
_NAME = re.compile(r"[\w.:]*")
_STRING_PREFIXES = ("r", "u", "R", "U")


def strings_in(text: str) -> list[Span]:
    return [Span(*found.span()) for found in _STRINGS.finditer(text) if found[1]]


def keys_in(text: str) -> Iterator[Word]:
    """Without their quotes. A key may be empty, or lack its closing quote."""
    table, before, depth = "", ("", ""), 0
    for found in _TOKENS.finditer(text):
        token = found[1]
        if not token or token in _STRING_PREFIXES:
            continue
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth = max(depth - 1, 0)
        elif token[0] in "\"'":
            if table == "SpecDB":
                is_key = before in (("Spec", "("), ("op", "="))
            else:
                is_key = table == "SAMPLE_INPUT" and depth == 1 and before[1] != ":"
            start = found.start() + (3 if token.startswith(token[0] * 3) else 1)
            if is_key and (name := _NAME.match(text, start)):
                yield Word(name[0], Span(*name.span()))
        elif depth == 0 and (found.start() == 0 or text[found.start() - 1] in "\r\n\ufeff"):
            table = token
        before = before[1], token
