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
from oplens.pytorch.uses.index import CppUses, uses_of
from oplens_grammar.aten.schema import Name
from oplens_grammar.uses.use import Use


def references_to(file: NativeFile, operator: Operator, near: Path) -> Iterator[Reference]:
    """In the project of its declaration, and in that of `near`."""
    family = file.analysis.families[operator.family]
    for demand in demands_behind(family, operator):
        yield from (Reference(site, False, "kernel") for site in sites_of(file, demand))
    for start in dict.fromkeys((file.path, near)):
        for path, use in _uses(operator.schema.name, start, file.workspace):
            yield Reference(Location(path, use.span), False, use.kind)


def _uses(name: Name, start: Path, workspace: Workspace) -> Iterator[tuple[Path, Use]]:
    overloads = (None, name.overload, name.overload or "default")
    for path, use in uses_of(name.stem, start, workspace):
        if use.kind != "include" and use.overload in overloads:
            yield path, use
    # The header `glow` serves `glow_` too, and that of `__and__` is called `and`.
    in_cpp = uses_of(name.base, start, workspace, [CppUses])
    yield from ((path, use) for path, use in in_cpp if use.kind == "include")
