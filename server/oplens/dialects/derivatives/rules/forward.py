"""The formulas that give the tangents of returns, for forward-mode differentiation."""

from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, one_of, replacement, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.derivatives.reading import ELEMENT_WISE, LINEAR, Reading, find_word, find_words
from oplens_grammar.aten.derivative import Formula
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted


@rule("DV201", "unknown-formula-name", ERROR)
def unknown_formula_name(reading: Reading) -> Iterator[Finding]:
    """A formula is for something that is neither an argument nor a return.

    A return without a name is `result` if it is the only one, and else `result0`, `result1`, ….

    Bad:
        - name: glow(Tensor self) -> Tensor
          input: grad
          ^^^^^

    Good:
        - name: glow(Tensor self) -> Tensor
          self: grad
    """
    tensors = [name for name, each in reading.arguments.items() if each.base == "Tensor"]
    free = [name for name in tensors if name not in reading.differentiated]
    for formula in reading.forward:
        if reading.results_of(formula):
            continue
        name, results = formula.names[0], reading.result_names
        if name.text.startswith("result"):
            has = f"its returns are called {one_of(results, 'and')}" if results else "it has none"
            yield Finding(reading.at(formula.pair.key), f"the operator has no such return; {has}")
        else:
            fault = f"{quoted(name.text)} is neither an argument nor a return"
            advice = f"use {one_of([*free, *results])}" if free or results else ""
            yield unknown_word(reading.at(name), name.text, fault, [*tensors, *results], advice)


@rule("DV202", "bare-argument-in-forward", ERROR)
def bare_argument_in_forward(reading: Reading) -> Iterator[Finding]:
    """A forward formula uses a differentiable argument without saying which part of it.

    `self_p` is the value, and `self_t` its tangent.

    Bad:
        - name: glow(Tensor self) -> Tensor
          self: grad * self
          result: self_t * self
                           ^^^^

    Good:
        - name: glow(Tensor self) -> Tensor
          self: grad * self
          result: self_t * self_p
    """
    for formula in filter(reading.results_of, reading.forward):
        for name in reading.with_tangents:
            for found in find_words(name, formula.text):
                place = reading.in_formula(formula, found.span())
                repairs = tuple(replacement(place, name + s, safe=False) for s in ("_p", "_t"))
                message = f"write `{name}_p` for its value, or `{name}_t` for its tangent"
                yield Finding(place, message, repairs=repairs)


@rule("DV203", "automatic-formula-does-not-apply", ERROR)
def automatic_formula_does_not_apply(reading: Reading) -> Iterator[Finding]:
    """`auto_element_wise` or `auto_linear` is used where the generator cannot derive a formula.

    Bad:
        - name: glow(Tensor self, Tensor other) -> Tensor
          self: grad * other
          other: grad * self
          result: auto_element_wise
                  ^^^^^^^^^^^^^^^^^

    Good:
        - name: glow(Tensor self, Tensor other) -> Tensor
          self: grad * other
          other: grad * self
          result: self_t * other_p + other_t * self_p
    """
    if not all(map(reading.results_of, reading.forward)):
        return
    for formula in reading.forward:
        if formula.text in (ELEMENT_WISE, LINEAR) and (cause := _obstacle(reading, formula)):
            message = f"`{formula.text}` {cause}; write the formula out"
            yield Finding(reading.at(formula.pair.value), message)


def _obstacle(reading: Reading, formula: Formula) -> str | None:
    if len(reading.forward) > 1 or len(formula.names) > 1:
        return "is for an operator with one differentiable return"
    if not reading.backward:
        return "needs a backward formula"
    if formula.text == LINEAR:
        stem = reading.schema.name.stem + ("_symint" if reading.schema.has_symint else "")
        is_hidden = stem in reading.with_tangents
        return "cannot tell the operator from its argument" if is_hidden else None
    if reading.schema.kind is Kind.INPLACE:
        return "is not for in-place operators"
    if len(reading.differentiated & reading.arguments.keys()) > 1 or len(reading.backward) > 1:
        return "is for an operator with one differentiable argument"
    if any(find_word(name, reading.expanded(formula)) for name in reading.with_tangents):
        return "misses a use of the argument that is only one character after another"
    return None
