"""Routes each request about native_functions.yaml. Modules load on first use, for a quick start."""

from __future__ import annotations

from collections.abc import Iterable

from oplens.aten.features.file import NativeFile
from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.features import (
    Completion,
    Features,
    Fold,
    Hint,
    Hover,
    Location,
    Reference,
    Stub,
    Symbol,
    Token,
)
from oplens.engine.pages import Page
from oplens_grammar.text import Span


class NativeFeatures(Features):
    has_stubs = True

    def __init__(self, file: NativeFile) -> None:
        self._file = file

    def completions(self, offset: int) -> Iterable[Completion]:
        from oplens.aten.features.completion import completions

        return completions(self._file, offset)

    def hover(self, offset: int) -> Hover | None:
        from oplens.aten.features.hover import hover

        return hover(self._file, offset)

    def describe(self, name: str) -> list[Page]:
        from oplens.aten.features.hover import describe

        return describe(self._file, name)

    def definitions(self, offset: int) -> Iterable[Location]:
        from oplens.aten.features.navigation import definitions

        return definitions(self._file, offset)

    def references(self, offset: int) -> Iterable[Reference]:
        from oplens.aten.features.navigation import references

        return references(self._file, offset)

    def symbols(self) -> Iterable[Symbol]:
        from oplens.aten.features.outline import symbols

        return symbols(self._file)

    def folds(self) -> Iterable[Fold]:
        from oplens.aten.features.outline import folds

        return folds(self._file)

    def tokens(self, span: Span) -> Iterable[Token]:
        from oplens.aten.features.decoration import tokens

        return tokens(self._file, span)

    def hints(self, span: Span) -> Iterable[Hint]:
        from oplens.aten.features.decoration import hints

        return hints(self._file, span)

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        from oplens.aten.features.new_tag import fixes

        return fixes(self._file, diagnostic)

    def refactorings(self, span: Span) -> Iterable[Fix]:
        from oplens.aten.features.refactorings import refactorings

        return refactorings(self._file, span)

    def operators(self, span: Span) -> Iterable[Symbol]:
        from oplens.aten.features.declared import operators

        return operators(self._file.analysis, span)

    def stub(self, name: str) -> Stub | None:
        from oplens.aten.features.stub import stub

        return stub(self._file.analysis, name)

    def renamable(self, offset: int) -> Span | None:
        from oplens.aten.renaming.targets import target_at

        target = target_at(self._file, offset)
        return target.span if target else None

    def rename(self, offset: int, new_name: str) -> Iterable[Edit]:
        from oplens.aten.renaming.rename import rename
        from oplens.aten.renaming.targets import target_at

        target = target_at(self._file, offset)
        return rename(target, new_name) if target else ()
