"""What an editor can ask about native_functions.yaml.

What it asks on opening a file is answered here. The rest loads on first use, for a quick start.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from oplens.engine.dialect.mentions import Mention
from oplens.engine.ide.features import (
    Completion,
    Hint,
    Hover,
    OutlineItem,
    Reference,
    SignatureChange,
    Stub,
    Token,
)
from oplens.engine.ide.lists import ListFeatures
from oplens.engine.ide.navigation import SourceFunction
from oplens.engine.ide.outline import entries_in
from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Diagnostic, Fix, Location
from oplens.engine.workspace.workspace import File
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.ide.signature_tokens import signature_tokens
from oplens.pytorch.keys import IMPLICIT
from oplens.pytorch.lookup import operators_meant
from oplens.pytorch.operators import Operator
from oplens_grammar.text import Span


class NativeFeatures(ListFeatures[NativeAnalysis, Operator]):
    file: NativeFile
    declares_operators = True

    def __init__(self, file: File[NativeAnalysis]) -> None:
        super().__init__(NativeFile(file.analysis, file.path, file.workspace))

    def outline_item(self, operator: Operator, start: int, whole: Span) -> OutlineItem | None:
        func, schema = operator.entry.func, operator.schema
        if not (func and operator.name):
            return None
        name = schema.text[: schema.name_start].lstrip() + operator.name
        name_span = func.locate(schema.name_span).shifted(start)
        return OutlineItem(name, "operator", whole, name_span, schema.tail.strip())

    def outline_children(self, operator: Operator, start: int) -> Iterator[OutlineItem]:
        for keys, kernel, _ in operator.entry.dispatch:
            if kernel:
                span = kernel.word.span.shifted(start)
                detail = ", ".join([key.text for key in keys])
                yield OutlineItem(kernel.value, "function", span, span, detail)
        for name, written in operator.autogen:
            span = written.shifted(start)
            yield OutlineItem(name, "operator", span, span, "autogen")

    def tokens(self, span: Span) -> Iterator[Token]:
        for operator, start in entries_in(self.analysis, span):
            yield from signature_tokens(operator.entry.func, operator.schema, start)

    def hints(self, span: Span) -> Iterator[Hint]:
        for operator, start in entries_in(self.analysis, span):
            kernel, func = operator.kernels.get(IMPLICIT), operator.entry.func
            if kernel is None or kernel.key or func is None or not operator.schema.complete:
                continue
            if "dispatch" in operator.faults or operator.flag("manual_kernel_registration"):
                continue
            end = len(operator.entry.block.text[: func.end].rstrip())
            tooltip = "With no `dispatch`, this one kernel serves every backend, and autograd too."
            yield Hint(start + end, f"{IMPLICIT}: {kernel.name}", tooltip)

    def mentions_in(self, operator: Operator) -> Iterable[Mention]:
        from oplens.dialects.native.ide.navigation import mentions

        return mentions(self.file, operator)

    def completions(self, offset: int) -> Iterable[Completion]:
        from oplens.dialects.native.ide.completion import completions

        return completions(self.file, offset)

    def hover_in(self, operator: Operator, inside: int) -> Hover | None:
        from oplens.dialects.native.ide.hover import hover

        return hover(self.file, operator, inside)

    def describe(self, name: str) -> list[Page]:
        from oplens.pytorch.ide.operator_page import operator_page

        return [operator_page(self.file, each) for each in operators_meant(self.analysis, name)]

    def places(self, name: str, folder: Path | None) -> list[Reference]:
        from oplens.pytorch.symbols import OperatorSymbol

        meant = operators_meant(self.analysis, name)
        symbols = [OperatorSymbol(self.path, each.name, self.file) for each in meant]
        return self.references_to(symbols, folder) if symbols else []

    def definitions_in(self, operator: Operator, inside: int) -> list[Location]:
        from oplens.dialects.native.ide.navigation import definitions

        return definitions(self.file, operator, inside)

    def served_by(self, function: SourceFunction) -> Iterable[Span]:
        from oplens.dialects.native.ide.navigation import served_by

        return served_by(self.file, function)

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        from oplens.dialects.native.ide.actions import fixes

        return fixes(self.file, diagnostic)

    def refactorings(self, span: Span) -> Iterable[Fix]:
        from oplens.dialects.native.ide.actions import refactorings

        return refactorings(self.file, span)

    def signature_changes(self, span: Span) -> Iterable[SignatureChange]:
        from oplens.dialects.native.ide.change_signature import signature_changes

        return signature_changes(self.file, span)

    def stub(self, name: str) -> Stub | None:
        from oplens.pytorch.stubs import operator_stub

        return operator_stub(self.file, name)
