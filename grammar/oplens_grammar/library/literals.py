"""The value of string literals in C++ and Python, and where each of its characters is written."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from oplens_grammar.text import Span

HOLE = "\0"
"""Stands in a string for a part that is computed."""

_ESCAPE = re.compile(r"\\(?:\r\n|x[\da-fA-F]{2}|u[\da-fA-F]{4}|[0-7]{1,3}|[\s\S])|\r\n?")
_LINE_END = re.compile(r"\r\n?")
_ESCAPED = dict(zip("ntrfvab\\'\"", "\n\t\r\f\v\a\b\\'\"", strict=True))


class Literal(NamedTuple):
    text: str
    pieces: tuple[tuple[int, int, int], ...]
    """Each run or escape: its offset in `text`, and its start and end in the file."""

    @property
    def extent(self) -> Span:
        """From after the first quote to before the last."""
        return Span(self.pieces[0][1], self.pieces[-1][2])

    def in_file(self, span: Span) -> Span:
        """Where this part of `text` is written. It may run over quotes: see `is_unbroken`."""
        start = self._character(span.start).start
        return Span(start, self._character(span.end - 1).end if span.end > span.start else start)

    def is_unbroken(self, span: Span) -> bool:
        """Whether the file has exactly this part of `text` in one place, so a fix can edit it."""
        start, end = self.in_file(span)
        return end - start == span.end - span.start

    def offset_of(self, file_offset: int) -> int | None:
        """The offset in `text` of a cursor. None if it is outside the quotes."""
        for index, (at, start, end) in enumerate(self.pieces):
            if start <= file_offset <= end:
                return min(at + file_offset - start, self._end_of(index))
        return None

    def _end_of(self, index: int) -> int:
        return self.pieces[index + 1][0] if index + 1 < len(self.pieces) else len(self.text)

    def _character(self, offset: int) -> Span:
        if offset >= len(self.text):
            return Span(self.extent.end, self.extent.end)
        index = bisect_right(self.pieces, offset, key=itemgetter(0)) - 1
        at, start, end = self.pieces[index]
        if self._end_of(index) - at != end - start:
            return Span(start, end)
        return Span(start + offset - at, start + offset - at + 1)


Piece = tuple[str, int, int]
"""A value, and the start and end of what spells it."""


def joined(pieces: Iterable[Piece]) -> Literal:
    values, places, length = [], [], 0
    for value, start, end in pieces:
        values.append(value)
        places.append((length, start, end))
        length += len(value)
    return Literal("".join(values), tuple(places))


def pieces_in(text: str, start: int, end: int, is_raw: bool) -> Iterator[Piece]:
    """Of what stands between two quotes."""
    for escape in (_LINE_END if is_raw else _ESCAPE).finditer(text, start, end):
        yield text[start : escape.start()], start, escape.start()
        yield _value(escape[0]), *escape.span()
        start = escape.end()
    yield text[start:end], start, end


def _value(escape: str) -> str:
    if escape[0] == "\r":
        return "\n"
    if escape[1] in "\r\n":
        return ""
    if escape[1] in "01234567":
        return chr(int(escape[1:], 8))
    if len(escape) > 2:
        return chr(int(escape[2:], 16)).encode(errors="replace").decode()
    return _ESCAPED.get(escape[1], escape)
