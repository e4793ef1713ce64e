"""The C++ that ExecuTorch's generator declares for a kernel, and a skeleton that defines it."""

from __future__ import annotations

from collections.abc import Sequence

from oplens_codegen import stubs
from oplens_codegen.signatures import NoCppTypeError, Parameter, Signature
from oplens_grammar.aten.schema import Argument, Schema, element, list_size
from oplens_grammar.tokens import quoted

_RUNTIME = "torch::executor"
_TENSOR = f"{_RUNTIME}::Tensor"
_CONTEXT = Parameter(f"{_RUNTIME}::KernelRuntimeContext &", "context")
_HEADER = "<executorch/runtime/kernel/kernel_includes.h>"
_VALUES = {
    "int": "int64_t",
    "SymInt": "int64_t",
    "float": "double",
    "bool": "bool",
    "str": "std::string_view",
    "ScalarType": f"{_RUNTIME}::ScalarType",
    "MemoryFormat": f"{_RUNTIME}::MemoryFormat",
}
_IN_ATEN = {
    f"{_RUNTIME}::ArrayRef<bool>": "std::array<bool>",
    f"{_RUNTIME}::ArrayRef<std::optional<{_TENSOR}>>": "const c10::List<std::optional<Tensor>> &",
}


def kernel_signature(
    schema: Schema, scope: str, name: str, *, const_references: bool = False
) -> Signature:
    """The overload that is called: the one with a context. Raises NoCppTypeError."""
    written = f"const {_TENSOR} &" if const_references else f"{_TENSOR} &"
    parameters = (
        Parameter(_argument_type(each.type, written if each.is_write else ""), each.name or "")
        for each in schema.arguments
    )
    types = [_return_type(each.type, written if each.is_write else "") for each in schema.returns]
    several = f"::std::tuple<{','.join(types)}>" if types else "void"
    return Signature(types[0] if len(types) == 1 else several, scope, name, (_CONTEXT, *parameters))


def without_context(signature: Signature) -> Signature:
    """The other overload that is declared. ATen mode calls it, with some types of its own."""
    parameters = (
        each._replace(type=f"{each.type} | {_IN_ATEN[each.type]}")
        if each.type in _IN_ATEN
        else each
        for each in signature.parameters[1:]
    )
    return signature._replace(parameters=tuple(parameters))


def kernel_definition(schema: Schema, signature: Signature) -> stubs.Definition:
    """A kernel that compiles, and fails its context when called."""
    body = [
        f'  ET_LOG(Error, "{signature.name} is not implemented");',
        f"  {_CONTEXT.name}.fail({_RUNTIME}::Error::NotImplemented);",
    ]
    if results := [_result(schema, each) for each in schema.returns]:
        value = results[0] if len(results) == 1 else f"{{{', '.join(results)}}}"
        body.append(f"  return {value};")
    return stubs.Definition(signature, tuple(body), (schema.text,))


def kernel_source(definitions: Sequence[stubs.Definition]) -> stubs.Source:
    """Raises NotCppError."""
    returned = " ".join(each.signature.returns for each in definitions)
    standard = [f"<{name}>" for name in ("tuple", "vector") if f"std::{name}" in returned]
    return stubs.checked_source(stubs.Includes([_HEADER, *standard]), definitions, ())


def _value_type(type_: str) -> str | None:
    inner = element(type_)
    if inner == type_:
        if type_ not in (*_VALUES, "Tensor", "Scalar"):
            raise NoCppTypeError(f"ExecuTorch has no C++ type for {quoted(type_)}")
        return _VALUES.get(type_)
    if type_.endswith("?"):
        value = _value_type(inner)
        return value and f"std::optional<{value}>"
    if inner != "bool":
        return None
    if not list_size(type_):
        raise NoCppTypeError("a list of `bool` needs a fixed size, as in `bool[2]`")
    return f"{_RUNTIME}::ArrayRef<bool>"


def _argument_type(type_: str, reference: str) -> str:
    """`reference` is how a tensor that is written to is passed, or empty."""
    if value := _value_type(type_):
        return value
    if type_ in ("Tensor", "Tensor?") and reference and not reference.startswith("const"):
        return reference
    inner = element(type_)
    if inner == type_:
        return f"const {_RUNTIME}::{type_} &"
    if type_ in ("Tensor?", "Scalar?"):
        return f"const std::optional<{_RUNTIME}::{inner}> &"
    if type_.endswith("?"):
        return f"std::optional<{_argument_type(inner, reference)}>"
    if inner == "Tensor":
        return f"{_RUNTIME}::TensorList"
    if inner == "Tensor?":
        return f"{_RUNTIME}::ArrayRef<std::optional<{_TENSOR}>>"
    return f"{_RUNTIME}::ArrayRef<{_argument_type(inner, reference)}>"


def _return_type(type_: str, reference: str) -> str:
    if value := _value_type(type_):
        return value
    if type_ in ("Tensor", "Scalar"):
        return reference or f"{_RUNTIME}::{type_}"
    if type_.endswith("?") or reference or list_size(type_):
        raise NoCppTypeError(f"an ExecuTorch kernel cannot return this {quoted(type_)}")
    return f"::std::vector<{_return_type(element(type_), '')}>"


def _result(schema: Schema, returned: Argument) -> str:
    """The argument that it aliases, or else an empty value."""
    for each in schema.arguments:
        if returned.is_write and (each.annotation, each.type) == (returned.annotation, "Tensor"):
            return each.name or ""
    if returned.type == "Tensor":
        return f"{_TENSOR}(nullptr)"
    return f"{_return_type(returned.type, '')}{{}}"
