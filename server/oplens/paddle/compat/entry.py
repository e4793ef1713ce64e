"""One entry of op_compat.yaml, read as leniently as its generators read it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.checks import Finding, Place
from oplens.paddle.compat.vocabulary import TENSOR_ATTRIBUTES
from oplens.paddle.file_sets import Era
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, split, stripped
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, string


class Fault(NamedTuple):
    is_refused: bool
    """If no generator stops at it, it is a warning."""
    finding: Finding


class Renamed(NamedTuple):
    """`name (old_name)`."""

    new: Word
    old: Word


class Entry:
    def __init__(self, block: Block, node: Node | None, era: Era | None) -> None:
        self.block, self.node, self.era = block, node, era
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

    def keyed(self) -> Iterator[tuple[str, str, Pair]]:
        """Each pair whose key is the format's and not the user's, after its table and key."""
        for key, pair in self.pairs.items():
            yield "", key, pair
        yield from (("extra", *each) for each in pairs_of(self.value("extra")).items())
        for table in TENSOR_ATTRIBUTES:
            for attribute in pairs_of(self.value(table)).values():
                yield from ((f"{table}.*", *each) for each in pairs_of(attribute.value).items())

    def at(self, part: Node | Word) -> Place:
        return Place(self.block, part.span)

    def at_value(self, pair: Pair) -> Place:
        return self.at(pair.value if pair.value.end > pair.value.start else pair.key)


def pairs_of(node: Node | None) -> dict[str, Pair]:
    """Of a repeated key, the later."""
    pairs = node.pairs if isinstance(node, Mapping) else ()
    return {key.value: pair for pair in pairs if (key := string(pair.key))}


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
