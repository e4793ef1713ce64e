"""What the autograd generator demands of an entry, whatever its derivative."""

from collections.abc import Iterator

from oplens.aten.operators import Operator
from oplens.aten.profiles import behaviours
from oplens.engine.checks import ERROR, Finding, rule
from oplens_codegen.cpp_types import argument_type
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted

# PyTorch's derivatives.yaml marks its output as not differentiable, so it is never replayed.
_NOT_REPLAYED = frozenset({"view.dtype"})


@rule(
    "NF421",
    "unreplayable-view",
    ERROR,
    when="autograd-view",
    needs="func types dispatch",
    breaks="types",
)
def unreplayable_view(op: Operator) -> Iterator[Finding]:
    """Autograd treats an operator as a view, but cannot replay it.

    The autograd generator knows its views by name. Unless it is implicitly composite, such an
    operator has one return, takes `self` first, and has only simple further arguments.

    Bad:
        - func: expand.glow(Tensor self, float gain) -> Tensor
          dispatch:
            CPU: expand_glow

    Good:
        - func: expand.glow(Tensor self, int gain) -> Tensor
          dispatch:
            CPU: expand_glow
    """
    schema, profile = op.schema, op.profile
    wrapped = op.is_abstract and schema.cpp_name not in profile.manual_autograd
    if not wrapped or op.kind in (Kind.INPLACE, Kind.OUT):
        return
    subject = f"autograd takes every {quoted(schema.name.base)} for a view"
    tensors = [each for each in schema.returns if each.base == "Tensor"]
    has_classes = behaviours.VIEW_FUNCTION_CLASSES in profile.behaviours
    if len(tensors) > 1 or (has_classes and len(schema.returns) != 1):
        yield Finding(op.in_signature(schema.returns_span), f"{subject}, so it has one return")
        return
    late_self = next((each for each in schema.arguments[1:] if each.name == "self"), None)
    if late_self and has_classes:
        yield Finding(op.in_signature(late_self.span), f"{subject}, so `self` comes first")
        return
    for each in schema.arguments if has_classes else ():
        if each.is_write or each.type.startswith("Tensor["):
            fault = "write to an argument" if each.is_write else f"take {quoted(each.type)}"
            yield Finding(op.in_signature(each.type_span), f"{subject}, so it cannot {fault}")
            return
    if not tensors or op.name in _NOT_REPLAYED:
        return
    if "]" in tensors[0].type and behaviours.LIST_VIEWS_REPLAYED not in profile.behaviours:
        return
    for each in schema.arguments:
        by_reference = each.is_write and not op.takes_const_references
        cpp = argument_type(each.type, profile, symint=True, by_reference=by_reference)
        if each.name != "self" and cpp not in profile.view_argument_types:
            is_base = each is schema.arguments[0] and each.type == "Tensor"
            fault = (
                "its base is called `self`" if is_base else f"it cannot take {quoted(each.type)}"
            )
            yield Finding(op.in_signature(each.span), f"{subject}, so {fault}")
