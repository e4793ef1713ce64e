"""The C++ that torchgen declares for an operator. Each function may raise NoCppTypeError."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from oplens.pytorch.cpp_types import (
    argument_type,
    default_value,
    is_value_type,
    returns_type,
    structured_type,
)
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.aten.precomputed import Precomputed, parse_precomputed
from oplens_grammar.aten.schema import TENSOR_OPTIONS, Argument
from oplens_grammar.aten.ufunc import parse_loops
from oplens_grammar.yaml.nodes import Scalar


def functions(operator: Operator) -> list[Signature]:
    wanted = "function" in operator.variants
    return _public_signatures(operator, method=False) if wanted else []


def methods(operator: Operator) -> list[Signature]:
    schema = operator.schema
    wanted = "method" in operator.variants and schema.self_argument and not schema.outs
    return _public_signatures(operator, method=True) if wanted else []


def public_name(operator: Operator, *, faithful: bool, symint: bool) -> str:
    """A faithful function takes its arguments in the schema's order."""
    name = operator.schema.name.stem + operator.schema.name.cpp_suffix
    name += "_symint" if symint else ""
    if operator.schema.outs:
        name += "_outf" if faithful else "_out"
    return name


def dispatcher_signature(operator: Operator, scope: str, name: str) -> Signature:
    """No defaults, and outs last. The name decides whether it takes `SymInt`."""
    parameters = tuple(
        _parameter(operator, each, symint="_symint" in name, with_default=False)
        for each in operator.schema.arguments
    )
    return Signature(_returns(operator), scope, name, parameters)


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
    parameters = tuple(_native_parameters(operator, symint))
    return _returns(operator), parameters


def _native_parameters(operator: Operator, symint: bool) -> Iterator[Parameter]:
    schema, profile = operator.schema, operator.profile
    with_default = not schema.outs
    for each in schema.arguments:
        if each in schema.tensor_options and each.name:
            type_ = structured_type(f"{TENSOR_OPTIONS[each.name]}?", profile)
            yield Parameter(type_, each.name, "{}" if with_default else None)
            continue
        parameter = _parameter(operator, each, symint=symint, with_default=with_default)
        if each.type == "Tensor?" and each.is_write and not operator.takes_const_references:
            parameter = parameter._replace(type=f"{profile.cpp_optional}<at::Tensor> &")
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


def _public_signatures(operator: Operator, *, method: bool) -> list[Signature]:
    """The convenient form, then the faithful one if it differs, then both again with `SymInt`."""
    schema = operator.schema
    prefix = "__dispatch_" if operator.flag("manual_cpp_binding") else ""
    return [
        Signature(
            _returns(operator),
            "at::Tensor" if method else "at",
            prefix + public_name(operator, faithful=faithful, symint=symint),
            tuple(_public_parameters(operator, method, faithful, symint)),
            is_const=method,
        )
        for symint in ((False, True) if operator.has_symint_form else (False,))
        for faithful in ((False, True) if schema.outs or schema.tensor_options else (False,))
    ]


def _public_parameters(
    operator: Operator, method: bool, faithful: bool, symint: bool
) -> Iterator[Parameter]:
    schema = operator.schema
    options = () if faithful else schema.tensor_options
    dropped = [] if operator.source else operator.entry.items("cpp_no_default_args")
    no_defaults = {each.value for each in dropped if isinstance(each, Scalar)}
    for each in schema.arguments if faithful else (*schema.outs, *schema.inputs):
        if each in options:
            if each == options[0]:
                yield Parameter("at::TensorOptions", "options", _options_default(options))
        elif not (method and each == schema.self_argument):
            with_default = not faithful and each.name not in no_defaults
            yield _parameter(operator, each, symint=symint, with_default=with_default)


def _options_default(options: tuple[Argument, ...]) -> str | None:
    if all(each.default == "None" for each in options):
        return "{}"
    return "at::kLong" if options[0].default == "long" else None


def _returns(operator: Operator) -> str:
    reference = "const at::Tensor &" if operator.takes_const_references else "at::Tensor &"
    return returns_type(operator.schema.returns, operator.profile, reference)


def _parameter(
    operator: Operator, argument: Argument, *, symint: bool, with_default: bool
) -> Parameter:
    type_ = argument_type(
        argument.type,
        operator.profile,
        symint=symint,
        by_reference=argument.is_write and not operator.takes_const_references,
        ilist=operator.in_structured_group,
    )
    default = None
    if with_default and argument.default:
        default = default_value(argument.default, argument.type, operator.profile, symint=symint)
    return Parameter(type_, argument.name or "", default)


def _precomputed(out: Operator) -> list[Precomputed]:
    return parse_precomputed(out.entry.items("precomputed"))[0]
