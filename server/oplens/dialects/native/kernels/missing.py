"""Finds the kernels without a definition. An edit costs only the families that it changes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from oplens.dialects.native.kernels.certainty import home_of, is_external, is_own, sure_homes
from oplens.engine.errors import UserError
from oplens.engine.lint.findings import Finding
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.missing import missing_finding, without_deleted
from oplens.engine.sources.ownership import is_fixture
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.files import Files
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.kernels.defined import Defined
from oplens.pytorch.kernels.demands import Demand, Sought, demands_in
from oplens.pytorch.kernels.roots import is_in_checkout
from oplens_grammar.tokens import quoted

_ATEN_CODE = re.compile(r"(?:namespace\s|::)\s*native\s*(?:\{|::)|TORCH_(?:IMPL|META)_FUNC")
_MOST_FILES_SAMPLED = 20


class _Absence:
    """A kernel without a definition."""

    def __init__(self, demand: Demand, family: Family, defined: Defined) -> None:
        self.demand, self.family, self._defined = demand, family, defined

    @cached_property
    def slips(self) -> list[str]:
        """The defined names that are one character away."""
        return self._defined.slips(self.demand)


class _Tally(NamedTuple):
    """The kernels of one family."""

    found: list[Sought]
    absent: list[tuple[str, _Absence]]
    """Each with its home."""


class Survey:
    """One file against one version of the sources."""

    def __init__(self, path: Path, index: CppIndex, files: Files) -> None:
        self.defined = Defined(index)
        self._path, self._files = path, files
        self._in_checkout = is_in_checkout(path)
        self._tallies: ByFamily[_Tally] = ByFamily()
        self._found: Counter[str] = Counter()
        self._absent: Counter[str] = Counter()
        self._used: dict[str, int] = defaultdict(int)
        self._used_by: dict[tuple[str, str], int] = defaultdict(int)
        self._lacking: dict[str, dict[_Absence, None]] = {}

    def has_sources_of(self, home: str, analysis: NativeAnalysis) -> bool:
        """Whether a kernel of this device that is not found here exists nowhere."""
        self._follow(analysis)
        sure = sure_homes(self._found, self._absent, in_checkout=self._in_checkout)
        return home in sure and self._sources_are_atens

    def _follow(self, analysis: NativeAnalysis) -> None:
        redone = self._tallies.follow(lambda key: self._tally(key, analysis), analysis)
        for key, former in redone.items():
            if former:
                self._count(former, -1)
            if tally := self._tallies.results.get(key):
                self._count(tally, 1)

    def findings(self, analysis: NativeAnalysis) -> Iterator[Finding]:
        self._follow(analysis)
        if not any(self._lacking.values()) or not self._sources_are_atens:
            return
        for absence, twin in self._reportable():
            yield without_deleted(_describe(absence, twin, defined=self.defined), self._files)

    def _reportable(self) -> Iterator[tuple[_Absence, str | None]]:
        """Each with the name that it may be a slip for."""
        sure = sure_homes(self._found, self._absent, in_checkout=self._in_checkout)
        for home, lacking in self._lacking.items():
            if home in sure:
                yield from ((each, self._twin_of(each)) for each in lacking)
            elif is_external(home) and self._found[home]:
                # It may be defined elsewhere, but hardly beside an unused twin of nearly its name.
                for absence in lacking:
                    twin = self._twin_of(absence)
                    if twin and not self._used[twin] and home.lower() in twin.lower():
                        yield absence, twin

    def _tally(self, key: str, analysis: NativeAnalysis) -> _Tally | None:
        if key not in analysis.families:
            return None
        tally = _Tally([], [])
        for number, sought in enumerate(sought_in(key, analysis)):
            if self.defined.has(sought):
                tally.found.append(sought)
            elif not self.defined.index.might_define(sought.name):
                family = analysis.families[key]
                home, demand = local_demands(family)[number]
                tally.absent.append((home, _Absence(demand, family, self.defined)))
        return tally

    def _count(self, tally: _Tally, step: int) -> None:
        """`step` is 1 for a family that has come, and -1 for one that has gone."""
        for sought in tally.found:
            self._found[sought.home] += step
            self._used[sought.name] += step
            self._used_by[sought.name, sought.operator] += step
        for home, absence in tally.absent:
            self._absent[home] += step
            if step < 0:
                self._lacking.get(home, {}).pop(absence, None)
            elif is_settled(absence.demand):
                self._lacking.setdefault(home, {})[absence] = None

    @cached_property
    def _sources_are_atens(self) -> bool:
        """Unrelated C++ may well define an `add`, but not in a `native` namespace."""
        index = self.defined.index
        kernels = (each for tally in self._tallies.results.values() for each in tally.found)
        others = chain(
            (call.path for call in index.calls("TORCH_IMPL_FUNC")),
            (each.path for name in index.names() for each in index.definitions(name)),
        )
        paths = chain(
            (Path(path) for sought in kernels for path in self.defined.paths(sought)),
            filter(_may_hold_kernels, others),
        )
        sampled: set[Path] = set()
        for path in paths:
            if path not in sampled and not is_fixture(path, self._path):
                if self._is_aten_code(path):
                    return True
                sampled.add(path)
                if len(sampled) == _MOST_FILES_SAMPLED:
                    break
        return False

    def _is_aten_code(self, path: Path) -> bool:
        try:
            return self._in_checkout or bool(_ATEN_CODE.search(self._files.buffer(path).text))
        except UserError:
            return False

    def _twin_of(self, absence: _Absence) -> str | None:
        """A kernel that only other operators use is theirs, however alike its name."""
        owner = absence.demand.owner.schema.cpp_name
        free = (
            name for name in absence.slips if not self._used[name] or self._used_by[name, owner]
        )
        return next(free, None)


def _may_hold_kernels(path: Path) -> bool:
    """A copy made for running torchgen has its templates, and an installation has headers."""
    return path.parent.name != "templates" and not path.suffix.endswith(("h", "hpp"))


def is_settled(demand: Demand) -> bool:
    """An entry with an error has been reported, and may be about to need other kernels."""
    owner = demand.owner
    return owner.schema.complete and not owner.faults and demand.name.isidentifier()


@derived
def local_demands(family: Family) -> list[tuple[str, Demand]]:
    """With their homes. They outlive a survey, which each edit to the C++ starts anew."""
    homed = ((home_of(demand.keys), demand) for demand in demands_in(family))
    return [(home, each) for home, each in homed if is_own(each.name, home)]


def sought_in(key: str, analysis: NativeAnalysis) -> Iterator[Sought]:
    """A family's `local_demands`, without reading it."""
    return map(Sought._make, analysis.summary(key, _outline))


