"""The shape of any list of entries: where each lies, and what can be folded."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from typing import Any

from oplens.engine.dialect.list_analysis import Entry, ListAnalysis
from oplens.engine.ide.features import Fold
from oplens.engine.workspace.analysis import Analysis
from oplens_grammar.text import LINE_END, Span
from oplens_grammar.yaml.document import Block, ListDocument
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar

_COMMENT_LINES = re.compile(r"(?<![^\r\n\ufeff])[ \t]*(#[^\r\n]*(?:(?:\r\n?|\n)[ \t]*#[^\r\n]*)+)")


def entries_in(analysis: ListAnalysis[Entry, Any], span: Span) -> Iterator[tuple[Entry, int]]:
    """The entries that meet the span, each with the start of its block.

    An entry that is alone in its block includes the comments and blank lines that follow it.
    """
    for block, start in blocks_in(analysis.document, span):
        entries = analysis.entries[block]
        if len(entries) == 1:
            yield entries[0], start
            continue
        # A list in flow style is one block.
        for entry, node in zip(entries, block.items, strict=True):
            if node.span.shifted(start).meets(span):
                yield entry, start


def entry_at(analysis: ListAnalysis[Entry, Any], offset: int) -> Entry | None:
    return next((entry for entry, _ in entries_in(analysis, Span(offset, offset))), None)


def sections(analysis: Analysis) -> Iterator[tuple[Hashable, int, int]]:
    """Runs of whole lines that cover the file, as a key, a start and an end.

    A section that a later analysis gives the same key has the same text and entries.
    """
    if isinstance(analysis, ListAnalysis):
        starts = analysis.document.starts
        return zip(analysis.document.blocks, starts, starts[1:], strict=False)
    return iter([(analysis, 0, len(analysis.buffer.text))])


def blocks_in(document: ListDocument, span: Span) -> Iterator[tuple[Block, int]]:
    """The blocks that share text with the span, each with its start."""
    first = max(0, min(bisect_right(document.starts, span.start), len(document.blocks)) - 1)
    last = max(first + 1, bisect_left(document.starts, span.end))
    return zip(document.blocks[first:last], document.starts[first:last], strict=False)


def extent(block: Block, node: Node | None) -> Span:
    """An entry from its dash to its last value, without the comments that follow."""
    text = block.text
    start = len(text) - len(text.lstrip(" "))
    if node is None:
        return Span(start, len(text.rstrip()))
    is_alone = len(block.items) == 1 and text.startswith("-", start)
    return Span(start if is_alone else node.start, _end_of(node, text))


def folds_of(document: ListDocument) -> Iterator[Fold]:
    """Entries, values and comments of more than one line."""
    for block, start in zip(document.blocks, document.starts, strict=False):
        text = block.text
        for node in block.items:
            whole = extent(block, node)
            if not LINE_END.search(text, *whole):
                continue
            yield Fold(whole.shifted(start))
            # A fold on the first pair would start on the entry's own line.
            for pair in node.pairs[1:] if isinstance(node, Mapping) else ():
                end = _end_of(pair.value, text)
                if LINE_END.search(text, pair.key.start, end):
                    yield Fold(Span(start + pair.key.start, start + end))
        if "#" in text:
            for found in _COMMENT_LINES.finditer(text):
                yield Fold(Span(*found.span(1)).shifted(start), is_comment=True)


def _end_of(node: Node, text: str) -> int:
    while not isinstance(node, Scalar) and not node.flow:
        inner = (
            [pair.value for pair in node.pairs[-1:]] if isinstance(node, Mapping) else node.items
        )
        if not inner or inner[-1].end <= node.start:
            break
        node = inner[-1]
    end = min(node.end, len(text))
    while end > 0 and text[end - 1].isspace():
        end -= 1
    return end
