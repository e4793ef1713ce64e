"""Python's own syntax trees, and where their nodes are written."""

from __future__ import annotations

import ast
import warnings
from bisect import bisect_left
from itertools import accumulate

from oplens_grammar.text import BOM, LINE_END, Span

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse(text: str) -> list[ast.stmt]:
    """The statements, with no warning about them. It may raise one of `UNPARSABLE`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text.removeprefix(BOM)).body


class Positions:
    """Turns the lines and byte columns of a parsed text into offsets, counted from `origin`."""

    def __init__(self, text: str, origin: int = 0) -> None:
        self.text, self._origin = text, origin
        ends = (found.end() for found in LINE_END.finditer(text))
        self.starts = [int(text.startswith(BOM)), *ends, len(text)]
        self._bytes_before: dict[int, list[int] | None] = {}

    def span(self, node: ast.expr | ast.arg) -> Span:
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Span(self._offset(node.lineno, node.col_offset), end)

    def _offset(self, line: int, byte: int) -> int:
        start = self.starts[line - 1]
        if line not in self._bytes_before:
            content = self.text[start : self.starts[line]]
            sizes = accumulate(map(len, map(str.encode, content)), initial=0)
            self._bytes_before[line] = None if content.isascii() else list(sizes)
        before = self._bytes_before[line]
        return self._origin + start + (bisect_left(before, byte) if before else byte)
