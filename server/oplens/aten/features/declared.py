"""The operators that a stretch of the file declares."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.aten.analysis import NativeAnalysis
from oplens.engine.features import Symbol
from oplens.engine.outline import blocks_in, extent
from oplens_grammar.text import Span


def operators(analysis: NativeAnalysis, span: Span) -> Iterator[Symbol]:
    for block, start in blocks_in(analysis.document, span):
        for operator in analysis.entries[block]:
            func, schema = operator.entry.func, operator.schema
            whole = extent(block, operator.entry.node).shifted(start)
            if func and operator.name and whole.meets(span):
                name = schema.text[: schema.name_start].lstrip() + operator.name
                name_span = func.locate(schema.name_span).shifted(start)
                yield Symbol(name, "operator", whole, name_span, schema.tail.strip())
