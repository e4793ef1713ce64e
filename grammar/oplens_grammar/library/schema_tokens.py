"""Cuts a run-time schema into the tokens that PyTorch's own lexer would see."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from oplens_grammar.text import Span
from oplens_grammar.tokens import Word

# The lexer is TorchScript's, so its keywords cannot be names. `from` and `lambda` are not here.
RESERVED = frozenset({
    "and", "as", "assert", "break", "class", "continue", "def", "del", "elif", "Ellipsis", "else",
    "False", "for", "global", "if", "import", "in", "is", "None", "NoneType", "not", "or", "pass",
    "raise", "return", "True", "while", "with",
})  # fmt: skip

_TOKEN = re.compile(
    r"""
    (?: [\ \t\r\n\f\v] | \\\n | \#(?!\ type:)[^\n]* )+
    | ( 0[xX][0-9a-fA-F]+ j? | (?: [0-9]+\.?[0-9]* | \.[0-9]+ ) (?: [eE][-+]?[0-9]+ )? j?
      | \w+
      | \"\"\" (?: \\. | [^\\] )*? \"\"\" | ''' (?: \\. | [^\\] )*? '''
      | " (?: \\. | [^"\\\n] )* " | ' (?: \\. | [^'\\\n] )* '
      | -> | \.\.\. | \\? . )
    """,
    re.VERBOSE | re.DOTALL,
)

Tokens = Sequence[Word]


def tokenize(text: str) -> list[Word]:
    return [Word(each[1], Span(*each.span())) for each in _TOKEN.finditer(text) if each[1]]


def is_number(text: str) -> bool:
    return text.removeprefix(".")[:1] in tuple("0123456789")


def is_string(text: str) -> bool:
    return len(text) > 1 and text[0] in "'\""


def span_of(tokens: Tokens) -> Span:
    return Span(tokens[0].span.start, tokens[-1].span.end)


def with_depths(tokens: Tokens) -> Iterator[tuple[int, Word, int]]:
    """Each token with its index, and the number of brackets that are open outside it."""
    depth = 0
    for index, token in enumerate(tokens):
        if token.text in (")", "]"):
            depth = max(0, depth - 1)
        yield index, token, depth
        if token.text in ("(", "["):
            depth += 1


def between_commas(tokens: Tokens) -> Iterator[tuple[Tokens, Word | None]]:
    """Each run of tokens, with the comma that ends it. Commas in brackets do not count."""
    start = 0
    for index, token, depth in with_depths(tokens):
        if token.text == "," and not depth:
            yield tokens[start:index], token
            start = index + 1
    yield tokens[start:], None
