"""Which named thing stands at a position, and where a native_functions.yaml mentions it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.features.parts import Role, Spot, parts_of
from oplens.aten.operators import Operator
from oplens.engine.features import Location, Reference


class Sort(Enum):
    OPERATOR = auto()
    ARGUMENT = auto()
    KERNEL = auto()
    TAG = auto()


class Thing(NamedTuple):
    sort: Sort
    name: str
    owner: Operator | None = None
    """The entry that an argument belongs to. Other names hold throughout the file."""


_SORTS = {
    Role.NAME: Sort.OPERATOR,
    Role.DELEGATE: Sort.OPERATOR,
    Role.AUTOGEN: Sort.OPERATOR,
    Role.ARGUMENT: Sort.ARGUMENT,
    Role.ARGUMENT_USE: Sort.ARGUMENT,
    Role.KERNEL: Sort.KERNEL,
    Role.TAG: Sort.TAG,
}


def thing_at(spot: Spot | None) -> Thing | None:
    if spot is None or (sort := _SORTS.get(spot.part.role)) is None:
        return None
    return Thing(sort, spot.part.text, spot.operator if sort is Sort.ARGUMENT else None)


def mentions(analysis: NativeAnalysis, thing: Thing) -> Iterator[Spot]:
    """In the order of the entries."""
    for operator in [thing.owner] if thing.owner else analysis.all_entries():
        if _may_mention(operator, thing):
            start = analysis.document.start_of(operator.entry.block)
            for part in parts_of(operator):
                if part.text == thing.name and _SORTS.get(part.role) is thing.sort:
                    yield Spot(operator, part, part.span.shifted(start))


def references_in(analysis: NativeAnalysis, path: Path, thing: Thing) -> list[Reference]:
    """An `autogen` name declares its operator, unless an entry does."""
    declaring = {Role.NAME, Role.ARGUMENT}
    if thing.sort is Sort.OPERATOR and analysis.entry_named(thing.name) is None:
        declaring.add(Role.AUTOGEN)
    found = {
        Reference(Location(path, spot.span), spot.part.role in declaring)
        for spot in mentions(analysis, thing)
    }
    return sorted(found, key=lambda reference: reference.location.span)


def relatives(analysis: NativeAnalysis, operator: Operator) -> list[Operator]:
    """The operator, and the variants and view copies that share its arguments."""
    family = analysis.families[operator.family]
    circles = [[*group, *group.clashes] for group in family.groups]
    circles += [list(filter(None, view)) for view in family.views]
    found = [operator]
    for known in found:
        for circle in (each for each in circles if known in each):
            found += [each for each in circle if each not in found]
    return found


def _may_mention(operator: Operator, thing: Thing) -> bool:
    """Spares most entries the cost of being cut into parts."""
    name = thing.name
    if thing.sort is Sort.TAG:
        return name in operator.tags
    if thing.sort is Sort.KERNEL:
        return any(line.kernel and line.kernel.value == name for line in operator.entry.dispatch)
    if thing.sort is Sort.OPERATOR:
        delegate = operator.delegate.value if operator.delegate else None
        return name in (operator.name, delegate) or any(w.text == name for w in operator.autogen)
    return True