@derived
def _outline(family: Family) -> list[tuple[str, str, bool, bool, str, str]]:
    return [
        (it.name, it.scope, it.is_structured, it.is_meta, home, it.owner.schema.cpp_name)
        for home, it in local_demands(family)
    ]


@derived
def _describe(absence: _Absence, twin: str | None, *, defined: Defined) -> Finding:
    demand, due = absence.demand, absence.demand.signature(absence.family)
    if demand.is_meta:
        what = f"the meta function {quoted(demand.name)}"
    elif demand.is_written:
        what = f"the kernel {quoted(demand.name)}"
    else:
        what = f"{quoted(demand.name)}, the kernel of an entry without `dispatch`"
    if sites := defined.in_other_form(demand):
        what += " with `TORCH_IMPL_FUNC`" if demand.is_structured else " as a plain function"
        finding = missing_finding(demand.place, what, None, due)
        return finding.pointing_to(sites[0], "It is defined in the other form")
    if twin is None:
        return missing_finding(demand.place, what, None, due)
    if demand.is_written:
        namespaces = demand.owner.kernels[demand.keys[0]].qualified.removesuffix(demand.name)
        finding = missing_finding(demand.place, what, twin, due, namespaces)
    else:
        what += f"; the nearest name is {quoted(twin)}"
        finding = missing_finding(demand.place, what, None, due)
    site = defined.places(demand._replace(name=twin))[0]
    return finding.pointing_to(site, f"{quoted(twin)} is defined here")
