"""From an entry to its C++: definitions, their places in a hover, and the stub of a missing one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from oplens.aten.features.file import NativeFile
from oplens.aten.features.parts import Role, Spot, operator_at, spot_at
from oplens.aten.kernels.certainty import home_of
from oplens.aten.kernels.defined import Defined, Site
from oplens.aten.kernels.demands import Demand, demands_behind, demands_of
from oplens.aten.kernels.overloads import best_fits
from oplens.aten.kernels.roots import is_in_checkout, roots_for
from oplens.aten.kernels.rule import MISSING_KERNEL
from oplens.aten.operators import Operator
from oplens.aten.stubs import kernel_stub
from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.errors import UserError
from oplens.engine.features import Location
from oplens.engine.pages import Page, Prose
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_MOST_PLACES_NAMED = 3


def kernel_definitions(file: NativeFile, offset: int) -> list[Location]:
    spot = spot_at(file.analysis, offset)
    demands = (demands_at(file, spot) if spot else []) or _demands_at_hint(file, offset)
    return [Location(*site) for demand in demands for site in _sites(file, demand)]


def demands_at(file: NativeFile, spot: Spot) -> list[Demand]:
    operator, part = spot.operator, spot.part
    own = list(demands_of(file.analysis.families[operator.family], operator))
    if part.role is Role.KERNEL:
        return [each for each in own if each.place.span == part.span]
    if part.role is Role.NAME:
        return [each for each in own if not each.is_meta and not each.is_written]
    return [each for each in own if each.is_meta and part.key == "structured"]


def places_of_operator(file: NativeFile, operator: Operator) -> Page:
    family = file.analysis.families[operator.family]
    return places(file, demands_behind(family, operator))


def places(file: NativeFile, demands: Iterable[Demand]) -> Page:
    """A sentence for each of those that the sources define."""
    sentences: dict[Prose, None] = {}
    for demand in demands:
        if sites := _sites(file, demand)[:_MOST_PLACES_NAMED]:
            what = "The meta function" if demand.is_meta else quoted(demand.name)
            where = ", ".join(_shown(file, site) for site in sites)
            sentences[Prose(f"{what} is defined in {where}.")] = None
    return tuple(sentences)


def stub_fixes(file: NativeFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    """Writes just the missing function: the operator's other kernels may exist."""
    operator = operator_at(file.analysis, diagnostic.span.start)
    if diagnostic.rule is not MISSING_KERNEL or operator is None:
        return
    for demand in demands_of(file.analysis.families[operator.family], operator):
        if file.locate(demand.place).span != diagnostic.span:
            continue
        try:
            stub = kernel_stub(file.analysis, operator, next(iter(demand.keys), None))
        except UserError:
            continue
        if stub.file_name:
            path = _new_path(file, demand, stub.file_name)
            what = "the meta function" if demand.is_meta else quoted(demand.name)
            title = f"Write a stub of {what} to {quoted(_relative(path, file.path.parent))}"
            yield Fix(title, (Edit(Span(0, 0), stub.text, path),), safe=True, automatic=False)


def _demands_at_hint(file: NativeFile, offset: int) -> list[Demand]:
    """The implicit kernel's inlay hint stands at the end of the signature."""
    operator = operator_at(file.analysis, offset)
    if operator is None or operator.entry.func is None:
        return []
    if offset != file.locate(operator.at(operator.entry.func)).span.end:
        return []
    own = demands_of(file.analysis.families[operator.family], operator)
    return [each for each in own if not each.is_meta and not each.is_written]


def _sites(file: NativeFile, demand: Demand) -> list[Site]:
    index = file.workspace.sources.index(roots_for(file.path, file.workspace))
    if index is None:
        return []
    signature = demand.signature(file.analysis.families[demand.owner.family])
    return best_fits(Defined(index).places(demand), signature, file.workspace.files)


def _shown(file: NativeFile, site: Site) -> str:
    line = file.workspace.files.buffer(site.path).position(site.span.start).line + 1
    base = file.path.parents[4 if is_in_checkout(file.path) else 0]
    return f"`{_relative(site.path, base).replace('`', '')}:{line}`"


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _new_path(file: NativeFile, demand: Demand, name: str) -> Path:
    """In the backend's own folder if it has one, since the build links each apart."""
    folder = file.path.parent / home_of(demand.keys).lower()
    wanted = (folder if os.path.isdir(folder) else file.path.parent) / name
    paths = (wanted.with_stem(f"{wanted.stem}{n}") if n > 1 else wanted for n in count(1))
    return next(each for each in paths if not file.workspace.files.exists(each))
