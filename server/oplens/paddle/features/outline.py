"""The entries of a Paddle file as symbols, and its folds."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.features import Fold, Symbol
from oplens.engine.outline import blocks_in, extent, folds_of
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.operators import Operator
from oplens_grammar.text import Span


def symbols(file: PaddleFile) -> Iterator[Symbol]:
    return operators(file, Span(0, len(file.analysis.buffer.text)))


def operators(file: PaddleFile, span: Span) -> Iterator[Symbol]:
    for block, start in blocks_in(file.analysis.document, span):
        for op in file.analysis.entries[block]:
            whole = extent(block, op.node).shifted(start)
            # A list in flow style is one block.
            if op.written_name and op.name.strip() and (len(block.items) < 2 or whole.meets(span)):
                name = op.written_name.span.shifted(start)
                yield Symbol(op.name, "operator", whole, name, _detail(op), _kernels(op, start))


def folds(file: PaddleFile) -> Iterator[Fold]:
    return folds_of(file.analysis.document)


def _detail(op: Operator) -> str:
    parts = filter(None, (op.string("args"), op.string("output")))
    return " -> ".join(" ".join(each.value.split()) for each in parts)


def _kernels(op: Operator, start: int) -> tuple[Symbol, ...]:
    found = []
    for name, inputs, outputs in op.kernels:
        sides = (", ".join(each.text for each in side) for side in (inputs, outputs) if side)
        span = name.span.shifted(start)
        found.append(Symbol(name.text, "function", span, span, " -> ".join(sides)))
    return tuple(found)
