"""Recognises op_compat.yaml. All else is imported only once there is such a file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.engine.diagnostics import Diagnostic, Rule
from oplens.engine.dialect import Analysis, Dialect
from oplens.engine.recognition import SAMPLE, key_pattern
from oplens.engine.workspace import Workspace
from oplens.paddle.dialect import PADDLE
from oplens.paddle.file_sets import file_set
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.features import Features

_OPERATOR = key_pattern("op")
_EXTRA = r"""\bextra["']? *:[\s{]{1,200}["']?attrs["']? *:[-\s\["']{1,200}[\w\[\]]+ +\w+ *="""


class CompatDialect(Dialect):
    name = "paddle-compat"
    title = "Paddle's op_compat.yaml"
    file_name = "op_compat.yaml"
    usual_folders = PADDLE.usual_folders

    @cached_property
    def rules(self) -> Sequence[Rule]:  # type: ignore[override]
        from oplens.paddle.compat.analysis import RULES

        return RULES

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        sample = text[:SAMPLE]
        if path.name == self.file_name and workspace.files.exists(path.with_name("ops.yaml")):
            return True
        is_likely = "op_compat" in path.name or ("extra" in sample and re.search(_EXTRA, sample))
        return bool(is_likely and _OPERATOR.search(sample))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> Analysis:
        from oplens.paddle.compat.analysis import CompatAnalysis

        era = file_set(path, False, "", workspace.files).era
        known = previous if isinstance(previous, CompatAnalysis) else None
        if known and known.buffer is buffer and known.context is era:
            return known
        return CompatAnalysis(buffer, era, known)

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterable[Diagnostic]:
        from oplens.paddle.compat.analysis import CompatAnalysis
        from oplens.paddle.compat.folder import folder_of

        assert isinstance(analysis, CompatAnalysis)
        return analysis.findings_against(folder_of(path, analysis.context, workspace))

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.paddle.compat.analysis import CompatAnalysis
        from oplens.paddle.compat.features import CompatFeatures
        from oplens.paddle.compat.folder import folder_of

        assert isinstance(analysis, CompatAnalysis)
        return CompatFeatures(analysis, lambda: folder_of(path, analysis.context, workspace))


PADDLE_COMPAT = CompatDialect()
