"""Finds the operator keys in text that need not be valid Python."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens_grammar.python.outline import code_of
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word

_TOKEN = re.compile(r"\w+|\S")
_NAME = re.compile(r"[\w.:]*")
_STRING_PREFIXES = ("r", "u", "R", "U")


def keys_in(text: str) -> Iterator[Word]:
    """Without their quotes. A key may be empty, or lack its closing quote."""
    table, before, depth = "", ("", ""), 0
    for found in _TOKEN.finditer(code_of(text)):
        token = found[0]
        if token in _STRING_PREFIXES:
            continue
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth = max(depth - 1, 0)
        elif token == '"':
            if table == "SpecDB":
                is_key = before in (("Spec", "("), ("op", "="))
            else:
                is_key = table == "SAMPLE_INPUT" and depth == 1 and before[1] != ":"
            is_triple = text.startswith(text[found.start()] * 3, found.start())
            start = found.start() + (3 if is_triple else 1)
            if is_key and (name := _NAME.match(text, start)):
                yield Word(name[0], Span(*name.span()))
        elif depth == 0 and (found.start() == 0 or text[found.start() - 1] in "\r\n\ufeff"):
            table = token
        before = before[1], token
