"""The part of an operator's page about autograd: what it does, and with which formulas."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.engine.ide.pages import Code, Heading, Page, Prose
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import one_of
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis, derivatives_of
from oplens.pytorch.derivatives.pairing import FOREACH, Foreach, is_foreach, lenders_of
from oplens.pytorch.derivatives.reading import Reading
from oplens.pytorch.grouping import Family
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.keys import COMPOSITE_KEYS, IMPLICIT, IMPLICIT_NESTED
from oplens.pytorch.operators import Operator
from oplens.pytorch.routing import copied_view, registrations
from oplens_grammar.aten.derivative import DEFAULT, OUTPUTS, DerivativeEntry, Formula
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted

_NESTED = "AutogradNestedTensor"
_NO_OUT = "not supported with `out=`"
_OUT_WITHOUT_FORMULA = f"{_NO_OUT}; an input may require a gradient, but backward then fails."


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
    line = found.analysis.buffer.line_number(found.locate(entry).span.start)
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


def autograd_section(file: NativeFile, operator: Operator) -> Page:
    return (Prose(f"Autograd: {_autograd(file, operator)}"),)


def _autograd(file: NativeFile, operator: Operator) -> str:
    if operator.schema.cpp_name in operator.profile.manual_autograd:
        return "written by hand in C++."
    if not operator.is_abstract and operator.source:
        return "none is generated, so autograd follows the operators that the kernel calls."
    if not operator.is_abstract:
        return "follows the operators that the kernel calls, so no formula is needed."
    family = file.analysis.families[operator.family]
    own = [key for key in registrations(family, operator) if key not in COMPOSITE_KEYS]
    if operator.is_implicit and own:
        only_nested = all(key.startswith("NestedTensor") for key in own)
        text = _generated(file, family, operator, _NESTED if only_nested else DEFAULT)
        followed = f"follows the operators that the `{IMPLICIT}` kernel calls"
        return f"{followed}. On {one_of(own, 'and')} only: {text}"
    text = _generated(file, family, operator, DEFAULT)
    if IMPLICIT_NESTED in operator.kernels:
        text += f" Where the `{IMPLICIT_NESTED}` kernel runs, autograd follows its calls."
    return text


def _generated(file: NativeFile, family: Family, operator: Operator, key: str) -> str:
    """What the generated kernel does, under this key of derivatives.yaml."""
    schema = operator.schema
    if not schema.has_tensor_input:
        return "nothing to differentiate, as it takes no tensor."
    if not schema.returns_tensor and not (is_foreach(operator) and operator.kind is Kind.INPLACE):
        if operator.mutates:
            return "nothing is checked or recorded, as it returns no tensor."
        return "nothing to differentiate, as it returns no tensor."
    if schema.name.base in operator.profile.no_derivative_needed:
        return "torchgen lists it among the operators that need no derivative."
    if schema.outs and operator.is_generated:
        return _OUT_WITHOUT_FORMULA
    found = derivative_of(file, operator)
    if found is None:
        return _without_derivatives(family, operator)
    if found.is_stale:
        return "its entry in `derivatives.yaml` has another signature, which torchgen refuses."
    if found.entry and found.entry.tables:
        return _from_entry(found.entry, operator, key)
    if schema.outs:
        return _OUT_WITHOUT_FORMULA
    return "`derivatives.yaml` has no entry for it, so backward fails."


def _without_derivatives(family: Family, operator: Operator) -> str:
    """What holds whatever derivatives.yaml says."""
    if operator.schema.outs:
        return f"{_NO_OUT}."
    group = family.group_of(operator)
    lender = copied_view(family, operator) or operator.source
    if operator.kind in (Kind.INPLACE, Kind.MUTABLE) and group and group.functional:
        lender = group.functional
    text = "from its formula in `derivatives.yaml`"
    if is_foreach(operator):
        text += ", or that of the operator on one tensor"
    elif lender:
        text += f", or that of {quoted(lender.name)}"
    return f"{text}; without one, backward fails."


def _from_entry(entry: DerivativeEntry, operator: Operator, key: str) -> str:
    tables = {each.key: each for each in entry.tables}
    table = tables.get(key) or tables.get(DEFAULT) or entry.tables[0]
    text = _from_table(Reading(entry, table, entry.schema, operator.profile), operator)
    others = [each for each in tables if each != DEFAULT]
    if others and key == DEFAULT and not operator.schema.outs:
        amount = "separate formulas" if DEFAULT in tables else "formulas only"
        text += f" It has {amount} for {one_of(others, 'and')}."
    return text


def _from_table(reading: Reading, operator: Operator) -> str:
    name = reading.entry.name
    whose = "its entry" if name == operator.name else f"the entry of {quoted(name)}"
    whose += " in `derivatives.yaml`"
    tensors = [each.name or "" for each in reading.schema.inputs if each.base == "Tensor"]
    exempt = [each for each in tensors if each in reading.not_differentiable]
    if exempt == tensors or not any(reading.output_flags or [True]):
        return f"nothing is checked or recorded, as {whose} makes it non-differentiable."
    if operator.schema.outs:
        other = f" other than {one_of(exempt)}" if exempt else ""
        return f"{_NO_OUT}; the call fails if an argument{other} requires a gradient."
    if not reading.backward:
        return f"{whose} has no formula, so backward fails."
    if not _is_implemented(reading.backward):
        return f"{whose} says that backward is not implemented."
    if _is_implemented(reading.forward):
        return f"backward and forward mode, from {whose}."
    # Forward mode may still work, through a decomposition that is written in Python.
    return f"backward from {whose}, which has no formula for forward mode."


def _is_implemented(formulas: list[Formula]) -> bool:
    return any(not each.text.startswith("not_implemented") for each in formulas)
