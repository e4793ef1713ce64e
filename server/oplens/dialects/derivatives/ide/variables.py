"""The names that an entry can use, what each means, and where it is written."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.ide.pages import Code, Page, Prose
from oplens.pytorch.derivatives.reading import (
    ELEMENT_WISE,
    LINEAR,
    NON_DIFFERENTIABLE,
    Reading,
    find_word,
)
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.aten.derivative import DEFAULT, DerivativeEntry, Formula
from oplens_grammar.aten.schema import Argument, Kind
from oplens_grammar.text import Span

KEYWORDS = {
    NON_DIFFERENTIABLE: "This argument gets no gradient, and never makes a result require one.",
    ELEMENT_WISE: "Derives the forward formula from the backward one. For an element-wise "
    "operator with one differentiable argument.",
    LINEAR: "The operator is linear, so the tangent is the operator applied to the tangents.",
}
# Strings, members and qualified names come first, so that no variable is seen in them.
_WORD = re.compile(r'"(?:[^"\\]|\\.)*"?|(?:\.|->|::) ?\w+|(grads\[\d{1,9}\]|\w+)')
# Locating a word in a quoted or folded formula costs a pass over all of it.
_LONGEST_FORMULA = 4000


class Variable(NamedTuple):
    name: str
    meaning: str
    source: Argument | None = None
    """The argument or return that it stands for."""
    is_legal: bool = True
    """False where the generator would refuse it, given the other formulas."""

    def page(self) -> Page:
        return (*([Code("text", str(self.source))] if self.source else []), Prose(self.meaning))


def table_meaning(key: str) -> str:
    if key == DEFAULT:
        return "The formulas for each backend that has no table of its own."
    return f"The formulas that are registered for `{key}`, in place of those under `Default`."


def targets(reading: Reading) -> Iterator[Variable]:
    """What a formula can be written for."""
    for name, argument in reading.arguments.items():
        meaning = f"The backward formula: the gradient of `{name}`."
        yield Variable(name, meaning, argument, argument.base == "Tensor")
    for name, result in zip(reading.result_names, reading.schema.returns, strict=False):
        meaning = f"The forward formula: the tangent of `{name}`."
        yield Variable(name, meaning, result, result.base == "Tensor")


def variables(reading: Reading, names: list[str]) -> Iterator[Variable]:
    """In the formula whose key has these names."""
    is_backward = names[0] in reading.arguments
    yield from _backward(reading, names) if is_backward else _forward(reading)
    for name, result in zip(reading.result_names, reading.schema.returns, strict=False):
        yield Variable(name, "What the operator returned.", result)


def keywords(reading: Reading, names: list[str]) -> list[str]:
    """Those that could be the whole of that formula."""
    if names[0] in reading.arguments:
        return [NON_DIFFERENTIABLE]
    if len(names) > 1 or len(reading.forward) > 1 or not reading.backward:
        return []
    is_unary = len(reading.differentiated) == 1 and reading.schema.kind is not Kind.INPLACE
    return [ELEMENT_WISE, LINEAR] if is_unary else [LINEAR]


def _backward(reading: Reading, names: list[str]) -> Iterator[Variable]:
    def fits(*rivals: str) -> bool:
        return not any(find_word(name, f.text) for name in rivals for f in reading.backward)

    returns, named = reading.schema.returns, reading.named_gradients
    meaning = "The gradient of the first differentiable return."
    yield Variable("grad", meaning, None, fits("grads", *named))
    is_list = any("[" in each.type for each in returns)
    is_indexed = (len(returns) > 1 or is_list) and fits("grad", *named)
    flags = reading.output_flags or [True] * len(returns)
    kept = [r for r, flag in zip(returns, flags, strict=False) if flag and r.base == "Tensor"]
    for index, result in enumerate(() if is_list else kept):
        meaning = f"The gradient of differentiable return {index}, counting from 0."
        yield Variable(f"grads[{index}]", meaning, result, is_indexed and len(kept) > 1)
    yield Variable("grads", "The gradients of all the differentiable returns.", None, is_indexed)
    for result in returns:
        if (name := f"grad_{result.name}") in named:
            yield Variable(name, "The gradient of this return.", result, fits("grad", "grads"))
    for name, argument in reading.arguments.items():
        yield Variable(name, "An argument, saved for the backward pass when it is used.", argument)
    meaning = "For each name in this formula's key, whether its gradient is wanted."
    yield Variable("grad_input_mask", meaning, None, len(names) > 1)


def _forward(reading: Reading) -> Iterator[Variable]:
    for name in reading.with_tangents:
        argument = reading.arguments[name]
        is_overwritten = name == "self" and reading.schema.kind is Kind.INPLACE
        yield Variable(f"{name}_t", f"The tangent of `{name}`.", argument)
        meaning = f"The primal of `{name}`: its value, without the tangent."
        yield Variable(f"{name}_p", meaning, argument, not is_overwritten)
    for name, argument in reading.arguments.items():
        yield Variable(name, "An argument.", argument, name not in reading.with_tangents)


class Part(NamedTuple):
    """A word that means something, for hover, definitions and colours."""

    span: Span
    """Within the entry's block."""
    variable: Variable
    in_formula: bool = False


def parts_of(entry: DerivativeEntry, profile: Profile) -> Iterator[Part]:
    """All but the operator's name and the fixed keys."""
    schema = entry.schema
    for meaning, group in (("An argument.", schema.arguments), ("A return.", schema.returns)):
        for each in group:
            if entry.signature and each.name:
                span = entry.signature.locate(each.name_span)
                yield Part(span, Variable(each.name, meaning, each))
    for table in entry.tables:
        if table.pair:
            yield Part(table.pair.key.span, Variable(table.key, table_meaning(table.key)))
        reading = Reading(entry, table, schema, profile)
        known = {each.name: each for each in targets(reading)}
        for formula in table.formulas:
            yield from (Part(span, known[name]) for name, span in formula.names if name in known)
            yield from _formula_parts(reading, formula)


def _formula_parts(reading: Reading, formula: Formula) -> Iterator[Part]:
    text = formula.text
    if formula.value is None or formula.value.source == "" or len(text) > _LONGEST_FORMULA:
        return
    if text in KEYWORDS:
        yield Part(formula.locate((0, len(text))), Variable(text, KEYWORDS[text]), True)
        return
    known = {each.name: each for each in variables(reading, [n.text for n in formula.names])}
    for found in _WORD.finditer(text):
        word = found[1] or ""
        if variable := known.get(word) or known.get(word.partition("[")[0]):
            yield Part(formula.locate(found.span()), variable, True)
