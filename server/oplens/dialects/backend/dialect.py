"""Recognises backend files, and ties each to its native_functions.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.backend.kernels import Kernels
from oplens.dialects.backend.rules import dispatch, layout, lazy, names, shapes, signatures, sources
from oplens.dialects.backend.subject import PARTS, BackendAnalysis, Subject, subject_of
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch import recognition
from oplens.pytorch.discovery import DependentDialect, dependent_profile
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.text import Buffer

_FILE_RULES: Rules[Subject] = Rules(layout, dispatch, names, lazy, parts=PARTS)
_SOURCE_RULES: list[Rules[Kernels]] = [Rules(sources), Rules(signatures), Rules(shapes)]


class BackendDialect(DependentDialect[BackendAnalysis]):
    title = "Backend files"
    file_name = "xla_native_functions.yaml"
    analysis_class = BackendAnalysis
    features_class = "oplens.dialects.backend.ide.features:BackendFeatures"
    builder_class = "oplens.dialects.backend.building:BackendBuilder"
    usual_folders = ("", "codegen")
    usual_places = (
        file_name,
        "codegen/*_functions.yaml",
        "yaml/*_functions.yaml",
        "aten/src/ATen/native/ts_native_functions.yaml",
        "xla/codegen/xla_native_functions.yaml",
        "torch_npu/csrc/aten/npu_native_functions.yaml",
    )
    project_rules = (_FILE_RULES, *_SOURCE_RULES)
    doubt = staticmethod(recognition.doubt_about_backend)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return recognition.is_backend_file(path, text)

    def context(self, path: Path, buffer: Buffer, workspace: Workspace) -> Profile:
        return dependent_profile(path, workspace)

    def project_findings(self, file: File[BackendAnalysis]) -> Iterator[Found]:
        subject = subject_of(file)
        yield from _findings(subject)
        selects = file.workspace.settings(file.path).selects
        selected = [each for each in _SOURCE_RULES if any(map(selects, each.rules))]
        if selected and "yaml" not in subject.faults:
            kernels = Kernels(subject, file.path, file.workspace)
            for rules in selected:
                yield from rules.run(kernels)


@derived
def _findings(subject: Subject) -> list[Found]:
    return _FILE_RULES.run(subject)
