"""The analysis of one version of a file of samples or specs."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property

from oplens.dialects.specs.rules import descriptions
from oplens.engine.dialect.code_files import CodeAnalysis
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.lint.findings import resolve_across
from oplens.engine.lint.rules import Rules
from oplens_grammar.specs.model import Description, SpecFile
from oplens_grammar.specs.reader import read_specs
from oplens_grammar.text import Span

FILE_RULES: Rules[SpecFile] = Rules(descriptions)


class SpecAnalysis(CodeAnalysis):
    dialect_name = "specs"

    @cached_property
    def file(self) -> SpecFile:
        return read_specs(self.buffer.text)

    def diagnostics(self) -> list[Diagnostic]:
        return self._diagnostics

    def description_at(self, offset: int) -> Description | None:
        descriptions = self.file.descriptions
        index = bisect_right(descriptions, offset, key=lambda each: each.span.start) - 1
        if index < 0:
            return None
        found = descriptions[index]
        in_comment = found.comment is not None and found.comment.span.touches(offset)
        return found if in_comment or found.span.touches(offset) else None

    def description_of(self, operator: str) -> Description | None:
        """Of two for one operator, the later counts."""
        return next((d for d in reversed(self.file.descriptions) if d.operator == operator), None)

    def entry_at(self, offset: int) -> Span | None:
        description = self.description_at(offset)
        return description.span if description else None

    @cached_property
    def _diagnostics(self) -> list[Diagnostic]:
        return list(resolve_across(FILE_RULES.run(self.file), self.document))
