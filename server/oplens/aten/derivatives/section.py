"""What derivatives.yaml holds for an operator: its formulas, and where they stand."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.derivatives.dialect import derivatives_of
from oplens.aten.derivatives.rules.native import FOREACH, Foreach, lenders_of
from oplens.aten.features.file import NativeFile
from oplens.aten.operators import Operator
from oplens.engine.features import Location
from oplens.engine.pages import Code, Heading, Page, Prose
from oplens_grammar.aten.derivative import OUTPUTS, DerivativeEntry
from oplens_grammar.tokens import quoted


class Derivative(NamedTuple):
    path: Path
    analysis: DerivativesAnalysis
    entry: DerivativeEntry | None
    """The one that serves the operator."""
    is_stale: bool = False
    """It has the operator's name, but not its signature."""

    def locate(self, entry: DerivativeEntry) -> Location:
        assert entry.signature
        span = entry.signature.locate(entry.schema.name_span)
        return Location(self.path, span.shifted(self.analysis.document.start_of(entry.block)))


def derivative_of(file: NativeFile, operator: Operator) -> Derivative | None:
    """None where the file has no derivatives.yaml."""
    found = derivatives_of(file.path, file.workspace)
    if found is None:
        return None
    path, analysis = found
    pairing = analysis.pairing(operator.family, file.analysis)
    if served := pairing.serving(operator):
        return Derivative(path, analysis, served.entry)
    for entry in pairing.entries:
        if entry.signature and entry.name == operator.name and not pairing.subject_of(entry):
            return Derivative(path, analysis, entry, is_stale=True)
    if operator.family.startswith(FOREACH) and not operator.schema.outs:
        single = analysis.pairing(operator.family.removeprefix(FOREACH), file.analysis)
        return Derivative(
            path, analysis, next(lenders_of(Foreach(pairing, single), operator), None)
        )
    return Derivative(path, analysis, None)


def derivative_section(file: NativeFile, operator: Operator) -> Page:
    found = derivative_of(file, operator)
    # Autograd never runs formulas for a call with `out=`.
    if found is None or found.entry is None or operator.schema.outs:
        return ()
    entry = found.entry
    line = found.analysis.buffer.position(found.locate(entry).span.start).line + 1
    whose = "its own entry" if entry.name == operator.name else f"the entry of {quoted(entry.name)}"
    note = Prose(f"From {whose}, at {quoted(f'{found.path.name}:{line}')}.")
    formulas = "\n".join(_lines(entry))
    return (Heading("Derivative"), *([Code("yaml", formulas)] if formulas else []), note)


def derivative_locations(file: NativeFile, operator: Operator) -> list[Location]:
    """The name in the entry that serves the operator, which may be a variant's."""
    found = derivative_of(file, operator)
    return [found.locate(found.entry)] if found and found.entry else []


def _lines(entry: DerivativeEntry) -> Iterator[str]:
    if flags := entry.value(OUTPUTS):
        yield f"{OUTPUTS}: {' '.join(entry.block.text[flags.start : flags.end].split())}"
    for key, pair, formulas in entry.tables:
        if pair:
            yield f"{key}:"
        for formula in formulas:
            names = ", ".join(name.text for name in formula.names)
            yield f"{'  ' if pair else ''}{names}: {' '.join(formula.text.split())}"
