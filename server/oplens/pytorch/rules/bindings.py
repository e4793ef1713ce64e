"""What the generators of the autograd kernels and of the Python bindings demand of an entry."""

from collections.abc import Iterator

from oplens.engine.edit.repairs import by_hand
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch import python_api
from oplens.pytorch.cpp_types import argument_type, returns_type
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import entries, signatures
from oplens_grammar.aten.schema import TENSOR_OPTIONS, Kind
from oplens_grammar.tokens import quoted

# PyTorch's derivatives.yaml marks its output as not differentiable, so it is never replayed.
_NOT_REPLAYED = frozenset({"view.dtype"})
_SKIP_ADVICE = "or add the operator to the binding generator's skip list"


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
                                         ^^^^^^^^^^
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
    for each in schema.arguments:
        if has_classes and (each.is_write or each.type.startswith("Tensor[")):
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


@rule("NF441", "unbindable-argument", ERROR, when="arguments", needs="func types", breaks="types")
def unbindable_argument(op: Operator) -> Iterator[Finding]:
    """An operator that gets a Python binding has an argument that Python cannot pass.

    The binding also reserves the name `requires_grad`. Backward operators, and others on the
    generator's skip list, get no binding.

    Bad:
        - func: glow(Tensor self, bool[2] mask) -> Tensor
                                  ^^^^^^^

    Good:
        - func: glow(Tensor self, int[2] mask) -> Tensor
    """
    outs = [each.name for each in op.schema.outs]
    for each in op.schema.arguments:
        if each.name == "requires_grad" and python_api.is_bound(op):
            message = "the Python binding reserves the name `requires_grad`; choose another"
            yield Finding(op.in_signature(each.name_span), message)
        elif each.name in outs and each not in op.schema.outs:
            if python_api.modules(op) or (each.base != "Tensor" and python_api.is_bound(op)):
                message = "an out argument has this name too, which the binding cannot tell apart"
                yield Finding(op.in_signature(each.name_span), message)
        elif not python_api.can_unpack(each.type) and python_api.modules(op):
            message = f"Python cannot pass a {quoted(each.type)}; use another type, {_SKIP_ADVICE}"
            yield Finding(op.in_signature(each.type_span), message)


@rule("NF442", "unbindable-return", ERROR, when="arguments", needs="func types", breaks="types")
def unbindable_return(op: Operator) -> Iterator[Finding]:
    """An operator that gets a Python binding has returns that cannot be handed to Python.

    The generator has a fixed list of return types. Several returns become a named tuple, so
    either all have names or none has.

    Bad:
        - func: glow(Tensor self) -> (Tensor values, Tensor)
                                                     ^^^^^^

    Good:
        - func: glow(Tensor self) -> (Tensor values, Tensor indices)
    """
    returns = op.schema.returns
    unnamed = [each for each in returns if each.name is None]
    if 0 < len(unnamed) < len(returns) and python_api.is_bound(op):
        yield Finding(op.in_signature(unnamed[0].span), "name every return, or none of them")
    elif not python_api.can_return(returns, op.profile) and python_api.modules(op):
        message = f"the Python binding cannot return {quoted(returns_type(returns, op.profile))}"
        yield Finding(
            op.in_signature(op.schema.returns_span), f"{message}; change it, {_SKIP_ADVICE}"
        )


@rule(
    "NF443",
    "factory-options",
    ERROR,
    when="factory",
    needs="func types category_override",
    breaks="types",
)
def factory_options(op: Operator) -> Iterator[Finding]:
    """A factory lacks the tensor options, or an operator that is no factory has them.

    For Python, a factory returns a tensor and takes none, or is called `new_*` or `*_like`, or
    says so with `category_override`. It takes `dtype`, `layout`, `device` and `pin_memory` as
    keyword-only arguments, in that order.

    Bad:
        - func: glow(int n) -> Tensor
                ^^^^

    Good:
        - func: glow(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
            bool? pin_memory=None) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
    """
    schema = op.schema
    is_factory = python_api.takes_tensor_options(op)
    if schema.outs:
        misnamed = is_factory and len(schema.outs) == 1 and schema.outs[0].name != "out"
        if misnamed and python_api.modules(op):
            message = "the Python binding of a factory needs this argument to be called `out`"
            span = schema.outs[0].name_span
            yield Finding(op.in_signature(span), message, (), signatures.change(op, span, "out"))
    elif is_factory != bool(schema.tensor_options) and python_api.modules(op):
        if is_factory:
            message = (
                "Python takes this for a factory, so after `*` it needs `ScalarType? dtype`,"
                " `Layout? layout`, `Device? device` and `bool? pin_memory`, in that order"
            )
            completed = signatures.with_tensor_options(schema)
            repairs = signatures.restate(op, completed, "Give it the tensor options")
            if not any(each.name in TENSOR_OPTIONS for each in schema.inputs):
                # Nothing says that a factory was meant, rather than another name or type.
                repairs = entries.remove_key(op, "category_override") + by_hand(repairs)
        else:
            message = "only a factory takes tensor options; add `category_override: factory`"
            repairs = entries.set_key(op, "category_override", "factory")
        yield Finding(op.at_name, message, repairs=repairs)


def fits_any_binding(op: Operator) -> bool:
    """Whether the arguments and returns would pass under any name, bound to Python or not."""
    schema = op.schema
    return (
        all(python_api.can_unpack(a.type) and a.name != "requires_grad" for a in schema.arguments)
        and len({each.name is None for each in schema.returns}) < 2
        and python_api.can_return(schema.returns, op.profile)
    )
