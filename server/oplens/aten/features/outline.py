"""The operators of a native_functions.yaml as symbols, and its folds."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.aten.features.file import NativeFile
from oplens.aten.operators import Operator
from oplens.engine.features import Fold, Symbol
from oplens.engine.outline import extent, folds_of


def symbols(file: NativeFile) -> Iterator[Symbol]:
    document = file.analysis.document
    for block, start in zip(document.blocks, document.starts, strict=False):
        for operator in file.analysis.entries[block]:
            entry, schema = operator.entry, operator.schema
            if entry.func and operator.name:
                yield Symbol(
                    f"{schema.namespace}::{operator.name}"
                    if "::" in schema.text[: schema.name_start]
                    else operator.name,
                    "operator",
                    extent(block, entry.node).shifted(start),
                    entry.func.locate(schema.name_span).shifted(start),
                    schema.tail.strip(),
                    tuple(_children(operator, start)),
                )


def folds(file: NativeFile) -> Iterator[Fold]:
    return folds_of(file.analysis.document)


def _children(operator: Operator, start: int) -> Iterator[Symbol]:
    for keys, kernel, _ in operator.entry.dispatch:
        if kernel:
            span = kernel.word.span.shifted(start)
            yield Symbol(kernel.value, "function", span, span, ", ".join([k.text for k in keys]))
    for name, written in operator.autogen:
        span = written.shifted(start)
        yield Symbol(name, "operator", span, span, "autogen")
