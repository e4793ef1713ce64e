"""Looks up in the C++ index what an entry demands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from oplens.aten.kernels.demands import Demand
from oplens.aten.kernels.nearest import Names
from oplens_grammar.text import Span

if TYPE_CHECKING:
    from oplens.engine.cpp.index import CppIndex

_MACROS = {
    "impl": ("TORCH_IMPL_FUNC",),
    "meta": tuple(f"TORCH_{kind}META_FUNC{n}" for kind in ("", "PRECOMPUTE_") for n in ("", "2")),
}
_CLASS = "structured_"


class Site(NamedTuple):
    path: Path
    span: Span


_Table = dict[str, list[Site]]
_structured: WeakKeyDictionary[CppIndex, dict[str, _Table]] = WeakKeyDictionary()


class Defined:
    """The kernels and meta functions in one version of the sources."""

    def __init__(self, index: CppIndex) -> None:
        self.index = index
        if index not in _structured:
            _structured[index] = {method: _methods(index, method) for method in _MACROS}
        self._structured = _structured[index]

    def places(self, demand: Demand) -> list[Site]:
        """Every overload of that name."""
        if demand.is_structured:
            return self._table(demand).get(demand.name, [])
        return list(self._functions(demand.name, demand.scope))

    def has(self, demand: Demand) -> bool:
        if demand.is_structured:
            return demand.name in self._table(demand)
        return any(self._functions(demand.name, demand.scope))

    def in_other_form(self, demand: Demand) -> list[Site]:
        """A plain function where a structured kernel is due, or the reverse."""
        other = demand._replace(is_structured=not demand.is_structured)
        return [] if demand.is_meta else self.places(other)

    def nearest(self, demand: Demand) -> Demand | None:
        """The same demand under the nearest name that would satisfy it."""
        names = Names(self._table(demand)) if demand.is_structured else self._function_names
        name = names.nearest(demand.name, lambda each: self.has(demand._replace(name=each)))
        return demand._replace(name=name) if name else None

    @cached_property
    def _function_names(self) -> Names:
        return Names(self.index.names())

    def _table(self, demand: Demand) -> _Table:
        return self._structured["meta" if demand.is_meta else "impl"]

    def _functions(self, name: str, scope: str) -> Iterator[Site]:
        for each in self.index.definitions(name):
            if f"::{scope}::".endswith("::" + each.qualifier.removeprefix("::")):
                yield Site(each.path, each.span)


def _methods(index: CppIndex, method: str) -> _Table:
    """By the name of their class, whether a macro defines them or they are spelt out."""
    found: dict[str, dict[Site, None]] = {}
    for macro in _MACROS[method]:
        for call in index.calls(macro):
            found.setdefault("_".join(call.arguments), {})[Site(call.path, call.span)] = None
    for each in index.definitions(method):
        owner = each.qualifier.removesuffix("::").rpartition("::")[2]
        if owner.startswith(_CLASS):
            found.setdefault(owner.removeprefix(_CLASS), {})[Site(each.path, each.span)] = None
    return {name: list(places) for name, places in found.items()}
