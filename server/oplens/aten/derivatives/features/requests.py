"""Answers each request about derivatives.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from oplens.aten.derivatives.features.completion import completions
from oplens.aten.derivatives.features.file import DerivativesFile
from oplens.aten.derivatives.features.parts import entry_at, part_at, parts_of
from oplens.aten.features.decoration import signature_tokens
from oplens.aten.features.elsewhere import references_from, renamable_from, rename_from
from oplens.aten.features.operator_page import operator_page
from oplens.engine.diagnostics import Edit
from oplens.engine.features import (
    Completion,
    Features,
    Fold,
    Hover,
    Location,
    Reference,
    Symbol,
    Token,
)
from oplens.engine.outline import blocks_in, extent, folds_of
from oplens_grammar.aten.derivative import DerivativeEntry, Formula
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span


class DerivativesFeatures(Features):
    def __init__(self, file: DerivativesFile) -> None:
        self._file = file
        self._analysis = file.analysis

    def completions(self, offset: int) -> Iterable[Completion]:
        return completions(self._file, offset)

    def hover(self, offset: int) -> Hover | None:
        if (found := entry_at(self._analysis, offset)) is None:
            return None
        entry, start = found
        if (name := _name_span(entry)) and name.touches(offset - start):
            native, operator = self._file.native, self._file.operator_of(entry)
            if native is None or operator is None:
                return None
            return Hover(name.shifted(start), operator_page(native, operator))
        part = part_at(entry, self._analysis.context, offset - start)
        return Hover(part.span.shifted(start), part.variable.page()) if part else None

    def definitions(self, offset: int) -> Iterable[Location]:
        if (found := entry_at(self._analysis, offset)) is None:
            return []
        entry, start = found
        native, operator = self._file.native, self._file.operator_of(entry)
        if (name := _name_span(entry)) and name.touches(offset - start):
            return [native.locate(operator.at_name)] if native and operator else []
        part = part_at(entry, self._analysis.context, offset - start)
        source = part.variable.source if part else None
        if source is None or entry.signature is None:
            return []
        if native and operator:
            # A generated operator has no text of its own.
            written = operator.source or operator
            if twin := _counterpart(source, entry.schema, written.schema):
                return [native.locate(written.in_signature(twin.name_span))]
        return [Location(self._file.path, entry.signature.locate(source.name_span).shifted(start))]

    def references(self, offset: int) -> Iterable[Reference]:
        return references_from(self._file.path, offset, self._file.workspace)

    def renamable(self, offset: int) -> Span | None:
        return renamable_from(self._file.path, offset, self._file.workspace)

    def rename(self, offset: int, new_name: str) -> Iterable[Edit]:
        return rename_from(self._file.path, offset, self._file.workspace, new_name)

    def symbols(self) -> Iterator[Symbol]:
        for entry, start in self._entries_in(Span(0, len(self._analysis.buffer.text))):
            if name := _name_span(entry):
                yield Symbol(
                    entry.name,
                    "operator",
                    extent(entry.block, entry.node).shifted(start),
                    name.shifted(start),
                    entry.schema.tail.strip(),
                    tuple(
                        _formula_symbol(formula, table.key if table.pair else "", start)
                        for table in entry.tables
                        for formula in table.formulas
                        if formula.names[0].text
                    ),
                )

    def folds(self) -> Iterable[Fold]:
        return folds_of(self._analysis.document)

    def tokens(self, span: Span) -> Iterator[Token]:
        for entry, start in self._entries_in(span):
            for token in sorted(self._tokens_of(entry)):
                yield token._replace(span=token.span.shifted(start))

    def _tokens_of(self, entry: DerivativeEntry) -> Iterator[Token]:
        signature = entry.signature
        # What an alias brings in has its text elsewhere.
        if signature is None or signature.source == "":
            return
        for token in signature_tokens(entry.schema):
            yield token._replace(span=signature.locate(token.span))
        for span, variable, in_formula in parts_of(entry, self._analysis.context):
            if in_formula:
                is_word = variable.source is None or variable.name.startswith("grads[")
                yield Token(span, "keyword" if is_word else "parameter")

    def _entries_in(self, span: Span) -> Iterator[tuple[DerivativeEntry, int]]:
        for block, start in blocks_in(self._analysis.document, span):
            yield from ((entry, start) for entry in self._analysis.entries[block])


def _name_span(entry: DerivativeEntry) -> Span | None:
    signature = entry.signature
    return signature.locate(entry.schema.name_span) if signature and entry.name else None


def _counterpart(source: Argument, ours: Schema, theirs: Schema) -> Argument | None:
    if source in ours.returns:
        return dict(zip(ours.returns, theirs.returns, strict=False)).get(source)
    return next((each for each in theirs.arguments if each.name == source.name), None)


def _formula_symbol(formula: Formula, table: str, start: int) -> Symbol:
    key = formula.pair.key.span.shifted(start)
    return Symbol(", ".join(name.text for name in formula.names), "argument", key, key, table)
