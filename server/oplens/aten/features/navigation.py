"""Definitions and references, from a position in native_functions.yaml."""

from __future__ import annotations

from oplens.aten.derivatives.section import derivative_locations
from oplens.aten.features.elsewhere import elsewhere
from oplens.aten.features.file import NativeFile
from oplens.aten.features.kernels import kernel_definitions
from oplens.aten.features.parts import Role, spot_at
from oplens.aten.features.tags import declarations
from oplens.aten.features.things import Sort, Thing, references_in, thing_at
from oplens.engine.features import Location, Reference


def definitions(file: NativeFile, offset: int) -> list[Location]:
    spot = spot_at(file.analysis, offset)
    beyond = kernel_definitions(file, offset)
    if spot and spot.part.role is Role.NAME:
        beyond += derivative_locations(file, spot.operator)
    if beyond:
        return beyond
    thing = thing_at(spot)
    if spot is None or thing is None:
        return []
    if spot.part.role is Role.AUTOGEN and file.analysis.entry_named(thing.name) is None:
        # A generated operator has no text of its own but the signature that it is made from.
        return [file.locate(spot.operator.at_name)]
    return [each.location for each in occurrences(file, thing) if each.is_declaration]


def references(file: NativeFile, offset: int) -> list[Reference]:
    thing = thing_at(spot_at(file.analysis, offset))
    return occurrences(file, thing) if thing else []


def occurrences(file: NativeFile, thing: Thing) -> list[Reference]:
    """In every file that can name the thing."""
    found = references_in(file.analysis, file.path, thing)
    if thing.sort is Sort.TAG and file.tags:
        return [*declarations(*file.tags, thing.name), *found]
    return [*found, *elsewhere(file, thing)]
