"""Looks up in the C++ index what an entry demands."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from oplens.engine.lint.diagnostics import Location
from oplens.engine.workspace.derived import derived
from oplens.pytorch.kernels.demands import Demand, Sought
from oplens.pytorch.kernels.nearest import Names

if TYPE_CHECKING:
    from oplens.engine.sources.index import CppIndex, Definition

    _Table = dict[str, list[Definition]]

_MACROS = {
    "impl": ("TORCH_IMPL_FUNC",),
    "meta": tuple(f"TORCH_{kind}META_FUNC{n}" for kind in ("", "PRECOMPUTE_") for n in ("", "2")),
}
_CLASS = "structured_"


class Defined:
    """The kernels and meta functions in one version of the sources."""

    def __init__(self, index: CppIndex) -> None:
        self.index = index
        self._structured = _structured_functions(index)

    def candidates(self, demand: Demand) -> list[Definition]:
        """Every overload of that name."""
        if demand.is_structured:
            return self._table(demand).get(demand.name, [])
        return self.within_scope(self.index.definitions(demand.name), demand)

    @staticmethod
    def within_scope(namesakes: list[Definition], demand: Demand) -> list[Definition]:
        """Leaves out the members of classes and of other namespaces, by their qualifiers."""
        return [each for each in namesakes if _may_qualify(each.qualifier, demand.scope)]

    def paths(self, demand: Demand | Sought) -> list[str]:
        """Those of `candidates`."""
        if demand.is_structured:
            return [str(each.path) for each in self._table(demand).get(demand.name, ())]
        namesakes = self.index.outline(demand.name)
        return [path for qualifier, path in namesakes if _may_qualify(qualifier, demand.scope)]

    def places(self, demand: Demand) -> list[Location]:
        return [each.location for each in self.candidates(demand)]

    def has(self, demand: Demand | Sought) -> bool:
        return bool(self.paths(demand))

    def in_other_form(self, demand: Demand) -> list[Location]:
        """A plain function where a structured kernel is due, or the reverse."""
        other = demand._replace(is_structured=not demand.is_structured)
        return [] if demand.is_meta else self.places(other)

    def slips(self, demand: Demand) -> list[str]:
        """The names that would satisfy the demand, and that its own may be a slip for."""
        names = Names(self._table(demand)) if demand.is_structured else self._function_names
        near = names.slips(demand.name, demand.keys)
        return [each for each in near if self.has(demand._replace(name=each))]

    @cached_property
    def _function_names(self) -> Names:
        return Names(self.index.names())

    def _table(self, demand: Demand | Sought) -> _Table:
        return self._structured["meta" if demand.is_meta else "impl"]


def _may_qualify(qualifier: str, scope: str) -> bool:
    return not qualifier or f"::{scope}::".endswith("::" + qualifier.removeprefix("::"))


@derived
def _structured_functions(index: CppIndex) -> dict[str, _Table]:
    return {method: _methods(index, method) for method in _MACROS}


def _methods(index: CppIndex, method: str) -> _Table:
    """By the name of their class, whether a macro defines them or they are spelt out."""
    found: dict[str, dict[Location, Definition]] = {}
    for each in index.definitions(method):
        namespace, _, owner = each.qualifier.removesuffix("::").rpartition("::")
        if owner.startswith(_CLASS):
            # Both ways are compared as functions of the namespace that holds the class.
            each = each._replace(qualifier=namespace and namespace + "::")
            found.setdefault(owner.removeprefix(_CLASS), {})[each.location] = each
    for macro in _MACROS[method]:
        for call in index.calls(macro):
            name = "_".join(call.arguments)
            found.setdefault(name, {})[call.location] = call.as_definition(name)
    return {name: list(places.values()) for name, places in found.items()}
