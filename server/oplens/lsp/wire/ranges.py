"""Between offsets and LSP positions, in the encoding agreed with the client."""

from __future__ import annotations

from bisect import bisect_right

from lsprotocol import types

from oplens_grammar.text import LINE_END, Buffer, Encoding, Position, Span, width


def to_range(buffer: Buffer, span: Span, encoding: Encoding) -> types.Range:
    start, end = buffer.range(span, encoding)
    return types.Range(types.Position(*start), types.Position(*end))


def to_offset(buffer: Buffer, position: types.Position, encoding: Encoding) -> int:
    """Clamps to the end of the line, or of the text."""
    return buffer.offset(Position(position.line, position.character), encoding)


def to_span(buffer: Buffer, where: types.Range, encoding: Encoding) -> Span:
    return Span(*sorted(to_offset(buffer, end, encoding) for end in (where.start, where.end)))


def position_in(argument: object) -> types.Position | None:
    """None unless a command's argument is a valid position."""
    match argument:
        case {"line": int(line), "character": int(character)} if all(
            0 <= number < 2**31 for number in (line, character)
        ):
            return types.Position(line, character)
    return None


class LineIndex:
    """For the thousands of positions in one answer, where indexing every line pays off."""

    def __init__(self, text: str, encoding: Encoding) -> None:
        self._text = text
        self._encoding = encoding
        self._starts = [0, *(found.end() for found in LINE_END.finditer(text))]
        self._last = 0, 0

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        start, (last, column) = self._starts[line], self._last
        # Measuring from the last position keeps a very long line linear.
        if start <= last <= offset:
            column += width(self._text[last:offset], self._encoding)
        elif last > offset and self.line(last) == line:
            column -= width(self._text[offset:last], self._encoding)
        else:
            column = width(self._text[start:offset], self._encoding)
        self._last = offset, column
        return line, column

    def range(self, span: Span) -> dict[str, dict[str, int]]:
        """As JSON."""
        (first, start), (last, end) = self.position(span.start), self.position(span.end)
        return {
            "start": {"line": first, "character": start},
            "end": {"line": last, "character": end},
        }
