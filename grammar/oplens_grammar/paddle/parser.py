"""Parses the strings of an entry. What does not parse gives a problem."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from oplens_grammar.paddle.fields import Alias, Call, Kernel, Output, Parameter, Signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word, stripped
from oplens_grammar.yaml.nodes import Scalar

MAX_STRING_LENGTH = 20_000

_EXPECTED = {
    "parameter": "a type, a space and a name, as in `Tensor x` or `int axis = 0`",
    "output": "an output such as `Tensor(out)` or `Tensor[](out){x.size()}`",
    "alias": "a pair such as `(x -> out)`",
    "call": "a call such as `glow(x, 1)`",
    "forward": "`name (arguments) -> outputs`, with no brackets inside the arguments",
    "kernels": "kernel names, each perhaps with `{dense, sparse_coo -> sparse_coo}`",
}
_LOOSE_PARAMETER = re.compile(r"(\w+(?:\(\w+\))?(?:\[\])?) +([^=\s][^=]*)(?:=(\s*[^=\s][^=]*))?")
_LOOSE_OUTPUT = re.compile(
    r"\W*(Tensor(?:\[\])?)(?![\w\[\]])\s*(?:\( *(\w+)(@\w+)? *\))?\s*(\{[^}]+\})?.*",
    re.ASCII | re.DOTALL,
)
_COMMA_OR_BRACE = re.compile(r"[,{}]")
_COMMA_OR_BRACKET = re.compile(r"[,{}()\[\]]")


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("fields.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=list(_EXPECTED))


@lru_cache(maxsize=16384)
def _parse(text: str, rule: str) -> Any:
    try:
        return _words(_parser().parse(text, start=rule)) if len(text) <= MAX_STRING_LENGTH else None
    except UnexpectedInput:
        return None


def _words(tree: Tree[Token] | Token | None) -> Any:
    """The tree as lists, whose leaves are words or None."""
    if isinstance(tree, Tree):
        return list(map(_words, tree.children))
    return tree and Word(str(tree), Span(tree.start_pos or 0, tree.end_pos or 0))


class Field:
    """One string. Its methods add to `problems`, whose `kind` is the grammar's rule."""

    def __init__(self, scalar: Scalar, problems: list[Problem]) -> None:
        self._locate = scalar.locator()
        self._whole = stripped(Word(scalar.value, Span(0, len(scalar.value))))
        self._problems = problems

    def parameters(self, within: Word | None = None) -> tuple[list[Parameter], bool]:
        """Also says whether all were read. Likewise `outputs`."""
        text, span = within or self._whole
        opens, closes = text.startswith("("), text.endswith(")")
        if not (opens and closes):
            message = "the arguments go in `(…)`"
            self._problems.append(Problem("brackets", self._locate(span), message))
        inside = Word(text[opens : len(text) - closes], Span(span.start + opens, span.end - closes))
        pieces = list(_cut(inside, _COMMA_OR_BRACE))
        found = [
            Parameter(parts[0], parts[1], parts[2], self._locate(piece.span))
            for piece in pieces
            if (parts := self._parts(piece, "parameter") or self._loosely(piece, _LOOSE_PARAMETER))
        ]
        return found, opens and closes and len(found) == len(pieces)

    def outputs(self, within: Word | None = None) -> tuple[list[Output], bool]:
        pieces = list(_cut(within or self._whole, _COMMA_OR_BRACE))
        found = [
            Output(parts[0], parts[1], parts[2], parts[3], self._locate(piece.span))
            for piece in pieces
            if (parts := self._parts(piece, "output") or self._loosely(piece, _LOOSE_OUTPUT))
        ]
        return found, len(found) == len(pieces)

    def forward(self) -> Signature | None:
        parts = self._raw(self._whole, "forward")
        if parts is None:
            return None
        parameters, has_all = self.parameters(parts[1])
        outputs, has_rest = self.outputs(parts[2])
        return Signature(self._located(parts[0]), parameters, outputs, has_all and has_rest)

    def aliases(self) -> list[Alias]:
        pieces = (self._parts(each, "alias") for each in _cut(self._whole, _COMMA_OR_BRACE))
        return [Alias(*parts) for parts in pieces if parts]

    def call(self) -> Call | None:
        parts = self._raw(self._whole, "call")
        if parts is None:
            return None
        arguments = _cut(parts[1], _COMMA_OR_BRACKET) if parts[1] else ()
        return Call(self._located(parts[0]), list(map(self._located, arguments)))

    def kernels(self) -> list[Kernel]:
        return [Kernel(*each) for each in self._parts(self._whole, "kernels") or ()]

    def _raw(self, piece: Word, rule: str) -> Any:
        """With spans in the string's value."""
        parts = _parse(piece.text, rule)
        if parts is None:
            # An empty piece is shown by the comma or bracket before it.
            start = piece.span.start if piece.text else max(0, piece.span.start - 1)
            span = self._locate(Span(start, max(piece.span.end, start + 1)))
            self._problems.append(Problem(rule, span, f"expected {_EXPECTED[rule]}"))
        return _mapped(parts, lambda word: word._replace(span=word.span.shifted(piece.span.start)))

    def _parts(self, piece: Word, rule: str) -> Any:
        return _mapped(self._raw(piece, rule), self._located)

    def _loosely(self, piece: Word, pattern: re.Pattern[str]) -> list[Any] | None:
        """What the generators make of a piece that the grammar refuses, if they get through it."""
        found = pattern.fullmatch(piece.text) if len(piece.text) <= MAX_STRING_LENGTH else None
        if found is None:
            return None
        return [
            text and self._located(_piece(piece, *found.span(n)))
            for n, text in enumerate(found.groups(), 1)
        ]

    def _located(self, word: Word) -> Word:
        return Word(word.text, self._locate(word.span))


def _mapped(tree: Any, change: Callable[[Word], Word]) -> Any:
    if isinstance(tree, list):
        return [_mapped(each, change) for each in tree]
    return tree and change(tree)


def _cut(whole: Word, marks: re.Pattern[str]) -> Iterator[Word]:
    """At each comma that is outside the brackets that `marks` knows."""
    start = depth = 0
    for mark in marks.finditer(whole.text):
        if mark[0] != ",":
            depth = max(0, depth + (1 if mark[0] in "{([" else -1))
        elif depth == 0:
            yield _piece(whole, start, mark.start())
            start = mark.end()
    yield _piece(whole, start, len(whole.text))


def _piece(whole: Word, start: int, end: int) -> Word:
    return stripped(Word(whole.text[start:end], Span(start, end).shifted(whole.span.start)))
