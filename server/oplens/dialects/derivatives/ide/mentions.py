"""The operator, the arguments and the C++ calls that an entry of derivatives.yaml names."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.derivatives.names.identifiers import Identifier, identifiers
from oplens.engine.dialect.mentions import Mention
from oplens.engine.errors import UserError
from oplens.pytorch.derivatives.reading import return_names
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.symbols import ArgumentSymbol, CallSymbol, OperatorSymbol
from oplens_grammar.aten.derivative import OUTPUTS, DerivativeEntry
from oplens_grammar.aten.schema import Schema
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar, Sequence, string

_GRADIENTS = ("grad", "grads", "grad_input_mask")


def mentions(native: NativeFile, entry: DerivativeEntry) -> Iterator[Mention]:
    if entry.signature is None or not entry.name:
        return
    symbol = OperatorSymbol(native.path, entry.name, native)
    yield Mention(entry.signature.locate(entry.schema.name_span), symbol)
    if operator := symbol.operator:
        for name, span in _variables(entry, entry.signature):
            yield Mention(span, ArgumentSymbol(native.path, name, operator, native))
    tensors = _tensors(entry.schema)
    # A bare `glow(…)` may be any helper, and `x.glow(…)` a method of anything.
    for scalar, each in _identifiers_in(entry):
        is_function = (each.owner, each.access) == ("at", "::")
        if each.is_called and (is_function or (each.access == "." and each.owner in tensors)):
            call = CallSymbol(native.path, each.text, "function" if is_function else "method")
            yield Mention(scalar.locate(each.span), call)


def require_unused(entry: DerivativeEntry, name: str) -> None:
    """Refuses a new name for an argument that would hide what the formulas mean by it."""
    taken = {*_GRADIENTS, *return_names(entry.schema)} - {"self"}
    taken.update(each.text for _, each in _identifiers_in(entry) if not each.access)
    for form in _forms(name):
        if form in taken:
            where = f"the derivative of {quoted(entry.name)}"
            raise UserError(f"{quoted(form)} already has a meaning in {where}")


def _variables(entry: DerivativeEntry, signature: Scalar) -> Iterator[tuple[str, Span]]:
    """The places of arguments and named results. In `self_p` and `self_t`, only the `self`."""
    declared: dict[str, str] = {}
    for each in (*entry.schema.arguments, *entry.schema.returns):
        # A result that has the name of an argument is `hue_return` in formulas.
        if each.name in declared:
            declared[f"{each.name}_return"] = f"{each.name}_return"
        elif each.name:
            declared[each.name] = each.name
            yield each.name, signature.locate(each.name_span)
    for table in entry.tables:
        for formula in table.formulas:
            yield from (word for word in formula.names if word.text in declared)
    by_form = {form: name for name in declared for form in _forms(name)} | declared
    for scalar, used in _identifiers_in(entry):
        if used.is_variable and (name := by_form.get(used.text)):
            yield name, scalar.locate(Span(used.span.start, used.span.start + len(name)))


def _forms(name: str) -> tuple[str, str, str]:
    """The variable, its primal and its tangent."""
    return name, f"{name}_p", f"{name}_t"


def _tensors(schema: Schema) -> set[str]:
    """The variables of its formulas that are certain to be tensors."""
    names = {each.name for each in (*schema.arguments, *schema.returns) if each.type == "Tensor"}
    found = {form for name in names if name for form in _forms(name)}
    if schema.returns and all(each.type == "Tensor" for each in schema.returns):
        found |= {"grad", "result", *(f"result{n}" for n in range(len(schema.returns)))}
    return found


def _identifiers_in(entry: DerivativeEntry) -> Iterator[tuple[Scalar, Identifier]]:
    """Of its formulas, and of the conditions in `output_differentiability`."""
    code = [formula.value for table in entry.tables for formula in table.formulas]
    if isinstance(flags := entry.value(OUTPUTS), Sequence):
        code += map(string, flags.items)
    return ((scalar, each) for scalar in code if scalar for each in identifiers(scalar.value))
