"""Runs the rules that need C++, again only where the YAML or the C++ has changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from oplens.dialects.paddle.includes import GENERATORS, Generator
from oplens.dialects.paddle.served import Served
from oplens.engine.lint.findings import Finding, Found
from oplens.engine.lint.rules import Check
from oplens.engine.sources.compared import Compared
from oplens.engine.workspace.workspace import File
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.demands import PADDLE_TYPES
from oplens.paddle.sources import EVERYTHING, PaddleSources, paddle_sources

Checks = Sequence[Check[Served, Finding]]


def check_cpp(file: File[PaddleAnalysis], root: Path, checks: Checks) -> Iterator[Found]:
    """`root` is the folder of ops.yaml."""
    files = file.workspace.files
    sources = paddle_sources(root, file.workspace)
    if sources is None:
        return
    included = files.derived(
        ("paddle includes", sources.phi),
        lambda: {each: each.headers(sources.phi, files) for each in GENERATORS},
    )
    survey = files.derived(
        ("paddle survey", file.path),
        lambda: _Survey(file.path, sources, included, checks),
        basis=(checks, included, sources.has_infer_metas, sources.has_kernels),
    )
    yield from survey.findings(file.analysis, sources)


class _Survey:
    def __init__(
        self,
        path: Path,
        sources: PaddleSources,
        included: Mapping[Generator, list[str]],
        checks: Checks,
    ) -> None:
        self._path, self._sources, self._included, self._checks = path, sources, included, checks
        self._compared: Compared[list[Found]] = Compared(sources.index, PADDLE_TYPES)

    def findings(self, analysis: PaddleAnalysis, sources: PaddleSources) -> Iterator[Found]:
        stale = self._outdated_by(sources)

        def check_family(key: str) -> list[Found]:
            seen = sources.through(self._compared)
            found = [
                (check.rule, finding)
                for op in analysis.families.get(key, ())
                if op.has_kernel and not op.faults and op.is_sound
                for served in [Served(op, self._path, seen, self._included)]
                for check in self._checks
                for finding in check.run(served)
            ]
            self._compared.marks[key] = seen.asked
            return found

        self._compared.follow(sources.index, check_family, analysis, affected=lambda _: stale)
        self._sources = sources
        for found in self._compared.results.values():
            yield from found

    def _outdated_by(self, sources: PaddleSources) -> set[str]:
        """Beyond what `Compared` notices."""
        if sources is self._sources:
            return set()
        names = sources.headers.changed_since(self._sources.headers)
        touched = self._compared.marks if names is None else self._compared.marked_with(names)
        return {*touched, *self._compared.marked_with([EVERYTHING]), *self._compared.results}
