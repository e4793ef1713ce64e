"""The dialect of op_compat.yaml."""

from __future__ import annotations

from pathlib import Path

from oplens.dialects.paddle_compat.analysis import (
    SUBJECT_RULES,
    TOLERATED,
    CompatAnalysis,
    findings_against_operators,
)
from oplens.engine.dialect.dialect import Dialect
from oplens.engine.workspace.workspace import Workspace
from oplens.paddle import recognition
from oplens.paddle.file_sets import Era, file_set
from oplens_grammar.text import Buffer


class CompatDialect(Dialect[CompatAnalysis]):
    title = "Paddle's op_compat.yaml"
    file_name = recognition.COMPAT_FILE
    analysis_class = CompatAnalysis
    features_class = "oplens.dialects.paddle_compat.ide.features:CompatFeatures"
    usual_folders = recognition.USUAL_FOLDERS
    project_rules = (SUBJECT_RULES, TOLERATED)
    other_inputs = ("legacy/*_exclude.yaml",)
    doubt = staticmethod(recognition.doubt_about_compat)
    project_findings = staticmethod(findings_against_operators)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return recognition.is_compat_file(path, text, workspace.files)

    def context(self, path: Path, buffer: Buffer, workspace: Workspace) -> Era | None:
        return file_set(path, False, "", workspace.files).era
