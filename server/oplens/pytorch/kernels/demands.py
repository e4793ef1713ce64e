"""The C++ functions that an entry obliges its author to define."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.lint.findings import Place
from oplens.engine.workspace.derived import derived
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens.pytorch.routing import Origin, registrations, structured_out
from oplens_codegen.signatures import NoCppTypeError, Signature


class Sought(NamedTuple):
    """As much of a demand as it takes to find its definitions and count them."""

    name: str
    scope: str
    is_structured: bool
    is_meta: bool
    home: str
    """The device whose sources hold it."""
    operator: str
    """Its operator's C++ name."""


class Demand(NamedTuple):
    """A kernel as one line of `dispatch` names it, an implicit kernel, or a meta function."""

    owner: Operator
    keys: tuple[str, ...]
    """Empty for a meta function."""
    name: str
    """As in the YAML, and in the macro that defines a structured function."""
    scope: str
    is_structured: bool
    place: Place
    is_written: bool = False
    """Whether `place` holds the name."""

    @property
    def is_meta(self) -> bool:
        return not self.keys

    def signature(self, family: Family) -> Signature | None:
        """None where torchgen would have no C++ for it."""
        from oplens.pytorch import cpp_api

        if not self.owner.schema.complete:
            return None
        try:
            if self.is_meta:
                return cpp_api.meta_signature(family, self.owner)
            return cpp_api.kernel_signature(self.owner, self.keys[0])
        except NoCppTypeError:
            return None


def demands_of(family: Family, operator: Operator) -> Iterator[Demand]:
    """Those that stand in its own entry. What torchgen writes itself is left out."""
    lines: dict[Place, Demand] = {}
    for key, origin, owner, kernel in registrations(family, operator).values():
        if kernel and owner is operator and origin in (Origin.WRITTEN, Origin.STRUCTURED):
            place = operator.at(kernel.written.word) if kernel.written else operator.at_name
            if known := lines.get(place):
                if known.is_structured == (origin is Origin.STRUCTURED):
                    lines[place] = known._replace(keys=(*known.keys, key))
                continue
            is_structured, is_written = origin is Origin.STRUCTURED, kernel.written is not None
            lines[place] = Demand(
                operator, (key,), kernel.name, kernel.namespace, is_structured, place, is_written
            )
    yield from lines.values()
    group = family.group_of(operator) if operator.structured else None
    if group and group.functional:
        name = group.functional.name.replace(".", "_")
        yield Demand(operator, (), name, "at::meta", True, operator.at_key("structured"))


@derived
def demands_in(family: Family) -> list[Demand]:
    written = (each for each in family.operators if not each.source)
    return [demand for each in written for demand in demands_of(family, each)]


def demands_behind(family: Family, operator: Operator) -> list[Demand]:
    """Its own, and those of the structured operator that it delegates to."""
    owners = dict.fromkeys((operator, structured_out(family, operator) or operator))
    return [demand for owner in owners for demand in demands_of(family, owner)]
