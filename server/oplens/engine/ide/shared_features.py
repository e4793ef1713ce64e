"""The answers for a file of ordinary code that several dialects serve."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oplens.engine.ide.features import Completion, Features, Hover, Reference, Token
from oplens.engine.lint.diagnostics import Diagnostic, Fix, Location
from oplens_grammar.text import Span


class SharedFeatures(Features):
    """It has only the requests that reach such a file."""

    def __init__(self, parts: Sequence[Features]) -> None:
        self._parts = parts

    def hover(self, offset: int) -> Hover | None:
        return next(filter(None, (part.hover(offset) for part in self._parts)), None)

    def completions(self, offset: int) -> Iterable[Completion]:
        return [each for part in self._parts for each in part.completions(offset)]

    def definitions(self, offset: int) -> Iterable[Location]:
        return [each for part in self._parts for each in part.definitions(offset)]

    def references(self, offset: int) -> Iterable[Reference]:
        return [each for part in self._parts for each in part.references(offset)]

    def tokens(self, span: Span) -> Iterable[Token]:
        return sorted(each for part in self._parts for each in part.tokens(span))

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        return [each for part in self._parts for each in part.fixes(diagnostic)]

    def refactorings(self, span: Span) -> Iterable[Fix]:
        return [each for part in self._parts for each in part.refactorings(span)]
