"""Routes each request about a Paddle file. Modules load on first use, for a quick start."""

from __future__ import annotations

from collections.abc import Iterable

from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.features import (
    Completion,
    Features,
    Fold,
    Hover,
    Location,
    Reference,
    Symbol,
    Token,
)
from oplens.engine.pages import Page
from oplens.paddle.features.file import PaddleFile
from oplens_grammar.text import Span


class PaddleFeatures(Features):
    def __init__(self, file: PaddleFile) -> None:
        self._file = file

    def completions(self, offset: int) -> Iterable[Completion]:
        from oplens.paddle.features.completion import completions

        return completions(self._file, offset)

    def hover(self, offset: int) -> Hover | None:
        from oplens.paddle.features.hover import hover

        return hover(self._file, offset)

    def describe(self, name: str) -> list[Page]:
        from oplens.paddle.features.hover import describe

        return describe(self._file, name)

    def definitions(self, offset: int) -> Iterable[Location]:
        from oplens.paddle.features.navigation import definitions

        return definitions(self._file, offset)

    def references(self, offset: int) -> Iterable[Reference]:
        from oplens.paddle.features.navigation import references

        return references(self._file, offset)

    def symbols(self) -> Iterable[Symbol]:
        from oplens.paddle.features.outline import symbols

        return symbols(self._file)

    def folds(self) -> Iterable[Fold]:
        from oplens.paddle.features.outline import folds

        return folds(self._file)

    def tokens(self, span: Span) -> Iterable[Token]:
        from oplens.paddle.features.decoration import tokens

        return tokens(self._file, span)

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        from oplens.paddle.features.skeletons import fixes

        return fixes(self._file, diagnostic)

    def refactorings(self, span: Span) -> Iterable[Fix]:
        from oplens.paddle.features.skeletons import refactorings

        return refactorings(self._file, span)

    def operators(self, span: Span) -> Iterable[Symbol]:
        from oplens.paddle.features.outline import operators

        return operators(self._file, span)

    def renamable(self, offset: int) -> Span | None:
        from oplens.paddle.features.renaming import renamable

        return renamable(self._file, offset)

    def rename(self, offset: int, new_name: str) -> Iterable[Edit]:
        from oplens.paddle.features.renaming import rename

        return rename(self._file, offset, new_name)
