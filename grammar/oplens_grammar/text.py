"""Spans, and an immutable text buffer that converts offsets to lines and columns."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, islice
from typing import Any, Literal, NamedTuple, TypeVar

BOM = "\ufeff"
Encoding = Literal["utf-8", "utf-16", "utf-32"]

LINE_END = re.compile(r"\r\n?|\n")
_LONE_CR = re.compile(r"\r(?!\n)")
_CHECKPOINT_GAP = 4096
_CHUNK = 32_768
_MOST_ANCESTORS = 8


class Span(NamedTuple):
    """Character offsets, with an exclusive end."""

    start: int
    end: int

    def shifted(self, by: int) -> Span:
        return Span(self.start + by, self.end + by)

    def meets(self, other: Span) -> bool:
        """Overlaps it, or lies right beside it."""
        return self.start <= other.end and other.start <= self.end

    def touches(self, offset: int) -> bool:
        return self.start <= offset <= self.end


_Placed = TypeVar("_Placed", bound="tuple[Any, ...]")


class Position(NamedTuple):
    """Counted from zero."""

    line: int
    column: int


class Buffer:
    """Text whose lines end in LF, CRLF or CR, as both LSP and editors count them.

    It remembers one line start in every few thousand characters, and only as far as it has been
    asked, so that an edit never has to index every line again.
    """

    __slots__ = ("_ancestors", "_chunks", "_lines", "_name", "_offsets", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._offsets = [0]
        self._lines = [0]
        self._chunks: list[str] = []
        self._name = object()
        self._ancestors: list[tuple[object, int, int]] = []

    def replace(self, span: Span, new: str) -> Buffer:
        chunks = self._spliced(span, new)
        edited = Buffer("".join(chunks))
        edited._chunks = chunks
        prefix, suffix = span.start, len(self.text) - span.end
        edited._ancestors = [(self._name, prefix, suffix)] + [
            (name, min(prefix, start), min(suffix, end))
            for name, start, end in self._ancestors[:_MOST_ANCESTORS]
        ]
        before = max(1, bisect_right(self._offsets, span.start - 1))
        edited._offsets, edited._lines = self._offsets[:before], self._lines[:before]
        after = bisect_right(self._offsets, span.end + 1)
        if after < len(self._offsets):
            moved = len(edited.text) - len(self.text)
            line = edited._lines[-1] + edited._count_line_ends(
                edited._offsets[-1], self._offsets[after] + moved
            )
            if self._offsets[after] + moved - edited._offsets[-1] < 8 * _CHECKPOINT_GAP:
                added = line - self._lines[after]
                edited._offsets += [offset + moved for offset in self._offsets[after:]]
                edited._lines += [number + added for number in self._lines[after:]]
        return edited

    def unchanged_since(self, earlier: Buffer) -> tuple[int, int]:
        """The lengths of a prefix and a suffix that no edit since `earlier` has touched."""
        return next(((a, b) for name, a, b in self._ancestors if name is earlier._name), (0, 0))

    def position(self, offset: int, encoding: Encoding = "utf-32") -> Position:
        offset = min(offset, len(self.text))
        while self._offsets[-1] + _CHECKPOINT_GAP < offset and self._add_checkpoint():
            pass
        index = bisect_right(self._offsets, offset) - 1
        start, end = self.line_at(offset)
        line = self._lines[index] + self._count_line_ends(self._offsets[index], start)
        return Position(line, width(self.text[start : min(offset, end)], encoding))

    def line_number(self, offset: int) -> int:
        """Counted from 1, as messages give it."""
        return self.position(offset).line + 1

    def range(self, span: Span, encoding: Encoding = "utf-32") -> tuple[Position, Position]:
        start, inside = self.position(span.start, encoding), self.text[span.start : span.end]
        if inside.isprintable():
            return start, Position(start.line, start.column + width(inside, encoding))
        return start, self.position(span.end, encoding)

    def offset(self, position: Position, encoding: Encoding = "utf-32") -> int:
        """Clamps to the end of the line, or of the text."""
        start, end = self.line(position.line)
        content = self.text[start:end]
        if encoding == "utf-32" or content.isascii():
            return start + min(position.column, len(content))
        remaining = position.column
        for index, character in enumerate(content):
            remaining -= width(character, encoding)
            if remaining < 0:
                return start + index
        return end

    def line(self, number: int) -> Span:
        """A line without its line end; empty at the end of the text if there is no such line."""
        while self._lines[-1] < number and self._add_checkpoint():
            pass
        index = bisect_right(self._lines, number) - 1
        start, skip = self._offsets[index], number - self._lines[index]
        if skip:
            found = next(islice(LINE_END.finditer(self.text, start), skip - 1, None), None)
            start = found.end() if found else len(self.text)
        return Span(start, _line_end(self.text, start))

    def line_at(self, offset: int) -> Span:
        return line_at(self.text, offset)

    def _spliced(self, span: Span, new: str) -> list[str]:
        """The edited text in chunks. Slicing a large text at each edit would copy it twice."""
        chunks = self._chunks or _chunked(self.text)
        starts = list(accumulate(map(len, chunks), initial=0))
        first = bisect_right(starts, span.start, hi=len(chunks)) - 1
        last = bisect_left(starts, span.end, first + 1, len(chunks))
        middle = self.text[starts[first] : span.start] + new + self.text[span.end : starts[last]]
        return chunks[:first] + _chunked(middle) + chunks[last:]

    def _count_line_ends(self, start: int, end: int) -> int:
        count = self.text.count
        ends = count("\n", start, end)
        if returns := count("\r", start, end):
            ends += returns - count("\r\n", start, end)
        return ends

    def _add_checkpoint(self) -> bool:
        found = LINE_END.search(self.text, self._offsets[-1] + _CHECKPOINT_GAP)
        if found:
            ends = self._count_line_ends(self._offsets[-1], found.end())
            self._lines.append(self._lines[-1] + ends)
            self._offsets.append(found.end())
        return found is not None


def meets_any(spans: Iterable[Span]) -> Callable[[Span], bool]:
    """A test of whether a span meets one of these, which does not try each in turn."""
    ordered = sorted(spans)
    starts = [each.start for each in ordered]
    reach = list(accumulate((each.end for each in ordered), max, initial=-1))
    return lambda span: reach[bisect_right(starts, span.end)] >= span.start


def item_at(items: Sequence[_Placed], offset: int) -> _Placed | None:
    """Of sorted tuples that each begin with a span, the last to start, if it holds the offset."""
    at = bisect_right(items, offset, key=lambda item: item[0].start)
    return items[at - 1] if at and offset < items[at - 1][0].end else None


def line_at(text: str, offset: int) -> Span:
    """The line that holds `offset`, without its line end."""
    if offset > 0 and text.startswith("\r\n", offset - 1):
        offset -= 1
    start = text.rfind("\n", 0, offset) + 1
    return Span(text.rfind("\r", start, offset) + 1 or start, _line_end(text, offset))


def match_end(pattern: re.Pattern[str], text: str, at: int = 0) -> int:
    """Where a match at `at` ends; `at` itself if there is none."""
    found = pattern.match(text, at)
    return found.end() if found else at


def common_ends(
    old: Sequence[object], new: Sequence[object], at_least: tuple[int, int] = (0, 0)
) -> tuple[int, int]:
    """The lengths of the longest shared prefix, and of the shared suffix of what remains."""
    limit = min(len(old), len(new))
    prefix = at_least[0]
    # Comparing slices keeps the loop over items in C.
    for step in (32768, 1024, 32, 1):
        while prefix + step <= limit and old[prefix : prefix + step] == new[prefix : prefix + step]:
            prefix += step
    suffix = min(at_least[1], limit - prefix)
    for step in (32768, 1024, 32, 1):
        while suffix + step <= limit - prefix and (
            old[-suffix - step : len(old) - suffix] == new[-suffix - step : len(new) - suffix]
        ):
            suffix += step
    return prefix, suffix


def _chunked(text: str) -> list[str]:
    if len(text) < 2 * _CHUNK:
        return [text]
    return [text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK)]


def _line_end(text: str, offset: int) -> int:
    found = LINE_END.search(text, offset)
    return found.start() if found else len(text)


def width(text: str, encoding: Encoding) -> int:
    """In the code units of the encoding."""
    if encoding == "utf-32" or text.isascii():
        return len(text)
    if encoding == "utf-8":
        return len(text.encode("utf-8", "surrogatepass"))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def without_lone_cr(text: str) -> str:
    """Each line then ends in LF or CRLF, and every offset stays."""
    return _LONE_CR.sub("\n", text) if "\r" in text else text
