"""Which operators get Python bindings, and what tells their overloads apart."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from oplens.pytorch.cpp_types import default_value, returns_type
from oplens.pytorch.generation import plain_keywords
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.profiles.model import Profile
from oplens_codegen.signatures import NoCppTypeError
from oplens_grammar.aten.schema import Argument, element

_UNPACKED = frozenset(
    {"Tensor", "Stream", "Storage", "Scalar", "ScalarType", "Device", "DeviceIndex", "int"}
    | {"SymInt", "bool", "float", "str", "Layout", "MemoryFormat", "Dimname"}
)
_UNPACKED_IN_LISTS = frozenset({"Tensor", "Tensor?", "int", "float", "SymInt", "Scalar", "Dimname"})


def is_bound(operator: Operator) -> bool:
    """Whether the binding generator looks at the operator at all."""
    if operator.is_generated and "view_copy" not in operator.tags:
        return False
    schema, profile = operator.schema, operator.profile
    if _skipped_names(profile).fullmatch(schema.cpp_name):
        return False
    return schema.text[schema.name_start :] not in profile.python_skipped_signatures


def modules(operator: Operator) -> list[str]:
    """Where Python finds it: `torch`, `Tensor`, or a submodule such as `linalg`."""
    if not is_bound(operator):
        return []
    if (module := operator.text("python_module")) is not None:
        return [module] if module in operator.profile.python_modules else []
    homes = {"function": "torch", "method": "Tensor"}
    return [home for variant, home in homes.items() if variant in operator.variants]


def takes_tensor_options(operator: Operator) -> bool:
    """Whether Python adds `dtype`, `layout`, `device`, `pin_memory` and `requires_grad`."""
    schema, category = operator.schema, operator.text("category_override")
    if category == "dummy" and behaviours.DUMMY_CATEGORY in operator.profile.behaviours:
        return False
    name = schema.cpp_name
    if category in ("factory", "new", "like") or name.startswith("new_") or name.endswith("_like"):
        return True
    return not schema.has_tensor_input and schema.returns_tensor


@lru_cache(maxsize=1024)
def can_unpack(type_: str) -> bool:
    """Whether the argument parser can make this type from a Python object."""
    if type_.endswith("?"):
        return type_ == "Generator?" or can_unpack(element(type_))
    return element(type_) in _UNPACKED_IN_LISTS if type_.endswith("]") else type_ in _UNPACKED


def can_return(returns: Sequence[Argument], profile: Profile) -> bool:
    return returns_type(returns, profile) in profile.python_return_types


def overload_key(operator: Operator, method: bool) -> object:
    """Equal for operators that Python could not tell apart, leaving out arguments aside."""
    schema = operator.schema
    positional = [
        each for each in schema.positional if not (method and each is schema.self_argument)
    ]
    return (
        tuple([_parameter(each, operator.profile, method) for each in positional]),
        tuple([_parameter(each, operator.profile, method) for each in plain_keywords(schema)]),
        takes_tensor_options(operator),
    )


def shares_binding(operator: Operator, others: Iterable[Operator], module: str) -> bool:
    """Whether one of the others is the same function of the module, but for `out=`."""
    key = overload_key(operator, method=False)
    return any(
        each.schema.name.stem == operator.schema.name.stem
        and overload_key(each, method=False) == key
        and module in modules(each)
        for each in others
    )


def _parameter(argument: Argument, profile: Profile, method: bool) -> object:
    type_, name, default = argument.type, argument.name, argument.default
    if name == "self" and type_ == "Tensor" and not method:
        name = "input"
    return type_, name, default and _python_default(default, type_, profile)


@lru_cache(maxsize=4096)
def _python_default(default: str, type_: str, profile: Profile) -> str:
    try:
        value = default_value(default, type_, profile, symint=False)
    except NoCppTypeError:
        return default
    for number in (int, float):
        try:
            return str(number(value))
        except ValueError:
            continue
    return "None" if value in ("{}", profile.cpp_defaults["None"]) else value


@lru_cache(maxsize=8)
def _skipped_names(profile: Profile) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in profile.python_skipped_names))
