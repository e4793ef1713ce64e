"""Recognises derivatives.yaml, and ties it to its native_functions.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.derivatives.analysis import CHECKS, DerivativesAnalysis
from oplens.aten.derivatives.excerpts import Excerpts
from oplens.aten.dialects import ATEN, profile_of
from oplens.aten.discovery import operators_for
from oplens.engine.checks import Found, Other, resolve_across
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis, Dialect
from oplens.engine.list_analysis import YAML_CHECKS
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.features import Features

_SAMPLE = 32_768
_ENTRY = re.compile(
    r"""name(?<!\wname)["']?: *["']?[\w.]{1,200}\([^\r\n]{0,2000}?\) *-> *[(A-Za-z]"""
)
# From the folder of native_functions.yaml, in a checkout and in a wheel.
_LAYOUTS = {("aten", "src", "ATen", "native"): "tools/autograd", ("ATen", "native"): "autograd"}


class DerivativesDialect(Dialect):
    name = "derivatives"
    title = "derivatives.yaml"
    file_name = "derivatives.yaml"
    rules = tuple(
        check.rule for check in (*YAML_CHECKS, *sorted(CHECKS, key=lambda c: c.rule.code))
    )

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        sample = text[:_SAMPLE]
        if path.name != self.file_name:
            # deprecated.yaml has signatures under `name` too, but no formulas.
            return "grad" in sample and "aten:" not in sample and bool(_ENTRY.search(sample))
        is_placed = path.parent.name == "autograd"
        is_paired = workspace.files.exists(path.with_name(ATEN.file_name))
        return is_placed or is_paired or ") -> " in sample

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> DerivativesAnalysis:
        profile = profile_of(path, workspace)
        known = previous if isinstance(previous, DerivativesAnalysis) else None
        if known and known.buffer is buffer and known.context is profile:
            return known
        return DerivativesAnalysis(buffer, profile, known)

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.aten.derivatives.features.file import DerivativesFile
        from oplens.aten.derivatives.features.requests import DerivativesFeatures

        assert isinstance(analysis, DerivativesAnalysis)
        return DerivativesFeatures(DerivativesFile(analysis, path, workspace))

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterable[Diagnostic]:
        assert isinstance(analysis, DerivativesAnalysis)
        native = operators_for(path, workspace)
        found = analysis.findings_against(native[1] if native else None)
        others = [Other(native[0], native[1].document)] if native else []
        return resolve_across(found, analysis.document, others)


DERIVATIVES = DerivativesDialect()


def derivatives_of(native: Path, workspace: Workspace) -> tuple[Path, DerivativesAnalysis] | None:
    """The derivatives.yaml beside a native_functions.yaml, or in its checkout or wheel."""
    path = _path_for(native, workspace)
    if path is None:
        return None
    analysis = workspace.analysis(path, DERIVATIVES)
    assert isinstance(analysis, DerivativesAnalysis)
    return path, analysis


def faults_in_operators(
    analysis: NativeAnalysis, path: Path, workspace: Workspace
) -> Iterator[Diagnostic]:
    files, formulas = workspace.files, _path_for(path, workspace)
    if formulas and formulas not in files.open:
        text = files.saved(formulas).text
        if files.derived((Excerpts, formulas), lambda: Excerpts(text)).clears(analysis):
            return
    if derivatives := derivatives_of(path, workspace):
        found: Iterable[Found] = derivatives[1].findings_in(analysis)
        other = Other(derivatives[0], derivatives[1].document)
        yield from resolve_across(found, analysis.document, [other])


def _path_for(native: Path, workspace: Workspace) -> Path | None:
    if native.name != ATEN.file_name:
        return None
    folders = [native.parent]
    for tail, place in _LAYOUTS.items():
        if native.parent.parts[-len(tail) :] == tail:
            folders.append(native.parents[len(tail)] / place)
    return next(filter(workspace.files.exists, (f / DERIVATIVES.file_name for f in folders)), None)
