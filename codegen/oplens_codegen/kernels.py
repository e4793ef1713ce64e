"""The C++ signatures of the kernels that torchgen declares and an author defines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from oplens_codegen.cpp_types import CppFacts, is_value_type, structured_type
from oplens_codegen.signatures import CppOperator, Parameter, Signature
from oplens_grammar.aten.precomputed import Precomputed
from oplens_grammar.aten.schema import TENSOR_OPTIONS, Argument, Schema


def native_kernel(operator: CppOperator, namespace: str, name: str) -> Signature:
    """A kernel that is a plain function. Its name decides whether it takes `SymInt`."""
    parameters = _native_parameters(operator, symint="_symint" in name)
    return Signature(operator.returns(), namespace, name, tuple(parameters))


def structured_meta(
    functional: Schema, facts: CppFacts, precomputed: Sequence[Precomputed]
) -> Signature:
    return Signature(
        "meta_return_ty" if precomputed else "void",
        f"at::meta::structured_{functional.name.text.replace('.', '_')}",
        "meta",
        _structured_parameters(functional.inputs, facts),
    )


def structured_impl(
    out: Schema, facts: CppFacts, precomputed: Sequence[Precomputed], namespace: str, name: str
) -> Signature:
    values = {
        line.replaces.text if line.replaces else None: [value for value, _ in line.values]
        for line in precomputed
    }
    added = values.pop(None, [])
    # torchgen keeps `self` apart from the other arguments, and so never replaces it.
    inputs = [
        value
        for each in out.inputs
        for value in ([each] if each == out.self_argument else values.get(each.name, [each]))
    ]
    parameters = _structured_parameters([*inputs, *added, *out.outs], facts)
    return Signature("void", f"{namespace}::structured_{name}", "impl", parameters)


def ufunc_loop(functional: Schema, facts: CppFacts, name: str) -> Signature:
    """The function of one element, or one vector, of type `T`."""
    parameters = tuple(
        Parameter(
            structured_type(each.type, facts) if is_value_type(each.type) else "T", each.name or ""
        )
        for each in functional.inputs
    )
    return Signature("T", "at::native::ufunc", name, parameters)


def _native_parameters(operator: CppOperator, symint: bool) -> Iterator[Parameter]:
    schema, facts = operator.schema, operator.facts
    with_default = not schema.outs
    for each in schema.arguments:
        if each in schema.tensor_options and each.name:
            type_ = structured_type(f"{TENSOR_OPTIONS[each.name]}?", facts)
            yield Parameter(type_, each.name, "{}" if with_default else None)
            continue
        parameter = operator.parameter(each, symint=symint, with_default=with_default)
        if each.type == "Tensor?" and operator.by_reference(each):
            parameter = parameter._replace(type=f"{facts.cpp_optional}<at::Tensor> &")
        yield parameter


def _structured_parameters(arguments: Sequence[Argument], facts: CppFacts) -> tuple[Parameter, ...]:
    return tuple(Parameter(structured_type(a.type, facts), a.name or "") for a in arguments)
