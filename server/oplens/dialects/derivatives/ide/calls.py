"""The helper or the operators behind a call in a formula."""

from __future__ import annotations

from typing import NamedTuple

from oplens.dialects.derivatives.names.headers import Headers
from oplens.dialects.derivatives.names.identifiers import identifiers
from oplens.dialects.derivatives.names.operators import operators_called
from oplens.engine.ide.pages import Code, Page
from oplens.engine.lint.diagnostics import Location
from oplens.pytorch.ide.file import NativeFile
from oplens_grammar.aten.derivative import DerivativeEntry
from oplens_grammar.text import Span


class Callee(NamedTuple):
    span: Span
    """Of its name in the call, within the entry's block."""
    page: Page
    definitions: list[Location]


def callee_at(
    entry: DerivativeEntry, offset: int, headers: Headers | None, native: NativeFile | None
) -> Callee | None:
    """The offset is within the entry's block."""
    formulas = (each for table in entry.tables for each in table.formulas)
    formula = next((f for f in formulas if f.value and f.value.span.touches(offset)), None)
    if formula is None:
        return None
    for each in identifiers(formula.text):
        if not each.is_called or not (span := formula.locate(each.span)).touches(offset):
            continue
        is_bare_or_in_details = not each.access or each.owner.endswith("details")
        if headers and is_bare_or_in_details and each.text in headers.helpers:
            places = [helper.location for helper in headers.helpers[each.text]]
            return Callee(span, headers.page(each.text), places)
        if native and (each.access != "::" or each.owner == "at"):
            variant = "method" if each.access in (".", "->") else "function"
            named = operators_called(native.analysis, each.text)
            if called := [op for op in named if variant in op.variants]:
                page = (Code("text", "\n".join(op.schema.text for op in called)),)
                return Callee(span, page, [native.locate(op.at_name) for op in called])
    return None
