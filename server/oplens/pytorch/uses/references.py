"""The places in Python, C++ and PyTorch's lists that name one operator."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from oplens.engine.ide.features import Reference
from oplens.engine.lint.diagnostics import Location
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.ide.cpp_section import sites_of
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.kernels.demands import demands_behind
from oplens.pytorch.operators import Operator
from oplens.pytorch.uses.index import PlacedUse, includes_of, listed_uses_of, uses_of
from oplens_grammar.aten.schema import Name
from oplens_grammar.text import Span
from oplens_grammar.uses.use import Use


def references_to(file: NativeFile, operator: Operator, near: Path) -> Iterator[Reference]:
    """In the project of its declaration, and in that of `near`."""
    family = file.analysis.families[operator.family]
    for demand in demands_behind(family, operator):
        yield from (Reference(site, False, "kernel") for site in sites_of(file, demand))
    for start in dict.fromkeys((file.path, near)):
        for path, use in _uses(operator.schema.name, start, file.workspace):
            yield Reference(Location(path, _written_span(use)), False, use.kind)


def _uses(name: Name, start: Path, workspace: Workspace) -> Iterator[PlacedUse]:
    overloads = (None, name.overload, name.overload or "default")
    named = (*listed_uses_of(name.stem, start, workspace), *uses_of(name.stem, start, workspace))
    yield from (
        each for each in named if each.use.kind != "include" and each.use.overload in overloads
    )
    yield from includes_of(name.base, start, workspace)


def _written_span(use: Use) -> Span:
    """The name, with the overload if that follows it."""
    end = use.overload_span.end
    return Span(use.start, end) if end > use.start else use.name_span
