"""The formulas that give the gradients of arguments."""

import re
from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, replacement, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.cpp_types import argument_type
from oplens.pytorch.derivatives.reading import GRADIENT_INDEX, Reading, find_words
from oplens_codegen.signatures import NoCppTypeError
from oplens_grammar.tokens import Word, quoted

_CONCRETE_SHAPE = re.compile(r"(?:\.|->)(?:(sizes|strides)\(\)|(size)\(-?\d+\))")
_COPIED_WHEN_SAVED = re.compile(r"(?:Tensor|int|SymInt|str)\b.*|float\[\d*\]\?|Scalar\[\d*\]")


@rule("DV101", "reserved-argument-name", ERROR)
def reserved_argument_name(reading: Reading) -> Iterator[Finding]:
    """An operator with a derivative has an argument whose name means something else in formulas.

    Bad:
        - name: glow(Tensor self, Tensor result) -> Tensor
                                         ^^^^^^
          self: grad

    Good:
        - name: glow(Tensor self, Tensor earlier) -> Tensor
          self: grad
    """
    signature, returned = reading.entry.signature, {a.name for a in reading.schema.returns}
    is_first_table = reading.table is reading.entry.tables[0]
    for each in reading.entry.schema.inputs:
        if is_first_table and signature and each.name in ("result", "grad_input_mask"):
            message = f"formulas reserve the name `{each.name}`; rename the argument"
            yield Finding(reading.at(signature.locate(each.name_span)), message)
    for name in (name for formula in reading.table.formulas for name in formula.names):
        if name.text in reading.arguments and name.text in returned:
            message = f"{quoted(name.text)} is both an argument and a return; rename one of them"
            yield Finding(reading.at(name), message)


@rule("DV102", "contradictory-formulas", ERROR)
def contradictory_formulas(reading: Reading) -> Iterator[Finding]:
    """An argument has a formula, and is also `non_differentiable`.

    Bad:
        - name: glow(Tensor self, Tensor mask) -> Tensor
          self, mask: glow_backward(grad)
          mask: non_differentiable
          ^^^^

    Good:
        - name: glow(Tensor self, Tensor mask) -> Tensor
          self: glow_backward(grad)
          mask: non_differentiable
    """
    given = {name.text: name for formula in reading.backward for name in formula.names}
    for name in (name for formula in reading.refused for name in formula.names):
        if name.text in given:
            related = ((reading.at(given[name.text]), "its formula"),)
            message = f"{quoted(name.text)} also has a formula; remove one of the two"
            yield Finding(reading.at(name), message, related)


@rule("DV103", "concrete-shape-in-formula", ERROR)
def concrete_shape_in_formula(reading: Reading) -> Iterator[Finding]:
    """A backward formula asks for sizes or strides that are not symbolic.

    Bad:
        - name: glow(Tensor self) -> Tensor
          self: grad.reshape(self.sizes())
                                  ^^^^^

    Good:
        - name: glow(Tensor self) -> Tensor
          self: grad.reshape_symint(self.sym_sizes())
    """
    for formula in reading.backward:
        for found in _CONCRETE_SHAPE.finditer(formula.text):
            group = found.lastindex or 1
            place, better = reading.in_formula(formula, found.span(group)), f"sym_{found[group]}"
            message = f"formulas work with symbolic shapes; use `{better}`"
            yield Finding(place, message, repairs=(replacement(place, better, safe=False),))


@rule("DV104", "gradient-out-of-range", ERROR)
def gradient_out_of_range(reading: Reading) -> Iterator[Finding]:
    """`grads[i]` stands for a return that the operator does not have.

    Bad:
        - name: glow(Tensor self) -> (Tensor, Tensor)
          self: grads[1] + grads[2]
                           ^^^^^^^^

    Good:
        - name: glow(Tensor self) -> (Tensor, Tensor)
          self: grads[0] + grads[1]
    """
    count = len(reading.schema.returns)
    for formula in reading.backward:
        for found in GRADIENT_INDEX.finditer(formula.text):
            if int(found[1]) >= count:
                has = "one return" if count == 1 else f"{count} returns"
                message = f"the operator has {has}, and the gradients count from 0"
                yield Finding(reading.in_formula(formula, found.span()), message)


