"""The YAML tree. Offsets are relative to the text that was parsed. Nothing here is mutated once
its parse has returned; the classes are not `frozen` only because that doubles their cost."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

from oplens_grammar.text import Span, match_end
from oplens_grammar.tokens import Word, split, stripped

Kind = Literal["string", "boolean", "null", "number", "date", "list", "mapping"]

_ODD_SEPARATOR = re.compile(r"(:|^-)([^\S\x00-\x7f])")

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_BLOCK_HEADER = re.compile(r"[^\r\n]*")
_ESCAPE = re.compile(r"\\(?:x..|u....|U........|(?P<joins>[\r\n]\s*)|.)", re.DOTALL)


@dataclass(slots=True, eq=False)
class _Located:
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(slots=True, eq=False)
class Scalar(_Located):
    kind: Kind
    value: str
    source: str | None
    """The text as written, where that differs from the value. Empty for an alias."""

    @property
    def word(self) -> Word:
        """The value, located inside any quotes."""
        return Word(self.value, self.locate(Span(0, len(self.value))))

    @property
    def is_true(self) -> bool:
        return self.kind == "boolean" and self.value.lower() in ("true", "yes", "on")

    def locate(self, span: Span) -> Span:
        """Where a part of the value was written."""
        if self.source is None:
            return Span(self.start + span.start, self.start + span.end)
        return self.locator()(span)

    def locator(self) -> Callable[[Span], Span]:
        """`locate`, for many parts of one value."""
        if self.source is None:
            return self.locate
        if not self.source or not self.value:
            return lambda _: self.span
        return partial(self._locate_among, *_written_spans(self.source, self.value))

    def _locate_among(self, starts: array[int], ends: array[int], span: Span) -> Span:
        if span.start >= len(starts):
            return Span(ends[-1], ends[-1]).shifted(self.start)
        start = starts[span.start]
        end = ends[min(span.end, len(ends)) - 1] if span.end > span.start else start
        return Span(start, end).shifted(self.start)

    def words(self, separator: str) -> list[Word]:
        if self.source is None:
            return list(split(self.value, separator, self.start))
        return [Word(text, self.locate(span)) for text, span in split(self.value, separator)]

    def names(self, separators: str = ",") -> list[Word]:
        """Of `x, y`, or with the separators `,>`, also of `dtype > x`."""
        listed, locate = self.value, self.locator()
        for other in separators[1:]:
            listed = listed.replace(other, separators[0])
        if self.source is None:
            return list(map(stripped, split(listed, separators[0], self.start)))
        return [Word(text, locate(at)) for text, at in map(stripped, split(listed, separators[0]))]


@dataclass(slots=True, eq=False)
class Sequence(_Located):
    items: list[Node]
    flow: bool
    kind: Kind = "list"


@dataclass(slots=True, eq=False)
class Pair:
    key: Node
    value: Node

    @property
    def span(self) -> Span:
        return Span(self.key.start, self.value.end)

    @property
    def value_or_key(self) -> Node:
        """Where to report a fault of the value: at the key, if the value is left out."""
        return self.value if self.value.end > self.value.start else self.key


@dataclass(slots=True, eq=False)
class Mapping(_Located):
    pairs: list[Pair]
    named: dict[str, Pair]
    """The pairs whose keys are strings; of repeated keys, the first."""
    flow: bool
    kind: Kind = "mapping"


Node = Scalar | Sequence | Mapping


def string(node: Node | None) -> Scalar | None:
    """The node, if it is a string."""
    return node if isinstance(node, Scalar) and node.kind == "string" else None


def walk(part: Node | Pair) -> Iterator[Node]:
    """Each node in it, keys too, in the order of the text."""
    if isinstance(part, Pair):
        yield from walk(part.key)
        yield from walk(part.value)
        return
    yield part
    if not isinstance(part, Scalar):
        for child in part.pairs if isinstance(part, Mapping) else part.items:
            yield from walk(child)


def describe(node: Node) -> str:
    """What a value is, for a message: "a list", "empty"."""
    if isinstance(node, Scalar) and (odd := _ODD_SEPARATOR.search(node.value)):
        return f"a string, since the U+{ord(odd[2]):04X} after `{odd[1]}` is not an ordinary space"
    return "empty" if node.kind == "null" else f"a {node.kind}"


@lru_cache(maxsize=8)  # The words of one value are located one after another.
def _written_spans(source: str, value: str) -> tuple[array[int], array[int]]:
    """Where each character of the value starts and ends in quoted, folded or escaped source."""
    at = match_end(_PROPERTIES, source, 0)
    style = source[at : at + 1]
    if style in ("|", ">"):
        at = match_end(_BLOCK_HEADER, source, at)
    elif style in ("'", '"'):
        at += 1
    starts, ends = array("i"), array("i")
    for character in value:
        while at < len(source):
            escape = _ESCAPE.match(source, at) if style == '"' else None
            if escape and escape["joins"]:
                at = escape.end()
            elif source[at].isspace() and not character.isspace():
                at += 1
            else:
                break
        if style == '"' and source.startswith("\\", at):
            end = match_end(_ESCAPE, source, at)
        elif character.isspace() and not source[at : at + 1].isspace():
            end = at
        else:
            end = min(len(source), at + (2 if style == "'" == character else 1))
        starts.append(at)
        ends.append(end)
        at = end
    return starts, ends
