"""The lines and columns of a document's findings, kept up through edits."""

from __future__ import annotations

from collections.abc import Iterable

from oplens_grammar.text import Buffer, Encoding, Span

Range = tuple[int, int, int, int]
"""The line and column of the start, then of the end."""


class CarriedRanges:
    """An edit leaves most findings where they were, or moves them by whole lines."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._buffer = Buffer("")
        self._known: dict[tuple[int, int], Range] = {}

    def locate(self, buffer: Buffer, spans: Iterable[Span]) -> list[Range]:
        carried = self._known if buffer is self._buffer else self._carried_to(buffer)
        self._buffer, self._known = buffer, {}
        ranges = []
        for span in spans:
            where = carried.get(span)
            if where is None:
                start, end = buffer.range(span, self._encoding)
                where = (*start, *end)
            self._known[span] = where
            ranges.append(where)
        return ranges

    def _carried_to(self, buffer: Buffer) -> dict[tuple[int, int], Range]:
        earlier = self._buffer
        prefix, suffix = buffer.unchanged_since(earlier)
        if not self._known or not (prefix or suffix):
            return {}
        # One character further, because an edit can join or part a CR and an LF.
        past = len(earlier.text) - suffix + 1
        moved = len(buffer.text) - len(earlier.text)
        edited_line = earlier.position(past).line
        added = buffer.position(past + moved).line - edited_line
        carried = {}
        for (start, end), where in self._known.items():
            if end < prefix:
                carried[start, end] = where
            elif where[0] > edited_line:
                first, left, last, right = where
                carried[start + moved, end + moved] = first + added, left, last + added, right
        return carried
