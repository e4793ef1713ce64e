"""The C++ function types that the dispatcher accepts for a schema."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice, product

from oplens.engine.sources.type_identity import Vocabulary
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.aten.schema import element
from oplens_grammar.library.schema import Schema

ANY_TYPE = "auto"
"""The comparison does not know this name, and so lets anything pass for it."""

_LISTS = ("ArrayRef", "HeaderOnlyArrayRef", "IListRef", "List", "array")
# The dispatcher turns each C++ type into a schema type and compares those, so many count as one.
DISPATCHER_TYPES = Vocabulary(
    classes=ATEN_TYPES.classes - {"OptionalScalarRef", "OptionalTensorRef"},
    aliases={
        **ATEN_TYPES.aliases,
        **dict.fromkeys(_LISTS, "vector<T>"),
        **dict.fromkeys(("string_view", "Dimname"), "string"),
        **dict.fromkeys(("variable_list", "tensor_list"), "vector<Tensor>"),
        "IntHeaderOnlyArrayRef": "vector<int64_t>",
        "OptionalArrayRef": "optional<vector<T>>",
        "Dtype": "ScalarType",
        "Variable": "Tensor",
        "int8_t": "int64_t",
    },
    decays=True,
)
_INTEGERS = "int16_t int32_t uint8_t uint16_t uint32_t uint64_t ScalarType Layout MemoryFormat"
# `TORCH_BOX` copies the bits of a value, so any integer or enumeration can stand for another.
STABLE_TYPES = replace(
    DISPATCHER_TYPES,
    aliases={**DISPATCHER_TYPES.aliases, **dict.fromkeys(_INTEGERS.split(), "int64_t")},
)

_MOST_SPELLINGS = 64
_CLASSES = "Tensor Scalar ScalarType Layout MemoryFormat Device Stream Storage QScheme"
_CPP_TYPES = {
    **{name: name for name in _CLASSES.split()},
    "int": "int64_t",
    "DeviceIndex": "int64_t",
    "SymInt": "SymInt",
    "SymBool": "SymBool",
    "float": "double",
    "bool": "bool",
    "complex": "c10::complex<double>",
    "str": "std::string",
    "Dimname": "Dimname",
}


def signatures_for(schema: Schema, *, is_stable: bool) -> list[Signature]:
    """A kernel takes either each `SymInt` as one, or each as an `int64_t`."""
    results = [_result_types(each.type, is_stable) for each in schema.returns]
    tuples = (", ".join(each) for each in islice(product(*results), _MOST_SPELLINGS))
    returns = [f"std::tuple<{each}>" for each in tuples]
    if len(results) < 2:
        returns = [*(results[0] if results else ["void"]), *returns]
    forms = []
    for is_symbolic in (False,) if is_stable else (False, True):
        parameters = tuple(
            Parameter(
                " | ".join(_argument_types(each.type, is_symbolic, is_stable)), each.name or ""
            )
            for each in schema.arguments
        )
        forms.append(Signature(" | ".join(returns), "", schema.name.text, parameters))
    return list(dict.fromkeys(forms))


def _argument_types(type_: str, is_symbolic: bool, is_stable: bool) -> list[str]:
    """`TORCH_BOX` hands a `bool` to any integer as 0 or 1, but cuts an `int` down to a `bool`."""
    exact = _cpp_type(type_, is_symbolic, is_stable)
    return [exact, exact.replace("bool", "int64_t")] if is_stable and "bool" in exact else [exact]


def _result_types(type_: str, is_stable: bool) -> list[str]:
    """An integer may well hold only 0 or 1, so there each of the two can stand for the other."""
    types = _argument_types(type_, not is_stable, is_stable)
    if is_stable and "int64_t" in types[0]:
        types.append(types[0].replace("int64_t", "bool"))
    return types


def _cpp_type(type_: str, is_symbolic: bool, is_stable: bool) -> str:
    if type_.startswith("Generator") or (is_stable and type_ in ("Scalar", "SymBool")):
        return ANY_TYPE
    if type_.endswith("?"):
        return f"std::optional<{_cpp_type(type_.rstrip('?'), is_symbolic, is_stable)}>"
    if type_.endswith("]"):
        return f"std::vector<{_cpp_type(element(type_), is_symbolic, is_stable)}>"
    if type_ == "SymInt" and not is_symbolic:
        return "int64_t"
    return _CPP_TYPES.get(type_, ANY_TYPE)
