"""Finds the kernels whose definitions are not the ones that torchgen declares."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from oplens.dialects.native.kernels.certainty import COMMON, Fault, device_of, home_of, is_external
from oplens.dialects.native.kernels.missing import is_settled, local_demands, sought_in
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Finding
from oplens.engine.sources.compared import Compared, compared_for
from oplens.engine.sources.comparison import Mismatch, distance
from oplens.engine.sources.index import CppIndex, Definition
from oplens.engine.sources.ownership import is_fixture
from oplens.engine.sources.rewriting import mismatch_finding
from oplens.engine.workspace.workspace import File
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
    """One file against its sources. An edit of either costs only the families that it concerns.

    A family is marked if its result rests on more than the definitions of its own kernels.
    """

    def __init__(self, file: File[NativeAnalysis], index: CppIndex) -> None:
        path = self._path = file.path
        self._analysis = file.analysis
        self._compared: Compared[list[Difference]]
        self._compared = compared_for(path, file.workspace, index, ATEN_TYPES)
        self._aten = path.parents[1] if is_in_checkout(path) else None
        self._defined = Defined(index)

    def __iter__(self) -> Iterator[Difference]:
        index = self._defined.index
        self._compared.follow(index, self._compute, self._analysis, affected=self._rivals_among)
        return chain.from_iterable(self._compared.results.values())

    def _compute(self, key: str) -> list[Difference]:
        analysis = self._analysis
        if key not in analysis.families:
            return []
        return analysis.unless_cleared(
            key,
            "kernels",
            lambda: self._basis(key),
            lambda: list(self._in_family(analysis.families[key])),
        )

    def _rivals_among(self, keys: set[str]) -> list[str]:
        families = self._analysis.families
        names = (it.name for key in keys if key in families for it in demands_in(families[key]))
        return self._compared.marked_with(chain(keys, names))

    def _basis(self, key: str) -> list[str] | None:
        if key in self._compared.marks:
            return None
        defined = self._defined
        self._compared.rest_on_everything()
        paths = {path for each in sought_in(key, self._analysis) for path in defined.paths(each)}
        return list(map(defined.index.digest_of, sorted(paths)))

    def _in_family(self, family: Family) -> Iterator[Difference]:
        seen: set[tuple[object, ...]] = set()
        for home, demand in local_demands(family):
            if not is_settled(demand) or not family.is_sound(demand.owner):
                continue
            candidates = self._candidates(demand)
            signature = due(demand, family) if candidates else None
            if signature is None:
                continue
            difference = self._in_type(demand, signature, candidates)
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
        self, demand: Demand, signature: Signature, candidates: list[Definition]
    ) -> Difference | None:
        comparison, analysis = self._compared.comparison, self._analysis
        rivals: list[Signature] = []

        def find_rivals() -> list[Signature]:
            families = (other.owner.family for other, _ in namesakes(analysis, demand.name))
            self._mark(demand, demand.name, *families)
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
        theirs = comparison.agreeing(candidates, *rivals) if rivals else []
        is_namesake = all(each.is_misplaced and distance(each)[0] > 1 for each in mismatches)
        lacks_overload = theirs and is_namesake and not self._fitting(candidates, signature)
        if not (lacks_overload or mismatches) or comparison.index.might_define(demand.name):
            return None
        if lacks_overload:
            family, site = analysis.families[demand.owner.family], theirs[0].definition.location
            return Difference(Fault.NO_OVERLOAD, _no_overload(demand, family, site), False)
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
        self._mark(demand)
        if self._defined.index.might_define(demand.name):
            return None
        return _other_library(demand, unserved[0], fitting[0], device_of(fitting[0].path, aten))

    def _mark(self, demand: Demand, *words: str) -> None:
        self._compared.marks.setdefault(demand.owner.family, set()).update(words)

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


def _no_overload(demand: Demand, family: Family, site: Location) -> Finding:
    message = f"{_subject(demand)} is defined only for other operators"
    if signature := demand.signature(family):
        message += f"; expected `{signature.definition_head()}`"
    return Finding(demand.place, message).pointing_to(
        site, "This overload belongs to another operator"
    )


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
