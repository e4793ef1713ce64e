"""Renaming an argument in every variant that must stay paired, and in their derivatives."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.aten.derivatives.reading import return_names
from oplens.aten.features.dependents import Dependents, Derivative, identifiers
from oplens.aten.features.things import Sort, Thing, mentions, relatives
from oplens.aten.generation import written_not_returned
from oplens.aten.operators import Operator
from oplens.aten.renaming.operators import readable
from oplens.engine.diagnostics import Edit
from oplens.engine.errors import UserError
from oplens_grammar.tokens import quoted

_GRADIENTS = ("grad", "grads", "grad_input_mask")


def argument_edits(
    dependents: Dependents, operator: Operator, old: str, new: str
) -> Iterator[Edit]:
    if new == old:
        return
    file = dependents.file
    if any(each.name == old for each in operator.schema.tensor_options):
        raise UserError(f"torchgen recognises {quoted(old)} as a tensor option by its name")
    is_out = any(each.name == old for each in operator.schema.outs)
    members = {
        each.name: each
        for each in ([operator] if is_out else relatives(file.analysis, operator))
        if is_out or any(argument.name == old for argument in each.schema.inputs)
    }
    for member in members.values():
        if any(each.name == new for each in member.schema.arguments):
            raise UserError(f"{quoted(member.name)} already has an argument {quoted(new)}")
        if member.source is None:
            for spot in mentions(file.analysis, Thing(Sort.ARGUMENT, old, member)):
                yield Edit(spot.span, new, file.path)
    for derivative in readable(dependents.derivatives(members)):
        _require_unused(derivative, new)
        renames = {old: new}
        # A generated functional variant names a result after each argument that it updates.
        source = members[derivative.entry.name].source
        if source and any(each.name == old for each in written_not_returned(source.schema)):
            renames[f"{old}_out"] = f"{new}_out"
        for name, new_name in renames.items():
            for span in derivative.uses(name):
                yield Edit(span.shifted(derivative.start), new_name, derivative.path)
        yield from _unshadowed_result(derivative, old)


def _require_unused(derivative: Derivative, new: str) -> None:
    """An argument would hide whatever else the formulas mean by that name."""
    taken = {*_GRADIENTS, *return_names(derivative.entry.schema)} - {"self"}
    for scalar in derivative.code():
        taken.update(each.text for each in identifiers(scalar.value) if not each.access)
    if clash := next((each for each in (new, f"{new}_p", f"{new}_t") if each in taken), None):
        name = quoted(derivative.entry.name)
        raise UserError(f"{quoted(clash)} already has a meaning in the derivative of {name}")


def _unshadowed_result(derivative: Derivative, old: str) -> Iterator[Edit]:
    """A result is `hue_return` in formulas only while an argument is called `hue` too."""
    if any(each.name == old for each in derivative.entry.schema.returns):
        for scalar in derivative.code():
            for each in identifiers(scalar.value):
                if each.is_variable and each.text == f"{old}_return":
                    span = scalar.locate(each.span).shifted(derivative.start)
                    yield Edit(span, old, derivative.path)
