"""What the dialects of ordinary Python and C++ share."""

from __future__ import annotations

import re

from oplens.engine.dialect.code_files import CodeAnalysis
from oplens.engine.lint.diagnostics import Diagnostic
from oplens_grammar.text import Buffer, Span, without_lone_cr


class OrdinaryAnalysis(CodeAnalysis):
    """Of Python or C++ whose findings all rest on other files."""

    def __init__(self, buffer: Buffer, context: object, *, is_cpp: bool) -> None:
        super().__init__(buffer, context, None)
        self.is_cpp = is_cpp
        self.comment_mark = "//" if is_cpp else "#"

    def diagnostics(self) -> list[Diagnostic]:
        return []

    def may_have_directives(self) -> bool:
        return "oplens" in self.buffer.text

    def entry_at(self, offset: int) -> Span | None:
        return None

    def find_strings(self) -> list[Span]:
        # Only a file with a finding and an ignore comment gets here.
        from oplens_grammar.cpp.scanner import COMMENT, STRING
        from oplens_grammar.specs.sketch import strings_in

        text = without_lone_cr(self.buffer.text)
        if not self.is_cpp:
            return strings_in(text)
        found = re.finditer(f"({STRING})|{COMMENT}", text)
        return [Span(*each.span()) for each in found if each[1]]
