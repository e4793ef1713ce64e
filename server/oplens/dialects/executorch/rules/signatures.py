"""The schemas for which ExecuTorch can generate C++."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.executorch.model import Binding
from oplens.dialects.executorch.rules.aliases import key_count
from oplens.engine.lint.findings import Finding, one_of
from oplens.engine.lint.rules import ERROR, rule
from oplens_grammar.aten.schema import Argument, Schema, element, list_size
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Scalar

BASE_TYPES = (
    "Tensor",
    "Scalar",
    "int",
    "SymInt",
    "float",
    "bool",
    "str",
    "ScalarType",
    "MemoryFormat",
)


@rule("ET030", "type-not-in-executorch", ERROR, needs="func op")
def type_not_in_executorch(binding: Binding) -> Iterator[Finding]:
    """An argument or return has a type that ExecuTorch has no C++ for.

    It has Tensor, Scalar, int, SymInt, float, bool, str, ScalarType and MemoryFormat. A list of
    `bool` needs a size, and there are no tensor options. Of an ATen operator, the out overload
    often does without the others.

    Bad:
        - func: lamp::glow(Tensor self, Device device) -> Tensor
                                        ^^^^^^

    Good:
        - func: lamp::glow(Tensor self, int device) -> Tensor
    """
    schema = _generated(binding)
    if schema is None:
        return
    faults: list[tuple[Span, str]] = []
    if options := schema.tensor_options:
        span = Span(options[0].start, options[-1].end)
        faults.append((span, "ExecuTorch has no tensor options (`dtype` to `pin_memory`)"))
    for each in (*schema.arguments, *schema.returns):
        if each in options:
            continue
        of = f", the type of {quoted(each.name)}" if each.name and binding.aten else ""
        if each.base not in BASE_TYPES:
            advice = "" if binding.aten else f"; use {one_of(BASE_TYPES)}"
            faults.append((each.base_span, f"ExecuTorch has no {quoted(each.base)}{of}{advice}"))
        elif each.type.startswith("bool[]"):
            faults.append((each.type_span, f"ExecuTorch needs a size for `bool[]`{of}"))
        elif each in schema.returns and not _can_return(each.type, each.is_write):
            faults.append((each.type_span, f"a kernel cannot return {quoted(each.annotated_type)}"))
    for span, message in faults[:1] if binding.aten else faults:
        yield Finding(binding.in_signature(span), message)


def _can_return(type_: str, is_write: bool) -> bool:
    if type_.endswith("?"):
        inner = type_.rstrip("?")
        return inner not in ("Tensor", "Scalar") and ("[" not in inner or element(inner) == "bool")
    if type_.endswith("]") and element(type_) != "bool":
        return not is_write and not list_size(type_) and _can_return(element(type_), False)
    return True


@rule("ET031", "list-default-not-a-list", ERROR, needs="func op")
def list_default_not_a_list(binding: Binding) -> Iterator[Finding]:
    """A kernel's list argument of no fixed size has a default that is not a list.

    Bad:
        - func: lamp::glow(Tensor self, int[] dims=0) -> Tensor
                                                   ^

    Good:
        - func: lamp::glow(Tensor self, int[] dims=[0]) -> Tensor
    """
    schema = _generated(binding)
    dropped = binding.entry.items("cpp_no_default_args")
    names = {each.value for each in dropped if isinstance(each, Scalar)}
    for each in schema.arguments if schema else ():
        if each.name not in names and _lacks_brackets(each):
            message = f"{quoted(each.type)} has no size, so its default must be a list"
            yield Finding(binding.in_signature(each.default_span), message)


def _lacks_brackets(argument: Argument) -> bool:
    default, type_ = argument.default, argument.type
    if default is None or (default == "None" and type_.endswith("?")):
        return False
    return type_.rstrip("?").endswith("[]") and default[:1] + default[-1:] != "[]"


@rule("ET032", "no-result", ERROR, needs="func op kernels")
def no_result(binding: Binding) -> Iterator[Finding]:
    """An operator with a kernel has neither a return nor an out argument.

    Bad:
        - func: lamp::glow(Tensor self) -> ()
                                           ^^

    Good:
        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    schema = _generated(binding)
    if schema and not schema.returns and not schema.outs and is_registered(binding):
        message = "ExecuTorch needs an operator to have a return or an out argument"
        yield Finding(binding.in_signature(schema.returns_span), message)


@rule("ET033", "custom-op-return", ERROR, needs="func op")
def custom_op_return(binding: Binding) -> Iterator[Finding]:
    """An operator of a `custom_ops.yaml` returns something for which no stub can be generated.

    The stub that registers it with PyTorch returns its out arguments, empty tensors, or an
    argument of the type of its only return.

    Bad:
        #- custom_ops.yaml
        - func: lamp::glow(Tensor self) -> int
                                           ^^^

    Good:
        #- custom_ops.yaml
        - func: lamp::glow(Tensor self) -> Tensor
    """
    schema = binding.schema
    if not (schema and binding.setting.is_custom and "function" in binding.operator.variants):
        return
    returns = schema.returns
    if len(returns) == len(schema.outs) or (len(returns) == 1 and schema.outs):
        return
    possible = {"Tensor", *(each.type for each in schema.inputs if len(returns) == 1)}
    for each in returns:
        if each.type not in possible:
            message = (
                f"no stub can be generated for a custom operator that returns {quoted(each.type)}"
            )
            yield Finding(binding.in_signature(each.type_span), message)


def is_registered(binding: Binding) -> bool:
    entry = binding.entry
    if binding.setting.uses_kernels:
        return any(key_count(entry, item) for item in entry.kernels)
    return bool(binding.operator.kernels)


def _generated(binding: Binding) -> Schema | None:
    """None where no C++ is generated from the entry."""
    is_manual = binding.entry.flag("manual_kernel_registration") and not is_registered(binding)
    return None if binding.setting.is_selection or is_manual else binding.schema
