"""ExecuTorch's samples and FACTO's specs, each tied to its native_functions.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.dialects.specs.analysis import FILE_RULES, SpecAnalysis
from oplens.dialects.specs.discovery import USUAL_PLACES, is_spec_file
from oplens.dialects.specs.rules.signatures import KEY_RULES, SIGNATURE_RULES, findings_against
from oplens.engine.dialect.code_files import PYTHON_SUFFIX, CodeDialect
from oplens.engine.lint.diagnostics import Fix
from oplens.engine.lint.findings import Found
from oplens.engine.sources.readers import marked_by
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.discovery import DependentDialect, operators_for

if TYPE_CHECKING:
    from oplens.engine.dialect.dialect import Coverage
    from oplens.engine.ide.pages import Page


class SpecsDialect(DependentDialect[SpecAnalysis], CodeDialect[SpecAnalysis]):
    title = "Operator samples and specs"
    file_name = "sample_input.py"
    analysis_class = SpecAnalysis
    features_class = "oplens.dialects.specs.ide.features:SpecFeatures"
    usual_places = USUAL_PLACES
    project_rules = (FILE_RULES, KEY_RULES, SIGNATURE_RULES)
    has_generator = False
    usual_folders = ()
    readers = (marked_by((PYTHON_SUFFIX,), b"SpecDB", b"SAMPLE_INPUT"),)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return is_spec_file(path, text)

    def project_findings(self, file: File[SpecAnalysis]) -> list[Found]:
        if not file.analysis.file.descriptions:
            return []
        native = operators_for(file.path, file.workspace)
        return findings_against(file.analysis, native[1] if native else None)

    def remarks(self, operator: str, path: Path, workspace: Workspace) -> Page:
        from oplens.dialects.specs.ide.remarks import remarks

        return remarks(operator, path, workspace)

    def additions(self, operator: str, path: Path, workspace: Workspace) -> Iterable[Fix]:
        from oplens.dialects.specs.ide.skeletons import additions

        return additions(operator, path, workspace)

    def coverage(
        self, tag: str, paths: Sequence[Path], workspace: Workspace, *, search: bool
    ) -> Coverage:
        from oplens.dialects.specs.coverage import coverage_of

        return coverage_of(tag, paths, workspace, search=search)
