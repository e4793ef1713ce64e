"""What the dialects of ordinary Python and C++ share."""

from __future__ import annotations

from oplens.engine.dialect.code_files import CodeAnalysis
from oplens.engine.lint.diagnostics import Diagnostic
from oplens_grammar.text import Buffer, Span


class OrdinaryAnalysis(CodeAnalysis):
    """Of Python or C++ whose findings all rest on other files."""

    def __init__(self, buffer: Buffer, context: object, *, is_cpp: bool) -> None:
        super().__init__(buffer, context, None)
        self.is_cpp = is_cpp

    def diagnostics(self) -> list[Diagnostic]:
        return []

    def may_have_directives(self) -> bool:
        return "oplens" in self.buffer.text

    def entry_at(self, offset: int) -> Span | None:
        return None
