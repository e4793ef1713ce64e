"""Finds the kernels whose definitions are not the ones that torchgen declares."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.dialects.native.kernels.certainty import COMMON, Fault, home_of, is_external
from oplens.dialects.native.kernels.libraries import device_of
from oplens.dialects.native.kernels.missing import expected, is_settled, local_demands, sought_in
from oplens.engine.lint.findings import Finding
from oplens.engine.sources.compared import Compared
from oplens.engine.sources.comparison import Mismatch, distance
from oplens.engine.sources.index import CppIndex, Definition
from oplens.engine.sources.ownership import is_fixture
from oplens.engine.sources.rewriting import mismatch_finding
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens.pytorch.grouping import Family
from oplens.pytorch.kernels.defined import Defined
from oplens.pytorch.kernels.demands import Demand, demands_in
from oplens.pytorch.kernels.functions import due, namesakes, rivals_of
from oplens.pytorch.kernels.roots import is_in_checkout
from oplens_codegen.signatures import Signature
from oplens_grammar.tokens import quoted


class Difference(NamedTuple):
    fault: Fault
    finding: Finding
    is_sure: bool
    """If not, it holds only where the sources have nearly all the kernels of its home."""
    home: str = COMMON


class Differences:
    """One file against its sources. An edit of either costs only the families that it concerns."""

    def __init__(self, path: Path, index: CppIndex) -> None:
        self._path = path
        self._aten = path.parents[1] if is_in_checkout(path) else None
        self._compared: Compared[list[Difference]] = Compared(index, ATEN_TYPES)
        self._rivalries: dict[str, set[str]] = {}
        """For each family that other operators' kernels mattered to: their names and families."""
        self._far_reaching: set[str] = set()
        """The families whose results rest on more than the definitions of their own kernels."""

    def current(self, analysis: NativeAnalysis, index: CppIndex) -> Iterator[Difference]:
        defined = Defined(index)

        def compute(key: str) -> list[Difference]:
            self._rivalries.pop(key, None)
            self._far_reaching.discard(key)
            if key not in analysis.families:
                return []
            return analysis.unless_cleared(
                key,
                "kernels",
                lambda: self._basis(key, analysis, defined),
                lambda: list(self._in_family(analysis.families[key], analysis)),
            )

        def affected(keys: set[str]) -> list[str]:
            if not self._rivalries:
                return []
            changed = (analysis.families[key] for key in keys if key in analysis.families)
            names = keys.union(each.name for family in changed for each in demands_in(family))
            return [key for key, rivals in self._rivalries.items() if not names.isdisjoint(rivals)]

        self._compared.follow(index, compute, analysis, affected=affected)
        return (each for found in self._compared.results.values() for each in found)

    def _basis(self, key: str, analysis: NativeAnalysis, defined: Defined) -> list[str] | None:
        if key in self._far_reaching:
            return None
        self._compared.rest_on_everything()
        paths = {path for each in sought_in(key, analysis) for path in defined.paths(each)}
        return list(map(defined.index.digest_of, sorted(paths)))

    def _in_family(self, family: Family, analysis: NativeAnalysis) -> Iterator[Difference]:
        seen: set[tuple[object, ...]] = set()
        for home, demand in local_demands(family):
            if not is_settled(demand) or not family.is_sound(demand.owner):
                continue
            candidates = self._candidates(demand)
            signature = due(demand, family) if candidates else None
            if signature is None:
                continue
            difference = self._in_type(demand, signature, candidates, analysis)
            if difference:
                # Several lines of `dispatch` may name one function.
                identity = (demand.owner, demand.name, signature)
                if identity not in seen:
                    seen.add(identity)
                    yield difference._replace(home=home)
            elif finding := self._in_library(demand, signature, candidates):
                yield Difference(Fault.OTHER_LIBRARY, finding, False, home)

    def _candidates(self, demand: Demand) -> list[Definition]:
        if demand.is_structured:
            return self._compared.look_up(lambda index: Defined(index).candidates(demand))
        return Defined.within_scope(self._compared.definitions(demand.name), demand)

    def _in_type(
        self,
        demand: Demand,
        signature: Signature,
        candidates: list[Definition],
        analysis: NativeAnalysis,
    ) -> Difference | None:
        comparison = self._compared.comparison
        rivals: list[Signature] = []

        def find_rivals() -> list[Signature]:
            families = (other.owner.family for other, _ in namesakes(analysis, demand.name))
            self._far_reaching.add(demand.owner.family)
            self._rivalries.setdefault(demand.owner.family, set()).update(families, [demand.name])
            rivals.extend(rivals_of(demand, analysis))
            return rivals

        mismatches = comparison.mismatches(candidates, [signature], find_rivals)
        mismatches = [
            m for m in mismatches if not is_fixture(m.function.definition.path, self._path)
        ]
        if mismatches and _is_plainly_meant(mismatches[0], demand):
            return Difference(Fault.MISMATCH, _mismatch(demand, mismatches), True)
        if not (mismatches or rivals):
            return None
        theirs = [each for each in candidates if comparison.are_all_rivals([each], rivals)]
        is_namesake = all(each.is_misplaced and distance(each)[0] > 1 for each in mismatches)
        lacks_overload = theirs and is_namesake and not self._fitting(candidates, signature)
        if not (lacks_overload or mismatches) or comparison.index.might_define(demand.name):
            return None
        if lacks_overload:
            family = analysis.families[demand.owner.family]
            return Difference(Fault.NO_OVERLOAD, _no_overload(demand, family, theirs), False)
        return Difference(Fault.MISMATCH, _mismatch(demand, mismatches), False)

    def _in_library(
        self, demand: Demand, signature: Signature, candidates: list[Definition]
    ) -> Finding | None:
        if not (aten := self._aten):
            return None
        needed = {home_of((key,)) for key in demand.keys} or {COMMON}
        devices = {device_of(each.path, aten) for each in candidates}
        if devices == {COMMON} or (len(needed) == 1 and devices == needed):
            return None
        fitting = self._fitting(candidates, signature)
        devices = {device_of(each.path, aten) for each in fitting}
        unserved = [each for each in sorted(needed - devices) if not is_external(each)]
        if not fitting or COMMON in devices or not unserved:
            return None
        self._far_reaching.add(demand.owner.family)
        if self._compared.comparison.index.might_define(demand.name):
            return None
        return _other_library(demand, unserved[0], fitting[0], device_of(fitting[0].path, aten))

    def _fitting(self, candidates: list[Definition], signature: Signature) -> list[Definition]:
        comparison = self._compared.comparison
        functions = zip(candidates, map(comparison.function, candidates), strict=True)
        return [each for each, it in functions if not (it and comparison.mismatch(it, [signature]))]


