"""One entry of op_compat.yaml, read as leniently as its generators read it."""

from __future__ import annotations

from typing import NamedTuple

from oplens.engine.lint.findings import Finding, Place
from oplens.paddle.file_sets import Era
from oplens.paddle.operators import By
from oplens_grammar.paddle.entry import pairs_of
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, split, stripped
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, string


class Renamed(NamedTuple):
    """`name (old_name)`."""

    new: Word
    old: Word


class Entry:
    def __init__(self, block: Block, node: Node | None, era: Era | None) -> None:
        self.block, self.node = block, node
        self.is_recent = era is not Era.OF_2022
        self.pairs = pairs_of(node)
        self.is_readable = bool(self.pairs) and not block.parsed.salvaged
        name, gradients = string(self.value("op")), string(self.value("backward"))
        self.op = _renamed(name, Word(name.value, Span(0, len(name.value)))) if name else None
        self.name = self.op.new.text.removesuffix("_") if self.op else ""
        self.gradients = (
            [_renamed(gradients, each) for each in split(gradients.value, ",")] if gradients else []
        )

    def value(self, path: str) -> Node | None:
        node = self.node
        for key in path.split("."):
            node = pair.value if (pair := pairs_of(node).get(key)) else None
        return node

    def words(self, path: str) -> list[Word]:
        """The strings that a loop over the value meets: a list's items or a mapping's keys."""
        return [each.word for each in map(string, members_of(self.value(path))) if each]

    def at(self, part: Node | Word) -> Place:
        return Place(self.block, part.span)

    def at_value(self, pair: Pair) -> Place:
        return self.at(pair.value_or_key)


def members_of(node: Node | None) -> list[Node]:
    if isinstance(node, Mapping):
        return [pair.key for pair in node.pairs]
    return node.items if isinstance(node, Sequence) else []


def is_iterable(node: Node) -> bool:
    return node.kind in ("string", "list", "mapping")


def _renamed(scalar: Scalar, written: Word) -> Renamed:
    new, *rest = split(written.text, "(", written.span.start)
    old = next(split(rest[0].text, ")", rest[0].span.start)) if rest else new
    return Renamed(*(Word(text, scalar.locate(span)) for text, span in map(stripped, (new, old))))


def refused_if(is_refused: bool, finding: Finding) -> Finding:
    """A fault at which no generator stops is only a warning."""
    return finding if is_refused else finding.refused_by(By.NOBODY)
