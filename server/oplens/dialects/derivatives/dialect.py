"""Recognises derivatives.yaml, and ties it to its native_functions.yaml."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from oplens.dialects.derivatives.analysis import (
    NAME_RULES,
    PROJECT_RULES,
    CheckedDerivatives,
    name_findings,
)
from oplens.dialects.derivatives.names.headers import headers_of
from oplens.dialects.derivatives.names.resolving import Declarations
from oplens.engine.lint.diagnostics import Fix
from oplens.engine.lint.findings import Found
from oplens.engine.workspace.notebook import notebook_for
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch import recognition
from oplens.pytorch.derivatives.analysis import LAYOUTS, DerivativesAnalysis
from oplens.pytorch.discovery import DependentDialect, dependent_profile, operators_for
from oplens_grammar.text import Buffer


class DerivativesDialect(DependentDialect[DerivativesAnalysis]):
    title = "derivatives.yaml"
    file_name = recognition.DERIVATIVES_FILE
    analysis_class = CheckedDerivatives
    features_class = "oplens.dialects.derivatives.ide.features:DerivativesFeatures"
    usual_places = (
        file_name,
        *(f"{each}/{recognition.DERIVATIVES_FILE}" for each in LAYOUTS.values()),
    )
    project_rules = PROJECT_RULES
    doubt = staticmethod(recognition.doubt_about_derivatives)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return recognition.is_derivatives_file(path, text, workspace.files)

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: DerivativesAnalysis | None
    ) -> DerivativesAnalysis:
        profile = dependent_profile(path, workspace)
        if previous and previous.buffer is buffer and previous.context is profile:
            return previous
        notebook = notebook_for(path, profile, workspace.cache, previous)
        return CheckedDerivatives(buffer, profile, previous, notebook)

    def additions(self, operator: str, path: Path, workspace: Workspace) -> Iterable[Fix]:
        from oplens.dialects.derivatives.skeleton import skeleton_fixes

        return skeleton_fixes(operator, path, workspace)

    def project_findings(self, file: File[DerivativesAnalysis]) -> Iterable[Found]:
        found, files = operators_for(file.path, file.workspace), file.workspace.files
        native = found[1] if found else None
        yield from file.analysis.findings_against(native)
        if any(map(file.workspace.settings(file.path).selects, NAME_RULES.rules)):
            declarations = Declarations(native, headers_of(file.path, files), files)
            yield from name_findings(file.analysis, declarations)
