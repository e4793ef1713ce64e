"""Formulas must also suit each variant of the operator that borrows them."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from oplens.engine.lint.findings import Finding, one_of
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.derivatives.pairing import Served, is_foreach
from oplens.pytorch.derivatives.reading import LINEAR, Reading, find_word, return_names
from oplens_grammar.aten.derivative import DEFAULT, OUTPUTS
from oplens_grammar.aten.schema import Argument, Kind
from oplens_grammar.tokens import quoted


class Applied(NamedTuple):
    """One table of formulas, as one operator uses it."""

    served: Served
    reading: Reading

    @property
    def subject(self) -> str:
        op = self.served.operator
        is_own = op.name == self.reading.entry.name
        return "the operator" if is_own else f"{quoted(op.name)}, which shares this entry,"

    @property
    def is_inplace(self) -> bool:
        return self.served.operator.kind is Kind.INPLACE

    @property
    def inputs(self) -> list[Argument]:
        """The differentiable ones; likewise `outputs`."""
        tensors = (each for each in self.served.operator.schema.inputs if each.base == "Tensor")
        return [each for each in tensors if each.name not in self.reading.not_differentiable]

    @property
    def outputs(self) -> list[str]:
        schema, reading = self.served.operator.schema, self.reading
        names = return_names(schema)
        if reading.output_flags is not None:
            return list(compress(names, reading.output_flags))
        tensors = compress(names, (each.base == "Tensor" for each in schema.returns))
        found = [name for name in tensors if name not in reading.not_differentiable]
        return found[:1] if reading.uses_single_gradient else found

    @property
    def is_exempt(self) -> bool:
        op = self.served.operator
        return not op.profile.no_derivative_needed.isdisjoint(
            (op.schema.name.base, op.schema.cpp_name)
        )

    @property
    def is_differentiated(self) -> bool:
        has_outputs = self.outputs or (self.is_inplace and is_foreach(self.served.operator))
        return bool(self.served.is_wrapped and not self.is_exempt and self.inputs and has_outputs)


@rule("DV301", "output-flags-do-not-fit", ERROR)
def output_flags_do_not_fit(use: Applied) -> Iterator[Finding]:
    """`output_differentiability` lacks a flag for each return, or denies an in-place result.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self) -> (Tensor, Tensor)
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> (Tensor, Tensor)
          output_differentiability: [True]
                                    ^^^^^^
          self: grad

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self) -> (Tensor, Tensor)
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> (Tensor, Tensor)
          output_differentiability: [True, False]
          self: grad
    """
    flags, count = use.reading.output_flags, len(use.served.operator.schema.returns)
    if flags is None or not use.served.is_wrapped:
        return
    place = use.reading.at(use.reading.entry.pairs[OUTPUTS].value)
    if len(flags) != count:
        has = "one return" if count == 1 else f"{count} returns"
        yield Finding(place, f"{use.subject} has {has}; give one flag for each")
    elif use.is_inplace and not all(flags):
        yield Finding(place, f"{use.subject} is in-place, so its result stays differentiable")


@rule("DV302", "unused-formulas", ERROR)
def unused_formulas(use: Applied) -> Iterator[Finding]:
    """An operator has backward formulas, but nothing that could be differentiated.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          output_differentiability: [False]
          self: grad
          ^^^^

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          output_differentiability: [False]
    """
    reading, has_returns = use.reading, use.served.operator.schema.returns
    if reading.backward and use.served.is_wrapped and has_returns and not use.is_differentiated:
        cause = (
            "is in `DONT_REQUIRE_DERIVATIVE`" if use.is_exempt else "has no differentiable return"
        )
        message = f"{use.subject} {cause}, so this formula would never run"
        yield Finding(reading.at(reading.backward[0].pair.key), message)


@rule("DV303", "forward-formulas-do-not-fit", ERROR)
def forward_formulas_do_not_fit(use: Applied) -> Iterator[Finding]:
    """The forward formulas do not cover just the differentiable returns, or use no tangent.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          self: grad * 2
          result: self_p * 2
                  ^^^^^^^^^^

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          self: grad * 2
          result: self_t * 2
    """
    reading, op = use.reading, use.served.operator
    if not reading.forward:
        return
    if use.is_inplace and len(reading.forward) > 1:
        message = f"{use.subject} is in-place, so it can have only one forward formula"
        yield Finding(reading.at(reading.forward[1].pair.key), message)
        return
    if not use.is_differentiated:
        return
    count = 1 if use.is_inplace else sum(len(each.names) for each in reading.forward)
    if count != len(use.outputs) and not (use.is_inplace and is_foreach(op)):
        message = f"{use.subject} needs forward formulas for exactly {one_of(use.outputs, 'and')}"
        if reading.uses_single_gradient and reading.output_flags is None and count > 1:
            message += ", as `grad` stands for the first return alone"
        yield Finding(reading.at(reading.forward[-1].pair.key), message)
        return
    takes_one_list = [each.type.endswith("]") for each in use.inputs] == [True]
    for formula in reading.forward:
        types = [each.type for each in reading.results_of(formula) or ()]
        if not reading.uses_a_tangent(formula) and not takes_one_list and not is_foreach(op):
            tangents = [f"{name}_t" for name in reading.with_tangents]
            advice = (
                f"use {one_of(tangents)}" if tangents else "give an argument a backward formula"
            )
            yield Finding(reading.at(formula.pair.value), f"this uses no tangent; {advice}")
        elif op.kind is not Kind.OUT and set(types) != {"Tensor"} and types != ["Tensor[]"]:
            message = "a forward formula is for tensors, or for one list of tensors"
            yield Finding(reading.at(formula.pair.key), message)


@rule("DV304", "formula-needs-overwritten-value", ERROR)
def formula_needs_overwritten_value(use: Applied) -> Iterator[Finding]:
    """A formula uses a value that an in-place or generated variant does not have.

    Bad:
        #- native_functions.yaml
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
          dispatch:
            CPU: glow_
          autogen: glow, glow.out
        #- derivatives.yaml
        - name: glow_(Tensor(a!) self) -> Tensor(a!)
          self: grad
          result: self_t * self_p
                           ^^^^^^

    Good:
        #- native_functions.yaml
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
          dispatch:
            CPU: glow_
          autogen: glow, glow.out
        #- derivatives.yaml
        - name: glow_(Tensor(a!) self) -> Tensor(a!)
          self: grad
          result: self_t * result
    """
    reading, (op, _, _, is_exact) = use.reading, use.served
    is_reversed = op.is_generated and not is_exact and reading.schema.kind is not Kind.FUNCTIONAL
    is_saved = use.is_differentiated and op.kind is not Kind.OUT
    results = dict(zip(reading.result_names, reading.schema.returns, strict=False))
    for formula, (name, span, is_whole, is_strides) in reading.saved:
        result = results.get(name) if is_whole and is_saved else None
        if is_reversed and "self" in name and name in reading.arguments:
            fault = f"cannot use `{name}`; write an entry for {quoted(op.name)} too"
        elif use.is_inplace and is_strides and name == "self":
            fault = "may have changed the strides of `self`"
        elif result and use.is_inplace and result.type == "Tensor" and name != "result":
            fault = "is in-place, so it can keep only a return without a name"
        elif result and result.type == "Tensor[]" and not is_foreach(op):
            fault = "cannot keep a list of tensors that it returns"
        else:
            continue
        yield Finding(reading.in_formula(formula, span), f"{use.subject} {fault}")
    if not (use.is_inplace and is_exact):
        return
    for formula in reading.forward:
        if formula.text != LINEAR and (found := find_word("self_p", formula.text)):
            message = "`self` has been overwritten by now; use `result` for its new value"
            yield Finding(reading.in_formula(formula, found.span()), message)


@rule("DV305", "view-without-default-formulas", ERROR)
def view_without_default_formulas(use: Applied) -> Iterator[Finding]:
    """The entry of one of autograd's views has `dispatch`, but no `Default` table.

    Bad:
        #- native_functions.yaml
        - func: alias(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: alias(Tensor self) -> Tensor
          dispatch:
          ^^^^^^^^
            AutogradCPU:
              self: grad

    Good:
        #- native_functions.yaml
        - func: alias(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: alias(Tensor self) -> Tensor
          self: grad
    """
    op, readings = use.served.operator, use.served.readings
    is_view = op.schema.name.base in op.profile.view_functions
    is_replayed = is_view and use.served.is_wrapped and op.kind not in (Kind.INPLACE, Kind.OUT)
    if is_replayed and use.reading is readings[0] and all(r.table.key != DEFAULT for r in readings):
        place = use.reading.at(use.reading.entry.pairs["dispatch"].key)
        yield Finding(place, f"{use.subject} is a view, so it needs a `Default` table")
