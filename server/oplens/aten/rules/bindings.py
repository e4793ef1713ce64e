"""What the generator of the Python bindings demands of an entry."""

from collections.abc import Iterator

from oplens.aten import python_api
from oplens.aten.operators import Operator
from oplens.aten.repairs import entries, signatures
from oplens.engine.checks import ERROR, Finding, rule
from oplens.engine.repairs import by_hand
from oplens_codegen.cpp_types import returns_type
from oplens_grammar.aten.schema import TENSOR_OPTIONS
from oplens_grammar.tokens import quoted

_SKIP_ADVICE = "or add the operator to the binding generator's skip list"


@rule("NF441", "unbindable-argument", ERROR, when="arguments", needs="func types", breaks="types")
def unbindable_argument(op: Operator) -> Iterator[Finding]:
    """An operator that gets a Python binding has an argument that Python cannot pass.

    The binding also reserves the name `requires_grad`. Backward operators, and others on the
    generator's skip list, get no binding.

    Bad:
        - func: glow(Tensor self, bool[2] mask) -> Tensor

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
