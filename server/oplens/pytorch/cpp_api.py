"""The C++ that torchgen declares for an operator. Each function may raise NoCppTypeError."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens_codegen.cpp_types import is_value_type, structured_type
from oplens_codegen.signatures import CppOperator, Parameter, Signature, public_signatures
from oplens_grammar.aten.precomputed import Precomputed, parse_precomputed
from oplens_grammar.aten.schema import TENSOR_OPTIONS, Argument
from oplens_grammar.aten.ufunc import parse_loops
from oplens_grammar.yaml.nodes import Scalar


def functions(operator: Operator) -> list[Signature]:
    wanted = "function" in operator.variants
    return public_signatures(_in_cpp(operator), method=False) if wanted else []


def methods(operator: Operator) -> list[Signature]:
    schema = operator.schema
    wanted = "method" in operator.variants and schema.self_argument and not schema.outs
    return public_signatures(_in_cpp(operator), method=True) if wanted else []


def kernel_signature(operator: Operator, key: str) -> Signature:
    """For one of `operator.kernels`."""
    kernel = operator.kernels[key]
    if operator.structured and key in operator.profile.structured_keys:
        scope = f"{kernel.namespace}::structured_{kernel.name}"
        return Signature("void", scope, "impl", _structured(operator, _impl_arguments(operator)))
    returns, parameters = _native_form(operator, "_symint" in kernel.name)
    return Signature(returns, kernel.namespace, kernel.name, parameters)


def meta_signature(family: Family, out: Operator) -> Signature | None:
    """For a structured out overload. None while it lacks the functional one that names it."""
    group = family.group_of(out)
    if not group or not group.functional:
        return None
    functional = group.functional.schema
    returns = "meta_return_ty" if _precomputed(out) else "void"
    scope = f"at::meta::structured_{functional.name.text.replace('.', '_')}"
    return Signature(returns, scope, "meta", _structured(out, functional.inputs))


def ufunc_signatures(out: Operator) -> list[Signature]:
    """The functions of one element, or one vector, of type `T`."""
    # The other keys name a CUDA functor, which is a class.
    names = dict.fromkeys(
        loop.function.text
        for loop in parse_loops(out.entry.value("ufunc_inner_loop"))
        if loop.function and not loop.key.text.startswith("CUDAFunctor")
    )
    return [Signature("T", "at::native::ufunc", name, _loop_parameters(out)) for name in names]


def _loop_parameters(out: Operator) -> tuple[Parameter, ...]:
    return tuple(
        _structured(out, [each])[0] if is_value_type(each.type) else Parameter("T", each.name or "")
        for each in out.schema.inputs
    )


@lru_cache(maxsize=2)  # The kernels of one operator are asked for one after another.
def _native_form(operator: Operator, symint: bool) -> tuple[str, tuple[Parameter, ...]]:
    cpp = _in_cpp(operator)
    parameters = tuple(_native_parameters(cpp, symint))
    return cpp.returns(), parameters


def _native_parameters(cpp: CppOperator, symint: bool) -> Iterator[Parameter]:
    schema, facts = cpp.schema, cpp.facts
    with_default = not schema.outs
    for each in schema.arguments:
        if each in schema.tensor_options and each.name:
            type_ = structured_type(f"{TENSOR_OPTIONS[each.name]}?", facts)
            yield Parameter(type_, each.name, "{}" if with_default else None)
            continue
        parameter = cpp.parameter(each, symint=symint, with_default=with_default)
        if each.type == "Tensor?" and cpp.by_reference(each):
            parameter = parameter._replace(type=f"{facts.cpp_optional}<at::Tensor> &")
        yield parameter


def _impl_arguments(out: Operator) -> Iterator[Argument]:
    values = {
        line.replaces.text if line.replaces else None: [value for value, _ in line.values]
        for line in _precomputed(out)
    }
    added = values.pop(None, [])
    for each in out.schema.inputs:
        # torchgen keeps `self` apart from the other arguments, and so never replaces it.
        yield from [each] if each == out.schema.self_argument else values.get(each.name, [each])
    yield from (*added, *out.schema.outs)


def _structured(out: Operator, arguments: Iterable[Argument]) -> tuple[Parameter, ...]:
    return tuple(Parameter(structured_type(a.type, out.profile), a.name or "") for a in arguments)


def _in_cpp(operator: Operator) -> CppOperator:
    no_defaults = [] if operator.source else operator.entry.items("cpp_no_default_args")
    return CppOperator(
        operator.schema,
        operator.profile,
        const_references=operator.takes_const_references,
        in_structured_group=operator.in_structured_group,
        no_default_args=frozenset(each.value for each in no_defaults if isinstance(each, Scalar)),
        manual_binding=operator.flag("manual_cpp_binding"),
    )


def _precomputed(out: Operator) -> list[Precomputed]:
    return parse_precomputed(out.entry.items("precomputed"))[0]
