"""The C++ functions that define an operator's kernels, with the signatures that they are due."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.sources.comparison import Comparison, Function
from oplens.engine.sources.index import CppIndex
from oplens.engine.workspace.derived import derived
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens.pytorch.grouping import Family
from oplens.pytorch.kernels.defined import Defined
from oplens.pytorch.kernels.demands import Demand, demands_in, demands_of
from oplens.pytorch.operators import Operator
from oplens_codegen.signatures import Signature


class KernelFunction(NamedTuple):
    demand: Demand
    function: Function
    signature: Signature


def kernel_functions(
    index: CppIndex, analysis: NativeAnalysis, operator: Operator
) -> Iterator[KernelFunction]:
    """For each demand of its own entry: those that agree, and those that were meant to.

    A function that a macro makes is left out, since its header cannot be rewritten.
    """
    family, comparison = analysis.families[operator.family], Comparison(index, ATEN_TYPES)
    for demand in demands_of(family, operator):
        if not (signature := due(demand, family)):
            continue
        candidates = Defined(index).candidates(demand)
        rivals = rivals_of(demand, analysis)
        differing = comparison.mismatches(candidates, [signature], rivals.copy)
        functions = [each.function for each in differing if not each.is_misplaced]
        for function in (*functions, *comparison.agreeing(candidates, signature)):
            if not function.definition.through:
                yield KernelFunction(demand, function, signature)


def due(demand: Demand, family: Family) -> Signature | None:
    """As the comparison takes it. The macro of a structured function gives its class and result."""
    signature = demand.signature(family)
    if signature and demand.is_structured:
        return signature._replace(scope=demand.scope, returns="")
    return signature


def rivals_of(demand: Demand, analysis: NativeAnalysis) -> list[Signature]:
    """What the file's other operators ask of a function with this name."""
    signatures = (
        due(other, family)
        for other, family in namesakes(analysis, demand.name)
        if other.owner is not demand.owner
        and (other.is_structured, other.is_meta) == (demand.is_structured, demand.is_meta)
    )
    return list(filter(None, signatures))


def namesakes(analysis: NativeAnalysis, name: str) -> list[tuple[Demand, Family]]:
    families = (analysis.families[key] for key in _demanders(analysis).get(name, ()))
    return [
        (each, family) for family in families for each in demands_in(family) if each.name == name
    ]


@derived
def _demanders(analysis: NativeAnalysis) -> dict[str, list[str]]:
    """The keys of the families that demand each name."""
    found: dict[str, list[str]] = {}
    for key in analysis.families:
        for name in analysis.summary(key, _names_demanded):
            found.setdefault(name, []).append(key)
    return found


@derived
def _names_demanded(family: Family) -> tuple[str, ...]:
    return tuple({each.name for each in demands_in(family)})
