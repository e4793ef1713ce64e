"""The C++ that torchgen declares for an operator. Each function may raise NoCppTypeError."""

from __future__ import annotations

from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens_codegen.kernels import native_kernel, structured_impl, structured_meta, ufunc_loop
from oplens_codegen.signatures import CppOperator, Signature, public_signatures
from oplens_grammar.aten.precomputed import Precomputed, parse_precomputed
from oplens_grammar.aten.ufunc import parse_loops
from oplens_grammar.yaml.nodes import Scalar


def functions(operator: Operator) -> list[Signature]:
    wanted = "function" in operator.variants
    return public_signatures(_in_cpp(operator), method=False) if wanted else []


def methods(operator: Operator) -> list[Signature]:
    schema = operator.schema
    wanted = "method" in operator.variants and schema.self_argument and not schema.outs
    return public_signatures(_in_cpp(operator), method=True) if wanted else []


def is_structured_kernel(operator: Operator, key: str) -> bool:
    return operator.structured and key in operator.profile.structured_keys


def kernel_signature(operator: Operator, key: str) -> Signature:
    """For one of `operator.kernels`."""
    kernel = operator.kernels[key]
    if is_structured_kernel(operator, key):
        return structured_impl(
            operator.schema, operator.profile, _precomputed(operator), kernel.namespace, kernel.name
        )
    return native_kernel(_in_cpp(operator), kernel.namespace, kernel.name)


def meta_signature(family: Family, out: Operator) -> Signature | None:
    """For a structured out overload. None while it lacks the functional one that names it."""
    group = family.group_of(out)
    if not group or not group.functional:
        return None
    return structured_meta(group.functional.schema, out.profile, _precomputed(out))


def ufunc_signatures(out: Operator) -> list[Signature]:
    # The other keys name a CUDA functor, which is a class.
    names = dict.fromkeys(
        loop.function.text
        for loop in parse_loops(out.entry.value("ufunc_inner_loop"))
        if loop.function and not loop.key.text.startswith("CUDAFunctor")
    )
    return [ufunc_loop(out.schema, out.profile, name) for name in names]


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
