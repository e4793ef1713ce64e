"""The C++ type and default that torchgen gives each type of a signature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Protocol

from oplens_grammar.aten.schema import Argument, Schema, element, list_size

_LIST_CLASSES = {"int": "at::IntArrayRef", "Dimname": "at::DimnameList"}


class CppFacts(Protocol):
    """What differs between releases."""

    def __hash__(self) -> int: ...
    @property
    def cpp_types(self) -> Mapping[str, str]: ...
    @property
    def cpp_defaults(self) -> Mapping[str, str]: ...
    @property
    def cpp_optional(self) -> str: ...
    @property
    def has_symint_functions(self) -> bool: ...
    @property
    def counts_symint_returns(self) -> bool: ...
    @property
    def wraps_symint_defaults(self) -> bool: ...
    @property
    def has_public_list_refs(self) -> bool: ...


class NoCppTypeError(Exception):
    """The message says why, for the user."""


def has_symint_form(schema: Schema, facts: CppFacts) -> bool:
    """Whether the operator has `_symint` functions beside those that take plain integers."""
    returns = schema.returns if facts.counts_symint_returns else ()
    is_symbolic = schema.has_symint or any(each.base == "SymInt" for each in returns)
    return is_symbolic and facts.has_symint_functions


@lru_cache(maxsize=1024)
def argument_type(
    type_: str, facts: CppFacts, *, symint: bool, by_reference: bool = False, ilist: bool = False
) -> str:
    """As the public API and the dispatcher take it.

    `by_reference` is for a tensor that is written to, and `ilist` for structured operators.
    """
    if value := _value_type(type_, facts, symint):
        return value
    if type_ in ("Tensor", "Tensor?") and by_reference:
        return "at::Tensor &"
    if type_ in ("Tensor", "Scalar"):
        return f"const at::{type_} &"
    if type_ in ("Tensor?", "Scalar?"):
        return f"const {facts.cpp_optional}<at::{type_[:-1]}> &"
    inner = element(type_)
    symint = symint or not facts.has_symint_functions
    symbolic = "Sym" if symint and type_.startswith("SymInt") else ""
    if type_.endswith("?"):
        with_own_class = ("int", "SymInt") if facts.has_symint_functions else ("int",)
        if inner.endswith("]") and element(inner) in with_own_class:
            return f"at::Optional{symbolic}IntArrayRef"
        return f"{facts.cpp_optional}<{argument_type(inner, facts, symint=symint, ilist=ilist)}>"
    if inner == "SymInt":
        return "c10::SymIntArrayRef" if symbolic else "at::IntArrayRef"
    if inner == "Tensor":
        is_list_ref = ilist and facts.has_public_list_refs
        return "const at::ITensorListRef &" if is_list_ref else "at::TensorList"
    if inner == "Tensor?":
        return f"const c10::List<{facts.cpp_optional}<at::Tensor>> &"
    if inner in _LIST_CLASSES:
        return _LIST_CLASSES[inner]
    if inner == "Scalar":
        return "at::ArrayRef<at::Scalar>"
    return f"at::ArrayRef<{argument_type(inner, facts, symint=symint, ilist=ilist)}>"


def structured_type(type_: str, facts: CppFacts) -> str:
    """As a structured operator's `meta` and `impl` take it."""
    if value := _value_type(type_, facts, symint=False):
        return value
    if type_ in ("Tensor", "Scalar"):
        return f"const at::{type_} &"
    if type_ in ("Tensor?", "Scalar?"):
        return f"at::Optional{type_[:-1]}Ref"
    inner = element(type_)
    if type_.endswith("?"):
        if inner.endswith("]") and element(inner) == "int":
            return "at::OptionalIntArrayRef"
        return f"{facts.cpp_optional}<{structured_type(inner, facts)}>"
    if inner == "Tensor":
        return "const at::ITensorListRef &" if facts.has_public_list_refs else "at::ITensorListRef"
    if inner == "Tensor?":
        return "at::IOptTensorListRef"
    return _LIST_CLASSES.get(inner) or f"at::ArrayRef<{structured_type(inner, facts)}>"


def return_type(type_: str, facts: CppFacts, reference: str = "") -> str:
    """`reference` is how a tensor that was written to is returned, such as `at::Tensor &`."""
    if value := _value_type(type_, facts, symint=True):
        return value
    if type_ in ("Tensor", "Scalar"):
        return reference or f"at::{type_}"
    if type_ == "Tensor?":
        return f"{facts.cpp_optional}<{reference or 'at::Tensor'}>"
    if type_.endswith("?"):
        raise NoCppTypeError("among optional returns, only plain values and `Tensor?` have one")
    if reference:
        raise NoCppTypeError("a list that is written to is not returned; return `()`")
    if list_size(type_):
        raise NoCppTypeError("a returned list cannot have a fixed size")
    return f"::std::vector<{return_type(element(type_), facts)}>"


def returns_type(returns: Sequence[Argument], facts: CppFacts, reference: str = "") -> str:
    types = [return_type(each.type, facts, reference if each.is_write else "") for each in returns]
    if len(types) == 1:
        return types[0]
    return f"::std::tuple<{','.join(types)}>" if types else "void"


def default_value(default: str, type_: str, facts: CppFacts, *, symint: bool) -> str:
    if default == "None" and type_ == "Tensor?":
        return "{}"
    if type_.endswith("?"):
        if default == "None":
            return facts.cpp_defaults["None"]
        return default_value(default, element(type_), facts, symint=symint)
    if type_ == "str" and len(default) > 1 and default[0] == default[-1] == "'":
        return '"' + default[1:-1].replace("\\'", "'").replace('"', '\\"') + '"'
    if type_.endswith("]"):
        if default.startswith("[") and default.endswith("]"):
            return f"{{{default[1:-1]}}}"
        is_one_symint = symint and default.isdigit() and element(type_) == "SymInt"
        if is_one_symint and facts.wraps_symint_defaults:
            return f"c10::SymInt({default})"
        if not list_size(type_):
            raise NoCppTypeError("a list of no fixed size needs a default in brackets")
    return facts.cpp_defaults.get(default, default)


def is_value_type(type_: str) -> bool:
    inner = type_.rstrip("?")
    return element(inner) == "bool" if inner.endswith("]") else inner not in ("Tensor", "Scalar")


def _value_type(type_: str, facts: CppFacts, symint: bool) -> str | None:
    """For the types that every API passes by value."""
    inner = element(type_)
    if inner == type_:
        if type_ in ("Tensor", "Scalar"):
            return None
        if type_ == "SymInt" and not symint and facts.has_symint_functions:
            return "int64_t"
        if type_ not in facts.cpp_types:
            raise NoCppTypeError("torchgen can parse it, but generates no C++ for it")
        return facts.cpp_types[type_]
    if type_.endswith("?"):
        value = _value_type(inner, facts, symint)
        return value and f"{facts.cpp_optional}<{value}>"
    if inner != "bool":
        return None
    if not list_size(type_):
        raise NoCppTypeError("a list of `bool` needs a fixed size, as in `bool[2]`")
    return f"::std::array<bool,{list_size(type_)}>"
