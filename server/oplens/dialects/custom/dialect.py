"""Ties a file's registrations to the others of its project."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from oplens.dialects.custom.analysis import CustomAnalysis, may_hold_kernels
from oplens.dialects.custom.recognition import SUFFIXES, is_evidence, registrations_in
from oplens.dialects.custom.rules import comments, cpp, registrations, schemas
from oplens.dialects.custom.subject import Subject
from oplens.engine.dialect.code_files import CodeDialect
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.library.index import CPP, PYTHON
from oplens.pytorch.library.project import root_around
from oplens.pytorch.ordinary_code import Reading, reading
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.dialect.project import Project

_RULES: Rules[Subject] = Rules(schemas, registrations, cpp)
_COMMENT_RULES: Rules[comments.Checked] = Rules(comments)


class CustomDialect(CodeDialect[CustomAnalysis]):
    title = "Custom operators in C++ and Python"
    file_name = "ops.py"
    analysis_class = CustomAnalysis
    features_class = "oplens.dialects.custom.ide.features:CustomFeatures"
    project_rules = (_RULES, _COMMENT_RULES)
    is_ordinary_code = True
    rests_on_code_alone = True
    usual_folders = ()
    suffixes = SUFFIXES
    readers = (CPP, PYTHON)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.suffix not in self.suffixes:
            return False
        return any(map(is_evidence, reading(registrations_in, path, text, workspace).found))

    def context(self, path: Path, buffer: Buffer, workspace: Workspace) -> Reading:
        return reading(registrations_in, path, buffer.text, workspace)

    def project_findings(self, file: File[CustomAnalysis]) -> list[Found]:
        path, workspace = file.path, file.workspace
        with workspace.sources.recording() as trees:
            found = _RULES.run(Subject(file))
        is_sure = file.analysis.may_have_directives() and workspace.sources.unread.isdisjoint(trees)
        if not is_sure or root_around(path, workspace) == path:
            return found
        selected = list(filter(workspace.settings(path).selects, _RULES.rules))
        return found + _COMMENT_RULES.run(comments.Checked(file.analysis, selected, found))

    def is_named_in(self, path: Path, text: str) -> bool:
        if path.suffix == ".py":
            return any(word in text for word in ("torch.ops.", "torch.library", "register_fake"))
        return may_hold_kernels(path, text)

    def project(self, path: Path, workspace: Workspace) -> Project:
        from oplens.dialects.custom.ide.project import CustomProject

        return CustomProject(path, workspace)