@rule("DV105", "mixed-gradient-names", ERROR)
def mixed_gradient_names(reading: Reading) -> Iterator[Finding]:
    """The formulas mix `grad`, `grads` and `grad_<return>`, or use only `grads[0]`.

    `grad` says that only the first return is differentiable, so it excludes the other two.

    Bad:
        - name: glow(Tensor self) -> (Tensor, Tensor)
          self: grad + grads[1]
                ^^^^

    Good:
        - name: glow(Tensor self) -> (Tensor, Tensor)
          self: grads[0] + grads[1]
    """

    def uses(*names: str) -> list[Word]:
        found = ((f, m) for f in reading.backward for n in names for m in find_words(n, f.text))
        return [Word(match[0], formula.locate(match.span())) for formula, match in found]

    spellings = [
        each for each in (uses("grad"), uses("grads"), uses(*reading.named_gradients)) if each
    ]
    indexed = [(f, found) for f in reading.backward for found in GRADIENT_INDEX.finditer(f.text)]
    if any(int(found[1]) >= len(reading.schema.returns) for _, found in indexed):
        return
    if len(spellings) > 1:
        (odd, *_), (usual, *_) = sorted(spellings, key=len)[:2]
        message = f"the formulas also use `{usual.text}`; keep to one way of naming gradients"
        yield Finding(reading.at(odd), message, ((reading.at(usual), "used here"),))
    elif indexed and len(indexed) == len(uses("grads")) and not any(int(m[1]) for _, m in indexed):
        places = [reading.in_formula(formula, found.span()) for formula, found in indexed]
        edits = tuple((place, "grad") for place in places)
        repair = replacement(places[0], "grad", safe=False)._replace(edits=edits)
        yield Finding(places[0], "only the first gradient is used; call it `grad`", (), (repair,))


@rule("DV106", "unsavable-value", ERROR)
def unsavable_value(reading: Reading) -> Iterator[Finding]:
    """A backward formula uses something that cannot be kept until the backward pass.

    A tensor's strides are kept only for its own gradient, and most lists only as references.

    Bad:
        - name: glow(Tensor self, Tensor other) -> Tensor
          self: restride(grad, other.sym_strides())
                               ^^^^^^^^^^^^^^^^^^^

    Good:
        - name: glow(Tensor self, Tensor other) -> Tensor
          self: restride(grad, self.sym_strides())
    """
    for formula, use in reading.saved:
        place, argument = reading.in_formula(formula, use.span), reading.arguments.get(use.name)
        if use.is_strides and [name.text for name in formula.names] != [use.name]:
            yield Finding(place, f"only the formula for `{use.name}` alone can use its strides")
        elif use.is_whole and argument and _is_borrowed(argument.type, reading):
            yield Finding(place, f"a {quoted(argument.type)} cannot be saved for the backward pass")


def _is_borrowed(type_: str, reading: Reading) -> bool:
    try:
        spelt = argument_type(type_, reading.profile, symint=True).lower()
    except NoCppTypeError:
        return False
    return ("ref" in spelt or "view" in spelt) and not _COPIED_WHEN_SAVED.fullmatch(type_)


@rule("DV107", "formula-for-no-tensor", ERROR)
def formula_for_no_tensor(reading: Reading) -> Iterator[Finding]:
    """A gradient is given for something that is not a tensor argument.

    Bad:
        - name: glow(Tensor self, float level) -> Tensor
          self: grad * level
          level: grad * self
          ^^^^^

    Good:
        - name: glow(Tensor self, float level) -> Tensor
          self: grad * level
    """
    tensors = [name for name, each in reading.arguments.items() if each.base == "Tensor"]
    for name in (name for formula in reading.backward for name in formula.names):
        if name.text not in reading.arguments:
            fault = f"the operator has no argument {quoted(name.text)}"
            yield unknown_word(reading.at(name), name.text, fault, tensors)
        elif name.text not in tensors:
            message = f"{quoted(name.text)} is no tensor, so it has no gradient"
            yield Finding(reading.at(name), message)


@rule("DV108", "name-without-effect", WARNING)
def name_without_effect(reading: Reading) -> Iterator[Finding]:
    """A formula names an argument or a return that does not exist, or one that has a formula.

    Bad:
        - name: glow(Tensor self, Tensor mask) -> Tensor
          self: grad
          mask, maks: non_differentiable
                ^^^^

    Good:
        - name: glow(Tensor self, Tensor mask) -> Tensor
          self: grad
          mask: non_differentiable
    """
    for name in (name for formula in reading.refused for name in formula.names):
        if name.text not in reading.arguments and name.text not in reading.result_names:
            fault = f"the operator has no argument {quoted(name.text)}"
            yield unknown_word(reading.at(name), name.text, fault, reading.arguments, "remove it")
    for formula in reading.forward:
        known = len(reading.results_of(formula) or ())
        results = {*reading.result_names, *(each.name or "" for each in reading.schema.returns)}
        for name in formula.names:
            if 0 < known < len(formula.names) and name.text not in results:
                fault = f"the operator has no return {quoted(name.text)}"
                yield unknown_word(reading.at(name), name.text, fault, reading.result_names)
    seen: dict[str, Word] = {}
    for name in (name for formula in reading.backward for name in formula.names):
        if (first := seen.setdefault(name.text, name)) is not name:
            message = f"{quoted(name.text)} already has a formula; only one of them takes effect"
            yield Finding(reading.at(name), message, ((reading.at(first), "the other formula"),))
