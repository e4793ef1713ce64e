"""What an editor can ask about a source file: which entries the function at the cursor serves."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Features, Hover, OutlineItem
from oplens.engine.ide.navigation import MentionFeatures, SourceFunction
from oplens.engine.ide.pages import Prose
from oplens.engine.ide.shared_features import SharedFeatures
from oplens.engine.lint.diagnostics import Location
from oplens.engine.lint.findings import one_of
from oplens_grammar.cpp.scanner import Scan, scan
from oplens_grammar.text import Span

_FIRST_ARGUMENT = re.compile(r"\s*\(\s*(\w+)")
_MOST_NAMED = 10


class SourceFeatures(SharedFeatures):
    """It is silent everywhere else, which is left to the language's own server."""

    def __init__(self, path: Path, workspace: Host, roots: Sequence[Path], own: Features) -> None:
        """`own` are the features of the dialect that claims the file. They answer first."""
        super().__init__([own])
        self._path, self._workspace, self._roots = path, workspace, roots

    def hover(self, offset: int) -> Hover | None:
        if hover := super().hover(offset):
            return hover
        for span, function in self._functions_at(offset):
            served = list(self._served(function))
            for _, features, operator in served:
                if hover := features.hover(operator.name_span.start):
                    others = sorted({each.name for _, _, each in served} - {operator.name})
                    return Hover(span, (*hover.page, *_also_serving(others)))
        return None

    def definitions(self, offset: int) -> list[Location]:
        places = (
            Location(path, operator.name_span)
            for _, function in self._functions_at(offset)
            for path, _, operator in self._served(function)
        )
        return list(super().definitions(offset)) or list(dict.fromkeys(places))

    def _functions_at(self, offset: int) -> Iterator[tuple[Span, SourceFunction]]:
        """With the span of the name."""
        path = self._path
        text = self._workspace.files.buffer(path).text
        found = scanned(text)
        for name, qualifier, start in found.functions:
            if (span := Span(start, start + len(name))).touches(offset):
                yield span, SourceFunction(Location(path, span), name, qualifier)
        for macro, _, start, _ in found.calls:
            argument = _FIRST_ARGUMENT.match(text, start + len(macro))
            if argument and (span := Span(*argument.span(1))).touches(offset):
                location = Location(path, Span(start, start + len(macro)))
                yield span, SourceFunction(location, argument[1], is_macro=True)

    def _served(self, function: SourceFunction) -> Iterator[tuple[Path, Features, OutlineItem]]:
        workspace = self._workspace
        for path in workspace.users_of(self._path, self._roots):
            # The cause of a failure is shown when that file is opened.
            with suppress(UserError):
                features = workspace.features(path)
                if isinstance(features, MentionFeatures) and not workspace.settings(path).excludes(
                    path
                ):
                    operators = map(features.operator_at, features.served_by(function))
                    yield from ((path, features, each) for each in operators if each)


def _also_serving(names: list[str]) -> Iterator[Prose]:
    if len(names) > _MOST_NAMED:
        yield Prose(f"It also serves {len(names)} other operators.")
    elif names:
        yield Prose(f"It also serves {one_of(names, 'and')}.")


@lru_cache(maxsize=1)
def scanned(text: str) -> Scan:
    return scan(text)
