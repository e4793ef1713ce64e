"""References and renames that reach, or start in, derivatives.yaml and backend files."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from oplens.aten.backends.analysis import BackendAnalysis
from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.discovery import operators_for
from oplens.aten.features.dependents import Dependents, Derivative
from oplens.aten.features.file import NativeFile
from oplens.aten.features.things import Sort, Thing, references_in, relatives
from oplens.aten.lookup import operator_named
from oplens.aten.renaming.targets import Target, target_in
from oplens.engine.diagnostics import Edit
from oplens.engine.errors import UserError
from oplens.engine.features import Location, Reference
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Span


class _Start(NamedTuple):
    dependents: Dependents
    thing: Thing
    span: Span


def elsewhere(file: NativeFile, thing: Thing) -> list[Reference]:
    """The thing's occurrences in derivatives.yaml and backend files."""
    return _occurrences(Dependents(file), thing)


def references_from(path: Path, offset: int, workspace: Workspace) -> list[Reference]:
    """In every file, for a position in a derivatives or backend file."""
    start = _start_at(path, offset, workspace)
    if start is None:
        return []
    file = start.dependents.file
    own = references_in(file.analysis, file.path, start.thing)
    return [*own, *_occurrences(start.dependents, start.thing)]


def renamable_from(path: Path, offset: int, workspace: Workspace) -> Span | None:
    target = _target_at(path, offset, workspace)
    return target.span if target else None


def rename_from(path: Path, offset: int, workspace: Workspace, new_name: str) -> list[Edit]:
    from oplens.aten.renaming.rename import rename

    target = _target_at(path, offset, workspace)
    return rename(target, new_name) if target else []


def _occurrences(dependents: Dependents, thing: Thing) -> list[Reference]:
    found: list[Location] = []
    try:
        if thing.sort is Sort.OPERATOR:
            derivatives = dependents.derivatives([thing.name])
            found += [each.locate(each.name.span) for each in derivatives if each.name]
            items = dependents.backend_items([thing.name])
            found += [Location(path, item.span) for path, item in items]
        elif thing.sort is Sort.ARGUMENT and thing.owner:
            names = {each.name for each in relatives(dependents.file.analysis, thing.owner)}
            for each in dependents.derivatives(names):
                if any(argument.name == thing.name for argument in each.entry.schema.arguments):
                    found += map(each.locate, each.uses(thing.name))
    except UserError:
        # A file that cannot be read is no reason to withhold what the others say.
        pass
    return [Reference(location, False) for location in sorted(set(found))]


def _target_at(path: Path, offset: int, workspace: Workspace) -> Target | None:
    start = _start_at(path, offset, workspace)
    if start is None:
        return None
    written = workspace.files.buffer(path).text[slice(*start.span)]
    return target_in(start.dependents, start.thing, start.span, written, offset)


def _start_at(path: Path, offset: int, workspace: Workspace) -> _Start | None:
    native = operators_for(path, workspace)
    if native is None:
        return None
    dependents = Dependents(NativeFile(native[1], native[0], workspace), path)
    analysis = workspace.analysis(path)
    if isinstance(analysis, DerivativesAnalysis):
        block = analysis.document.block_at(offset)
        start = analysis.document.start_of(block)
        entries = (Derivative(path, entry, start) for entry in analysis.entries[block])
        return next(filter(None, (_start_in(each, offset, dependents) for each in entries)), None)
    if isinstance(analysis, BackendAnalysis) and (item := analysis.file.listed_at(offset)):
        return _Start(dependents, Thing(Sort.OPERATOR, item.name), item.span)
    return None


def _start_in(derivative: Derivative, offset: int, dependents: Dependents) -> _Start | None:
    name, inside = derivative.name, offset - derivative.start
    if name and name.span.touches(inside):
        thing = Thing(Sort.OPERATOR, name.text)
        return _Start(dependents, thing, name.span.shifted(derivative.start))
    operator = operator_named(dependents.file.analysis, derivative.entry.name)
    if operator is None:
        return None
    text = derivative.entry.block.text
    for argument in filter(None, (each.name for each in operator.schema.arguments)):
        for span in derivative.uses(argument):
            suffix = 2 if text.startswith(("_p", "_t"), span.end) else 0
            if span.start <= inside <= span.end + suffix:
                thing = Thing(Sort.ARGUMENT, argument, operator.source or operator)
                return _Start(dependents, thing, span.shifted(derivative.start))
    return None
