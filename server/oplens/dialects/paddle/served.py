"""One entry beside the C++ that serves it, and the faults between the two."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from oplens.dialects.paddle.includes import Generator, callers_of
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import Finding, Place, correction, one_of
from oplens.engine.sources.comparison import Comparison, Function, Mismatch, distance
from oplens.engine.sources.index import Definition
from oplens.engine.sources.missing import missing_finding
from oplens.engine.sources.rewriting import expected, mismatch_finding, rewrite
from oplens.engine.spelling import closest, is_slip
from oplens.paddle.demands import PADDLE_TYPES, Demand, demands_of, is_named_after
from oplens.paddle.file_sets import Group
from oplens.paddle.operators import By, Operator
from oplens.paddle.sources import PaddleSources
from oplens_codegen.signatures import Signature
from oplens_grammar.cpp.scanner import UNKNOWN
from oplens_grammar.tokens import quoted

_AS_DECLARED = replace(PADDLE_TYPES, origin="its declaration")


class Served:
    def __init__(
        self,
        op: Operator,
        path: Path,
        sources: PaddleSources,
        included: Mapping[Generator, list[str]],
    ) -> None:
        self._op, self._path, self._sources, self._included = op, path, sources, included
        demands = demands_of(op)
        self._kernels = [each for each in demands if each.is_kernel]
        self._infer_meta = next((each for each in demands if not each.is_kernel), None)
        self._is_legacy = op.role.group is Group.STATIC

    def missing_infer_meta(self) -> Iterator[Finding]:
        demand, sources = self._infer_meta, self._sources
        if not demand or sources.definitions(demand.signature.qualified_name):
            return
        name = demand.signature.name
        if not name.isidentifier() or not sources.has_infer_metas or sources.might_define(name):
            return
        place, written = self._op.at(demand.word), demand.word.text
        if not self._declarations:
            # The ending that they all share would make any two names seem alike.
            stems = {each.replace("InferMeta", ""): each for each in sources.infer_meta_names}
            slips = (each for each in sorted(stems.values()) if is_slip(written, each))
            guess = next(slips, None) or stems.get(
                closest(written.replace("InferMeta", ""), stems) or ""
            )
            yield missing_finding(place, quoted(demand.signature.qualified_name), guess)
        elif not self._differing_definitions:
            message = f"{quoted(written)} is declared, but no C++ source defines it"
            yield Finding(place, message, _pointers(self._declarations, "declared here"))

    def unregistered_kernels(self) -> Iterator[Finding]:
        op, sources = self._op, self._sources
        for demand in self._kernels:
            name = demand.word.text
            if sources.registrations(name) or sources.might_register(name):
                continue
            # If it is named after the operator, `acos` is no slip for `cos`.
            stem = op.name.removesuffix("_")
            start = stem if name.startswith(stem) else ""
            slips = (each for each in sources.kernel_names if is_slip(name, each))
            guess = next((each for each in slips if each.startswith(start)), None)
            is_needed = op.readers & By.API and "composite" not in op.pairs
            if guess or (is_needed and sources.kernel_names):
                fault = f"no backend registers the kernel {quoted(name)}"
                fault += f"; did you mean {quoted(guess)}?" if guess else ""
                yield correction(op.at(demand.word), fault, guess)

    def differing_infer_meta(self) -> Iterator[Finding]:
        demand = self._infer_meta
        if not demand:
            return
        place, subject = self._op.at(demand.word), quoted(demand.word.text)
        # The old static graphs ignore `infer_meta.param`, and pass what the kernel is given.
        if not self._is_legacy and (mismatches := self._uncallable(demand)):
            finding = self._finding(place, subject, mismatches, demand)
            is_own = is_named_after(demand.signature.name, self._op.name)
            yield finding if is_own else finding._replace(repairs=())
        elif self._differing_definitions:
            yield mismatch_finding(place, subject, self._differing_definitions)

    def differing_kernels(self) -> Iterator[Finding]:
        if self._is_legacy and self._sources.has_own_mapping(self._op.name):
            return
        results = [(each, self._kernel_mismatches(each)) for each in self._kernels]
        # A KernelContext may hold attributes that only another kernel, or oneDNN, reads.
        may_take_fewer = "onednn" in self._path.name or any(
            not mismatches and self._sources.registrations(demand.word.text)
            for demand, mismatches in results
        )
        for demand, mismatches in results:
            if may_take_fewer and not demand.is_cast:
                mismatches = [each for each in mismatches if not self._takes_fewer(each)]
            if mismatches:
                subject = f"the kernel {quoted(demand.word.text)}"
                yield self._finding(self._op.at(demand.word), subject, mismatches, demand)

    def infer_meta_out_of_sight(self) -> Iterator[Finding]:
        demand, sources = self._infer_meta, self._sources
        if not demand or not (self._declarations or self._definitions):
            return
        place, name = self._op.at(demand.word), quoted(demand.word.text)
        homes = {each.definition.path for each in self._declarations}
        if not all(each.is_relative_to(sources.infermeta) for each in homes):
            return
        if not homes and sources.might_declare(demand.signature.name):
            return
        for generator in callers_of(self._op):
            headers = self._included[generator]
            if homes.isdisjoint(sources.reached_from(headers)):
                where = min(homes).relative_to(sources.infermeta).as_posix() if homes else None
                fault = (
                    f"{name} is declared in {where}, which the output of {generator.script} "
                    "does not include"
                    if where
                    else f"no header declares {name}"
                )
                choices = one_of(each for each in headers if "spmd" not in each)
                related = _pointers(self._declarations or self._definitions, "out of sight here")
                yield Finding(place, f"{fault}; declare it in {choices}", related)
                return

    @cached_property
    def _declarations(self) -> list[Function]:
        """Of the InferMeta. Likewise `_definitions`."""
        demand = self._infer_meta
        return self._sources.declarations(demand.signature.qualified_name) if demand else []

    @cached_property
    def _definitions(self) -> list[Function]:
        demand, sources = self._infer_meta, self._sources
        found = sources.definitions(demand.signature.qualified_name) if demand else []
        return sources.comparison.functions(found)

    def _uncallable(self, demand: Demand) -> list[Mismatch]:
        """The nearest overload, if the call fits none. Default values stand in the declaration."""
        found = []
        for function in self._declarations or self._definitions:
            mismatch = self._sources.comparison.mismatch(function, [demand.form_for(function)])
            if mismatch is None:
                return []
            found.append(mismatch)
        return sorted(found, key=distance)[:1]

    @cached_property
    def _differing_definitions(self) -> list[Mismatch]:
        """Those that were meant for a declaration of the InferMeta, and would not link to it."""
        demand, sources = self._infer_meta, self._sources
        if not demand or not self._declarations:
            return []
        fitting = [
            each
            for each in self._declarations
            if not sources.comparison.mismatch(each, [demand.form_for(each)])
        ]
        declared = (fitting or self._declarations)[0]
        name = demand.signature.name
        candidates = sources.lookup.definitions(name)
        if declared.header.parameters is None or declared.definition in candidates:
            return []
        return Comparison(sources.index, _AS_DECLARED).mismatches(
            candidates,
            [_in_its_namespace(declared)],
            lambda: map(_in_its_namespace, sources.declarations(name)),
        )

    def _kernel_mismatches(self, demand: Demand) -> list[Mismatch]:
        """For each registration that no function would do for, the nearest."""
        sources = self._sources
        found: dict[Definition, Mismatch] = {}
        for call in sources.registrations(demand.word.text):
            mismatches = sources.comparison.mismatches(sources.registered(call), [demand.form])
            found.update((each.function.definition, each) for each in mismatches)
        return list(found.values())

    def _takes_fewer(self, mismatch: Mismatch) -> bool:
        """Whether the kernel differs only by leaving out the last attributes."""
        function, form = mismatch.function, mismatch.signature
        lacking = len(form.parameters) - len(function.header.parameters or ())
        end = len(form.parameters) - len(self._op.signature.outputs)
        if not 0 < lacking <= min(len(self._op.signature.attributes), end):
            return False
        fewer = form._replace(parameters=form.parameters[: end - lacking] + form.parameters[end:])
        return self._sources.comparison.mismatch(function, [fewer]) is None

    def _finding(
        self, place: Place, subject: str, mismatches: Sequence[Mismatch], demand: Demand
    ) -> Finding:
        """Its fix changes a function's declaration and its definition together."""
        finding = mismatch_finding(place, subject, mismatches)
        blamed = [each.function for each in mismatches]
        if not finding.repairs or any(each.definition.through for each in blamed):
            return finding._replace(repairs=())
        comparison, forms = self._sources.comparison, [each.signature() for each in blamed]
        twins = [it for it in self._sources.functions(demand) if not comparison.mismatch(it, forms)]
        functions = (*blamed, *twins)
        edits = (edit for each in functions for edit in rewrite(each, demand.form_for(each)))
        repair = finding.repairs[0]._replace(
            in_other_files=tuple(dict.fromkeys(edits)),
            expects=tuple(text for each in functions for text in expected(each)),
        )
        return finding._replace(repairs=(repair,))


def _in_its_namespace(function: Function) -> Signature:
    scope = function.header.scope.removeprefix("::")
    return function.signature()._replace(scope="" if UNKNOWN in scope else scope)


def _pointers(functions: Sequence[Function], note: str) -> tuple[tuple[Location, str], ...]:
    return tuple((each.definition.location, note) for each in functions)
