"""The C++ type and default that torchgen gives each type of a signature."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from oplens.pytorch.profiles.behaviours import (
    STRUCTURED_LIST_REFS,
    SYMINT_KERNELS,
    SYMINT_LIST_DEFAULTS,
)
from oplens.pytorch.profiles.model import Profile
from oplens_codegen.signatures import NoCppTypeError
from oplens_grammar.aten.schema import Argument, element, list_size

_LIST_CLASSES = {"int": "at::IntArrayRef", "Dimname": "at::DimnameList"}


@lru_cache(maxsize=1024)
def argument_type(
    type_: str, profile: Profile, *, symint: bool, by_reference: bool = False, ilist: bool = False
) -> str:
    """As the public API and the dispatcher take it.

    `by_reference` is for a tensor that is written to, and `ilist` for structured operators.
    """
    if value := _value_type(type_, profile, symint):
        return value
    if type_ in ("Tensor", "Tensor?") and by_reference:
        return "at::Tensor &"
    if type_ in ("Tensor", "Scalar"):
        return f"const at::{type_} &"
    if type_ in ("Tensor?", "Scalar?"):
        return f"const {profile.cpp_optional}<at::{type_[:-1]}> &"
    inner = element(type_)
    has_symint_kernels = SYMINT_KERNELS in profile.behaviours
    symint = symint or not has_symint_kernels
    symbolic = "Sym" if symint and type_.startswith("SymInt") else ""
    if type_.endswith("?"):
        with_own_class = ("int", "SymInt") if has_symint_kernels else ("int",)
        if inner.endswith("]") and element(inner) in with_own_class:
            return f"at::Optional{symbolic}IntArrayRef"
        held = argument_type(inner, profile, symint=symint, ilist=ilist)
        return f"{profile.cpp_optional}<{held}>"
    if inner == "SymInt":
        return "c10::SymIntArrayRef" if symbolic else "at::IntArrayRef"
    if inner == "Tensor":
        is_list_ref = ilist and STRUCTURED_LIST_REFS in profile.behaviours
        return "const at::ITensorListRef &" if is_list_ref else "at::TensorList"
    if inner == "Tensor?":
        return f"const c10::List<{profile.cpp_optional}<at::Tensor>> &"
    if inner in _LIST_CLASSES:
        return _LIST_CLASSES[inner]
    if inner == "Scalar":
        return "at::ArrayRef<at::Scalar>"
    return f"at::ArrayRef<{argument_type(inner, profile, symint=symint, ilist=ilist)}>"


def structured_type(type_: str, profile: Profile) -> str:
    """As a structured operator's `meta` and `impl` take it."""
    if value := _value_type(type_, profile, symint=False):
        return value
    if type_ in ("Tensor", "Scalar"):
        return f"const at::{type_} &"
    if type_ in ("Tensor?", "Scalar?"):
        return f"at::Optional{type_[:-1]}Ref"
    inner = element(type_)
    if type_.endswith("?"):
        if inner.endswith("]") and element(inner) == "int":
            return "at::OptionalIntArrayRef"
        return f"{profile.cpp_optional}<{structured_type(inner, profile)}>"
    if inner == "Tensor":
        is_reference = STRUCTURED_LIST_REFS in profile.behaviours
        return "const at::ITensorListRef &" if is_reference else "at::ITensorListRef"
    if inner == "Tensor?":
        return "at::IOptTensorListRef"
    return _LIST_CLASSES.get(inner) or f"at::ArrayRef<{structured_type(inner, profile)}>"


def return_type(type_: str, profile: Profile, reference: str = "") -> str:
    """`reference` is how a tensor that was written to is returned, such as `at::Tensor &`."""
    if value := _value_type(type_, profile, symint=True):
        return value
    if type_ in ("Tensor", "Scalar"):
        return reference or f"at::{type_}"
    if type_ == "Tensor?":
        return f"{profile.cpp_optional}<{reference or 'at::Tensor'}>"
    if type_.endswith("?"):
        raise NoCppTypeError("among optional returns, only plain values and `Tensor?` have one")
    if reference:
        raise NoCppTypeError("a list that is written to is not returned; return `()`")
    if list_size(type_):
        raise NoCppTypeError("a returned list cannot have a fixed size")
    return f"::std::vector<{return_type(element(type_), profile)}>"


def returns_type(returns: Sequence[Argument], profile: Profile, reference: str = "") -> str:
    types = [
        return_type(each.type, profile, reference if each.is_write else "") for each in returns
    ]
    if len(types) == 1:
        return types[0]
    return f"::std::tuple<{','.join(types)}>" if types else "void"


def default_value(default: str, type_: str, profile: Profile, *, symint: bool) -> str:
    if default == "None" and type_ == "Tensor?":
        return "{}"
    if type_.endswith("?"):
        if default == "None":
            return profile.cpp_defaults["None"]
        return default_value(default, element(type_), profile, symint=symint)
    if type_ == "str" and len(default) > 1 and default[0] == default[-1] == "'":
        return '"' + default[1:-1].replace("\\'", "'").replace('"', '\\"') + '"'
    if type_.endswith("]"):
        if default.startswith("[") and default.endswith("]"):
            return f"{{{default[1:-1]}}}"
        is_one_symint = symint and default.isdigit() and element(type_) == "SymInt"
        if is_one_symint and SYMINT_LIST_DEFAULTS in profile.behaviours:
            return f"c10::SymInt({default})"
        if not list_size(type_):
            raise NoCppTypeError("a list of no fixed size needs a default in brackets")
    return profile.cpp_defaults.get(default, default)


def is_value_type(type_: str) -> bool:
    inner = type_.rstrip("?")
    return element(inner) == "bool" if inner.endswith("]") else inner not in ("Tensor", "Scalar")


def _value_type(type_: str, profile: Profile, symint: bool) -> str | None:
    """For the types that every API passes by value."""
    inner = element(type_)
    if inner == type_:
        if type_ in ("Tensor", "Scalar"):
            return None
        if type_ == "SymInt" and not symint and SYMINT_KERNELS in profile.behaviours:
            return "int64_t"
        if type_ not in profile.cpp_types:
            raise NoCppTypeError("torchgen can parse it, but generates no C++ for it")
        return profile.cpp_types[type_]
    if type_.endswith("?"):
        value = _value_type(inner, profile, symint)
        return value and f"{profile.cpp_optional}<{value}>"
    if inner != "bool":
        return None
    if not list_size(type_):
        raise NoCppTypeError("a list of `bool` needs a fixed size, as in `bool[2]`")
    return f"::std::array<bool,{list_size(type_)}>"
