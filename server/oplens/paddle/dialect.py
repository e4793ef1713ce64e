"""Recognises Paddle's forward and backward files, and finds the others of their group."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.engine.building.rules import GENERATOR_FAILURE
from oplens.engine.checks import resolve_across
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis, Dialect, Toolchain
from oplens.engine.list_analysis import YAML_CHECKS
from oplens.engine.recognition import SAMPLE, key_pattern
from oplens.engine.workspace import Workspace
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import Role, file_set
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.rules.entry_checks import CHECKS
from oplens.paddle.rules.link_checks import LINK_CHECKS, check_links
from oplens.paddle.rules.severity import REPEATED_KEY, TOLERATED
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.building.builder import Builder
    from oplens.engine.changes import Change
    from oplens.engine.features import Features

_FORWARD, _BACKWARD = key_pattern("op"), key_pattern("backward_op")
# Other formats have `op` too. Any one of these marks Paddle's, so another may be missing.
_SIGNS = key_pattern("args|output|infer_meta", r"""[\s>|{"'-]{1,200}(?:\(|Tensor\b|func\b)""")


class PaddleDialect(Dialect):
    name = "paddle"
    title = "Paddle operator file"
    file_name = "ops.yaml"
    usual_folders = ("", "paddle/phi/ops/yaml", "paddle/phi/api/yaml")
    rules = (
        *(each.rule for each in YAML_CHECKS),
        *sorted(
            [*(each.rule for each in (*CHECKS, *LINK_CHECKS)), TOLERATED, REPEATED_KEY],
            key=lambda rule: rule.code,
        ),
        GENERATOR_FAILURE,
    )

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        sample = text[:SAMPLE]
        if "backward_op" in sample and _BACKWARD.search(sample):
            return True
        return bool("op" in sample and _FORWARD.search(sample) and _SIGNS.search(sample))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> PaddleAnalysis:
        sample = buffer.text[:SAMPLE]
        is_backward = "backward" in path.name or (
            "backward_op" in sample and not _FORWARD.search(sample)
        )
        files = file_set(path, is_backward, sample, workspace.files)
        role = Role(files.group, is_backward, files.era)
        known = previous if isinstance(previous, PaddleAnalysis) else None
        if known and known.buffer is buffer and known.context == role:
            return known
        return PaddleAnalysis(buffer, role, known)

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterable[Diagnostic]:
        assert isinstance(analysis, PaddleAnalysis)
        around = neighbourhood(analysis, path, workspace)
        return resolve_across(check_links(analysis, around), analysis.document, around.others)

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.paddle.features.file import PaddleFile
        from oplens.paddle.features.requests import PaddleFeatures

        assert isinstance(analysis, PaddleAnalysis)
        return PaddleFeatures(PaddleFile(analysis, path, workspace))

    def changes(
        self, old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
    ) -> list[Change] | None:
        from oplens.paddle.comparison import compare

        return compare(old, new, path, workspace)

    def builder(self, path: Path, workspace: Workspace) -> Builder | None:
        from oplens.paddle.building import paddle_builder

        return paddle_builder(path, workspace)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain | None:
        from oplens.paddle.building import paddle_toolchain

        return paddle_toolchain(path, workspace)


PADDLE = PaddleDialect()


def neighbourhood(analysis: PaddleAnalysis, path: Path, workspace: Workspace) -> Neighbourhood:
    text = analysis.buffer.text[:SAMPLE]
    files = file_set(path, analysis.context.is_backward, text, workspace.files)
    analyses = {}
    for each in (*files.forward, *files.backward):
        found = analysis if each == path else workspace.analysis(each, PADDLE)
        assert isinstance(found, PaddleAnalysis)
        analyses[each] = found
    return Neighbourhood(files, analyses)
