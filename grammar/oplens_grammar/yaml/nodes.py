"""The YAML tree. Offsets are relative to the text that was parsed. Nothing here is mutated once
its parse has returned; the classes are not `frozen` only because that doubles their cost."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, split

Kind = Literal["string", "boolean", "null", "number", "date", "list", "mapping"]

_ODD_SEPARATOR = re.compile(r"(:|^-)([^\S\x00-\x7f])")

_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_BLOCK_HEADER = re.compile(r"[^\r\n]*")
_ESCAPE = re.compile(r"\\(?:x..|u....|U........|(?P<joins>[\r\n]\s*)|.)", re.DOTALL)


@dataclass(slots=True, eq=False)
class Scalar:
    start: int
    end: int
    kind: Kind
    value: str
    source: str | None
    """The text as written, where that differs from the value. Empty for an alias."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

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


@dataclass(slots=True, eq=False)
class Sequence:
    start: int
    end: int
    items: list[Node]
    flow: bool
    kind: Kind = "list"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(slots=True, eq=False)
class Pair:
    key: Node
    value: Node

    @property
    def span(self) -> Span:
        return Span(self.key.start, self.value.end)


@dataclass(slots=True, eq=False)
class Mapping:
    start: int
    end: int
    pairs: list[Pair]
    named: dict[str, Pair]
    """The pairs whose keys are strings; of repeated keys, the first."""
    flow: bool
    kind: Kind = "mapping"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


Node = Scalar | Sequence | Mapping


def string(node: Node | None) -> Scalar | None:
    """The node, if it is a string."""
    return node if isinstance(node, Scalar) and node.kind == "string" else None


def describe(node: Node) -> str:
    """What a value is, for a message: "a list", "empty"."""
    if isinstance(node, Scalar) and (odd := _ODD_SEPARATOR.search(node.value)):
        return f"a string, since the U+{ord(odd[2]):04X} after `{odd[1]}` is not an ordinary space"
    return "empty" if node.kind == "null" else f"a {node.kind}"


@lru_cache(maxsize=8)  # The words of one value are located one after another.
def _written_spans(source: str, value: str) -> tuple[array[int], array[int]]:
    """Where each character of the value starts and ends in quoted, folded or escaped source."""
    at = _match_end(_PROPERTIES, source, 0)
    style = source[at : at + 1]
    if style in ("|", ">"):
        at = _match_end(_BLOCK_HEADER, source, at)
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
            end = _match_end(_ESCAPE, source, at)
        elif character.isspace() and not source[at : at + 1].isspace():
            end = at
        else:
            end = min(len(source), at + (2 if style == "'" == character else 1))
        starts.append(at)
        ends.append(end)
        at = end
    return starts, ends


def _match_end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