def _is_plainly_meant(mismatch: Mismatch, demand: Demand) -> bool:
    """Whether it is the kernel even in a partial copy, where the right one may just be absent."""
    if demand.is_structured:
        return True
    is_home = mismatch.function.header.scope == "::" + demand.scope
    return is_home and not mismatch.is_misplaced and distance(mismatch)[0] <= 1


def _mismatch(demand: Demand, mismatches: list[Mismatch]) -> Finding:
    return mismatch_finding(demand.place, _subject(demand), mismatches)


def _no_overload(demand: Demand, family: Family, theirs: list[Definition]) -> Finding:
    message = f"{_subject(demand)} is defined only for other operators"
    finding = Finding(demand.place, f"{message}; expected `{expected(demand, family)}`")
    site = theirs[0].location
    return finding.pointing_to(site, "This overload belongs to another operator")


def _other_library(demand: Demand, needed: str, definition: Definition, device: str) -> Finding:
    user = f"the {needed} build" if needed else "every build"
    advice = "move it to a common source"
    if not demand.is_meta:
        advice += f", or list it under `dispatch` for {device} alone"
    message = (
        f"{_subject(demand)} is defined only in {quoted(definition.path.name)}, which is compiled "
        f"for {device}, but {user} needs it; {advice}"
    )
    site = definition.location
    return Finding(demand.place, message).pointing_to(site, f"This is compiled only for {device}")


def _subject(demand: Demand) -> str:
    return f"the {'meta function' if demand.is_meta else 'kernel'} {quoted(demand.name)}"
