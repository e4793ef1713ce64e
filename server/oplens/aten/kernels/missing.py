"""Finds the kernels without a definition. An edit costs only the families that it changes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.grouping import Family
from oplens.aten.kernels.certainty import home_of, is_external, is_own, sure_homes
from oplens.aten.kernels.defined import Defined
from oplens.aten.kernels.demands import Demand, demands_of
from oplens.aten.kernels.nearest import is_slip
from oplens.aten.kernels.roots import is_in_checkout
from oplens.aten.kernels.rule import MISSING_KERNEL
from oplens.engine.checks import Finding, replacement
from oplens.engine.cpp.index import CppIndex
from oplens.engine.diagnostics import Diagnostic, Related
from oplens.engine.errors import UserError
from oplens.engine.files import Files
from oplens.engine.versions import Version
from oplens.engine.workspace import Workspace
from oplens_grammar.tokens import quoted

_ATEN_CODE = re.compile(r"(?:namespace\s|::)\s*native\s*(?:\{|::)|TORCH_(?:IMPL|META)_FUNC")
_MOST_FILES_SAMPLED = 20


class _Absence(NamedTuple):
    finding: Finding
    related: tuple[Related, ...]
    slip_of: str | None
    """A defined name that is one character away."""


class _Tally(NamedTuple):
    found: list[tuple[str, Demand]]
    """With their homes."""
    absent: list[tuple[str, Demand]]


class Survey:
    """One file against one version of the sources."""

    def __init__(self, path: Path, index: CppIndex, files: Files) -> None:
        self.defined = Defined(index)
        self._files = files
        self._in_checkout = is_in_checkout(path)
        self._families: Mapping[str, Family] = {}
        self._version: Version | None = None
        self._tallies: dict[Family, _Tally] = {}
        self._found: Counter[str] = Counter()
        self._absent: Counter[str] = Counter()
        self._used: Counter[str] = Counter()
        self._lacking: dict[str, dict[Demand, Family]] = {}
        self._absences: dict[Demand, _Absence] = {}
        self._has_aten_code: bool | None = None

    def diagnostics(self, analysis: NativeAnalysis) -> list[Diagnostic]:
        old, new = self._families, analysis.families
        changed = analysis.version.changed_since(self._version)
        keys = old.keys() | new.keys() if changed is None else changed
        before, after = ({each[key] for key in keys if key in each} for each in (old, new))
        for family in before - after:
            self._remove(family)
        for family in after - before:
            self._add(family)
        self._families, self._version = new, analysis.version
        if not any(self._lacking.values()) or not self._sources_are_atens():
            return []
        # A deleted file stays in the index until the next scan.
        return [
            finding.resolve(MISSING_KERNEL, analysis.document)._replace(
                related=tuple(r for r in related if r.path and self._files.exists(r.path))
            )
            for finding, related, _ in self._reportable()
        ]

    def _reportable(self) -> Iterator[_Absence]:
        sure = sure_homes(self._found, self._absent, in_checkout=self._in_checkout)
        for home, lacking in self._lacking.items():
            if home in sure:
                yield from (self._absence(*each) for each in lacking.items())
            elif is_external(home) and self._found[home]:
                # It may be defined elsewhere, but hardly beside an unused twin of nearly its name.
                for absence in (self._absence(*each) for each in lacking.items()):
                    twin = absence.slip_of
                    if twin and not self._used[twin] and home.lower() in twin.lower():
                        yield absence

    def _add(self, family: Family) -> None:
        tally = self._tallies[family] = _Tally([], [])
        for home, demand in _local_demands(family):
            if self.defined.has(demand):
                tally.found.append((home, demand))
                self._found[home] += 1
                self._used[demand.name] += 1
            elif not self.defined.index.might_define(demand.name):
                tally.absent.append((home, demand))
                self._absent[home] += 1
                if _is_settled(demand):
                    self._lacking.setdefault(home, {})[demand] = family

    def _remove(self, family: Family) -> None:
        found, absent = self._tallies.pop(family)
        self._found.subtract(home for home, _ in found)
        self._absent.subtract(home for home, _ in absent)
        self._used.subtract(demand.name for _, demand in found)
        for home, demand in absent:
            self._lacking.get(home, {}).pop(demand, None)
            self._absences.pop(demand, None)

    def _sources_are_atens(self) -> bool:
        """Unrelated C++ may well define an `add`, but not in a `native` namespace."""
        if self._has_aten_code is None:
            index = self.defined.index
            kernels = (demand for tally in self._tallies.values() for _, demand in tally.found)
            others = chain(
                (call.path for call in index.calls("TORCH_IMPL_FUNC")),
                (each.path for name in index.names() for each in index.definitions(name)),
            )
            paths = chain(
                (site.path for demand in kernels for site in self.defined.places(demand)),
                filter(_may_hold_kernels, others),
            )
            sample = islice(_distinct(paths), _MOST_FILES_SAMPLED)
            self._has_aten_code = any(map(self._is_aten_code, sample))
        return self._has_aten_code

    def _is_aten_code(self, path: Path) -> bool:
        try:
            return self._in_checkout or bool(_ATEN_CODE.search(self._files.buffer(path).text))
        except UserError:
            return False

    def _absence(self, demand: Demand, family: Family) -> _Absence:
        if demand not in self._absences:
            self._absences[demand] = _describe(demand, family, self.defined)
        return self._absences[demand]


_demands: WeakKeyDictionary[Family, list[tuple[str, Demand]]] = WeakKeyDictionary()
_surveys: WeakKeyDictionary[Workspace, dict[Path, Survey]] = WeakKeyDictionary()


def survey_of(path: Path, index: CppIndex, workspace: Workspace) -> Survey:
    surveys = _surveys.setdefault(workspace, {})
    if path not in surveys or surveys[path].defined.index is not index:
        surveys[path] = Survey(path, index, workspace.files)
    return surveys[path]


def _may_hold_kernels(path: Path) -> bool:
    """A copy made for running torchgen has its templates, and an installation has headers."""
    return path.parent.name != "templates" and not path.suffix.endswith(("h", "hpp"))


def _distinct(paths: Iterator[Path]) -> Iterator[Path]:
    seen = set()
    for path in paths:
        if path not in seen:
            seen.add(path)
            yield path


def _is_settled(demand: Demand) -> bool:
    """An entry with an error has been reported, and may be about to need other kernels."""
    owner = demand.owner
    return owner.schema.complete and not owner.faults and demand.name.isidentifier()


def _local_demands(family: Family) -> list[tuple[str, Demand]]:
    """With their homes. They outlive a survey, which each edit to the C++ starts anew."""
    if family not in _demands:
        written = (each for each in family.operators if not each.source)
        demands = (demand for each in written for demand in demands_of(family, each))
        homed = ((home_of(demand.keys), demand) for demand in demands)
        _demands[family] = [(home, each) for home, each in homed if is_own(each.name, home)]
    return _demands[family]


def _describe(demand: Demand, family: Family, defined: Defined) -> _Absence:
    if demand.is_meta:
        what = f"the meta function {quoted(demand.name)}"
    elif demand.is_written:
        what = f"the kernel {quoted(demand.name)}"
    else:
        what = f"{quoted(demand.name)}, the kernel of an entry without `dispatch`"
    message = f"no C++ source defines {what}"
    finding, related, slip_of = Finding(demand.place, ""), [], None
    if sites := defined.in_other_form(demand):
        wanted = "with `TORCH_IMPL_FUNC`" if demand.is_structured else "as a plain function"
        message += f" {wanted}"
        related = [Related(sites[0].span, "It is defined in the other form", sites[0].path)]
    elif near := defined.nearest(demand):
        site = defined.places(near)[0]
        related = [Related(site.span, f"{quoted(near.name)} is defined here", site.path)]
        slip_of = near.name if is_slip(demand.name, near.name) else None
        if demand.is_written:
            message += f"; did you mean {quoted(near.name)}?"
            written = demand.owner.kernels[demand.keys[0]].qualified.removesuffix(demand.name)
            repair = replacement(demand.place, written + near.name, safe=False)
            # A new kernel is often named like its sibling: only a slip is mended in bulk.
            finding = finding.or_else((repair._replace(automatic=slip_of is not None),))
        else:
            message += f"; the nearest name is {quoted(near.name)}"
    if signature := demand.signature(family):
        bare = tuple(each._replace(default=None) for each in signature.parameters)
        declaration = signature._replace(parameters=bare).declaration(qualified=True)
        message += f"{' Expected' if message.endswith('?') else '; expected'} `{declaration}`"
    return _Absence(finding._replace(message=message), tuple(related), slip_of)
