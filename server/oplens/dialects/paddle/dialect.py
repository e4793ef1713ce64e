"""Recognises Paddle's forward and backward files, and finds the others of their group."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.dialects.paddle.against_base import EDIT_RULES, REMOVAL_RULES, breaks_since
from oplens.dialects.paddle.analysis import LINK_RULES, TOLERATED, CheckedAnalysis, check_links
from oplens.dialects.paddle.rules import cpp
from oplens.engine.dialect.dialect import Dialect, Toolchain
from oplens.engine.dialect.recognition import SAMPLE
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules, checks_in
from oplens.engine.workspace.workspace import File, Workspace
from oplens.generator_failure import GENERATOR_FAILURE
from oplens.paddle import recognition
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import NAMES, Role, file_set, phi_folder
from oplens.paddle.neighbourhood import neighbourhood
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.dialect.changes import Change


class PaddleDialect(Dialect[PaddleAnalysis]):
    title = "Paddle operator file"
    file_name = recognition.FORWARD_FILE
    analysis_class = CheckedAnalysis
    features_class = "oplens.dialects.paddle.ide.features:PaddleFeatures"
    builder_class = "oplens.dialects.paddle.building:PaddleBuilder"
    usual_folders = recognition.USUAL_FOLDERS
    usual_places = tuple(posixpath.join(folder, name) for folder in usual_folders for name in NAMES)
    project_rules = (
        LINK_RULES,
        Rules(cpp),
        EDIT_RULES,
        REMOVAL_RULES,
        TOLERATED,
        GENERATOR_FAILURE,
    )
    doubt = staticmethod(recognition.doubt_about_operators)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return recognition.is_operator_file(path, text, workspace.files)

    def context(self, path: Path, buffer: Buffer, workspace: Workspace) -> Role:
        sample = buffer.text[:SAMPLE]
        is_backward = "backward" in path.name or (
            "backward_op" in sample and not recognition.FORWARD.search(sample)
        )
        files = file_set(path, is_backward, sample, workspace.files)
        return Role(files.group, is_backward, files.era)

    def project_findings(self, file: File[PaddleAnalysis]) -> Iterator[Found]:
        analysis, path, workspace = file.analysis, file.path, file.workspace
        around = neighbourhood(analysis, path, workspace)
        yield from check_links(path, around)
        settings = workspace.settings(path)
        checks = [each for each in checks_in(cpp) if settings.selects(each.rule)]
        if checks and phi_folder(around.files.root):
            from oplens.dialects.paddle.against_cpp import check_cpp

            yield from check_cpp(file, around.files.root, checks)
        if base := settings.base:
            yield from breaks_since(base, path, around)

    def changes(
        self, old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
    ) -> list[Change] | None:
        from oplens.dialects.paddle.comparison import compare

        return compare(old, new, path, workspace)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain | None:
        from oplens.dialects.paddle.checkout import find_checkout

        checkout = find_checkout(path, workspace.files)
        return Toolchain("Paddle", "", checkout.root if checkout else None, checkout is not None)
