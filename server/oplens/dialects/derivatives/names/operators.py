"""The names under which C++ calls operators and their kernels."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.cpp_api import public_name
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.names import family_of, parse_name

_SUFFIXES = re.compile(r"(?:_symint)?(?:_outf?)?\Z")
_CORE_OPERATORS = ("add", "conj", "mul", "sum", "where", "zeros_like")


def has_all_of_aten(native: NativeAnalysis) -> bool:
    """A file with a few operators says nothing about the others that a formula may call."""
    return all(name in native.families for name in _CORE_OPERATORS)


def cpp_names(operator: Operator) -> Iterator[str]:
    for symint in (False, True) if operator.has_symint_form else (False,):
        for faithful in (False, True) if operator.schema.outs else (False,):
            yield public_name(operator, faithful=faithful, symint=symint)


def function_names(family: Family) -> set[str]:
    return _names_of_variant(family, "function")


def method_names(family: Family) -> set[str]:
    return _names_of_variant(family, "method")


def _names_of_variant(family: Family, variant: str) -> set[str]:
    # An entry with an error may be meant to have either variant.
    operators = {*family.written, *family.operators}
    wanted = (each for each in operators if variant in each.variants or each.faults)
    return {name for each in wanted for name in cpp_names(each)}


def kernel_names(family: Family) -> set[str]:
    return {kernel.name for each in family.written for kernel in each.kernels.values()}


def operators_called(native: NativeAnalysis, name: str) -> list[Operator]:
    family = native.families.get(family_of(parse_name(_SUFFIXES.sub("", name, count=1))))
    return [each for each in family.operators if name in cpp_names(each)] if family else []


def operators_with_kernel(native: NativeAnalysis, name: str) -> list[Operator]:
    keys = (key for key in native.families if name in native.summary(key, kernel_names))
    written = (each for key in keys for each in native.families[key].written)
    return [each for each in written if any(k.name == name for k in each.kernels.values())]
