"""Between offsets and LSP positions, in the encoding agreed with the client."""

from __future__ import annotations

from lsprotocol import types

from oplens_grammar.text import Buffer, Encoding, Position, Span


def to_range(buffer: Buffer, span: Span, encoding: Encoding) -> types.Range:
    return types.Range(
        types.Position(*buffer.position(span.start, encoding)),
        types.Position(*buffer.position(span.end, encoding)),
    )


def to_offset(buffer: Buffer, position: types.Position, encoding: Encoding) -> int:
    """Clamps to the end of the line, or of the text."""
    return buffer.offset(Position(position.line, position.character), encoding)


def to_span(buffer: Buffer, where: types.Range, encoding: Encoding) -> Span:
    return Span(*sorted(to_offset(buffer, end, encoding) for end in (where.start, where.end)))
