"""Recognises the two kinds of Python file. All else is imported only once there is such a file."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.aten.dialects import ATEN
from oplens.aten.discovery import operators_for
from oplens.engine.diagnostics import Diagnostic, Fix, Rule
from oplens.engine.dialect import Analysis, Toolchain
from oplens.engine.python_files import PythonAnalysis, PythonDialect
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Buffer, Span

if TYPE_CHECKING:
    from oplens.aten.analysis import NativeAnalysis
    from oplens.engine.features import Features
    from oplens.engine.pages import Page
    from oplens_grammar.specs.model import Description

    Native = tuple[Path, NativeAnalysis] | None

_TABLE = (
    r"(?<![^\r\n\ufeff])"
    r"(?:SAMPLE_INPUT *(?::[^=\r\n]{1,200})?= *\{|SpecDB *(?::[^=\r\n]{1,200})?= *\[)"
)


class SpecAnalysis(PythonAnalysis):
    def __init__(self, buffer: Buffer) -> None:
        from oplens_grammar.specs.reader import read_specs

        self.buffer = buffer
        self.file = read_specs(buffer.text)
        self._against: tuple[Native, list[Diagnostic]] | None = None

    def diagnostics(self) -> list[Diagnostic]:
        return self._diagnostics

    def against(self, native: Native) -> list[Diagnostic]:
        from oplens.specs.checking import findings_against

        if self._against is None or self._against[0] != native:
            self._against = native, list(findings_against(self.file, native))
        return self._against[1]

    def description_at(self, offset: int) -> Description | None:
        descriptions = self.file.descriptions
        index = bisect_right(descriptions, offset, key=lambda each: each.span.start) - 1
        if index < 0:
            return None
        found = descriptions[index]
        is_inside = found.span.touches(offset) or (
            found.comment is not None and found.comment.span.touches(offset)
        )
        return found if is_inside else None

    def entry_at(self, offset: int) -> Span | None:
        description = self.description_at(offset)
        return description.span if description else None

    def string_at(self, offset: int) -> Span | None:
        index = bisect_right(self._strings, offset, key=lambda span: span.start)
        return self._strings[index - 1] if index and offset < self._strings[index - 1].end else None

    @cached_property
    def _diagnostics(self) -> list[Diagnostic]:
        from oplens.specs.checking import own_findings

        return own_findings(self.file)

    @cached_property
    def _strings(self) -> list[Span]:
        from oplens_grammar.specs.sketch import strings_in

        return strings_in(self.buffer.text)


class SpecsDialect(PythonDialect):
    name = "specs"
    title = "Operator samples and specs"
    file_name = "sample_input.py"
    usual_folders = ()
    marks = (b"ArgType", b"SpecDB", b"SAMPLE_INPUT")

    @cached_property
    def rules(self) -> Sequence[Rule]:  # type: ignore[override]
        from oplens.specs.checking import RULES

        return RULES

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.suffix.lower() in (".yaml", ".yml"):
            return False
        # Other projects have tables of these names too.
        is_spec = "SpecDB" in text and any(sign in text for sign in ("ArgType", "Spec("))
        is_sample = "SAMPLE_INPUT" in text and any(sign in text for sign in ("ArgType", "InArg"))
        return (is_spec or is_sample) and bool(re.search(_TABLE, text))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> SpecAnalysis:
        if isinstance(previous, SpecAnalysis) and previous.buffer is buffer:
            return previous
        return SpecAnalysis(buffer)

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterable[Diagnostic]:
        assert isinstance(analysis, SpecAnalysis)
        if not analysis.file.descriptions:
            return ()
        return analysis.against(operators_for(path, workspace))

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.specs.features import SpecFeatures

        assert isinstance(analysis, SpecAnalysis)
        return SpecFeatures(analysis, path, workspace)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        return ATEN.toolchain(path, workspace)._replace(can_build=False)

    def remarks(self, operator: str, path: Path, workspace: Workspace) -> Page:
        from oplens.specs.remarks import remarks

        return remarks(operator, path, workspace)

    def additions(self, operator: str, path: Path, workspace: Workspace) -> Iterable[Fix]:
        from oplens.specs.skeletons import additions

        return additions(operator, path, workspace)


def key_of(operator: str) -> str:
    return operator if "." in operator else f"{operator}.default"


SPECS = SpecsDialect()
