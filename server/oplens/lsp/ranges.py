"""Between offsets and LSP positions, in the encoding agreed with the client."""

from __future__ import annotations

import re
from bisect import bisect_right

from lsprotocol import types

from oplens_grammar.text import Buffer, Encoding, Position, Span

LINE_END = re.compile(r"\r\n?|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def to_range(buffer: Buffer, span: Span, encoding: Encoding) -> types.Range:
    start, end = buffer.range(span, encoding)
    return types.Range(types.Position(*start), types.Position(*end))


def to_offset(buffer: Buffer, position: types.Position, encoding: Encoding) -> int:
    """Clamps to the end of the line, or of the text."""
    return buffer.offset(Position(position.line, position.character), encoding)


def to_span(buffer: Buffer, where: types.Range, encoding: Encoding) -> Span:
    return Span(*sorted(to_offset(buffer, end, encoding) for end in (where.start, where.end)))


class LineIndex:
    """For the thousands of positions in one answer, where indexing every line pays off."""

    def __init__(self, text: str, encoding: Encoding) -> None:
        self._text = text
        self._codec, self._unit = _CODECS[encoding]
        self._starts = [0, *(found.end() for found in LINE_END.finditer(text))]
        self._last = 0, 0

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def width(self, text: str) -> int:
        if text.isascii():
            return len(text)
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        start, (last, column) = self._starts[line], self._last
        # Measuring from the last position keeps a very long line linear.
        if start <= last <= offset:
            column += self.width(self._text[last:offset])
        elif last > offset and self.line(last) == line:
            column -= self.width(self._text[offset:last])
        else:
            column = self.width(self._text[start:offset])
        self._last = offset, column
        return line, column

    def range(self, span: Span) -> dict[str, dict[str, int]]:
        """As JSON."""
        (first, start), (last, end) = self.position(span.start), self.position(span.end)
        return {
            "start": {"line": first, "character": start},
            "end": {"line": last, "character": end},
        }
