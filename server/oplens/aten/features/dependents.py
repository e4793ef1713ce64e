"""Where derivatives.yaml and backend files name the operators of a native_functions.yaml."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from oplens.aten.backends.analysis import BackendAnalysis
from oplens.aten.backends.discovery import backend_files
from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.derivatives.dialect import derivatives_of
from oplens.aten.features.file import NativeFile
from oplens.engine.features import Location
from oplens_grammar.aten.backend import BackendFile, Listed
from oplens_grammar.aten.derivative import OUTPUTS, DerivativeEntry
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.nodes import Scalar, Sequence, string

# Literals, comments and numbers are matched only to be passed over.
_TOKEN = re.compile(
    r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])'|/\*.*?(?:\*/|\Z)|//[^\n]*|\d[\w.]*"""
    r"|(?P<access>(?:\.|->|::) ?)?(?P<name>[A-Za-z_]\w*)(?=(?P<next> ?\(|::|))",
    re.DOTALL,
)


class Identifier(NamedTuple):
    """A name in the C++ of a formula."""

    text: str
    span: Span
    """Within the scalar's value."""
    access: str
    """The `.`, `->` or `::` before it, if any."""
    owner: str
    """The unqualified name before that; empty where it is any other expression."""
    is_called: bool
    is_variable: bool


class Derivative(NamedTuple):
    path: Path
    entry: DerivativeEntry
    start: int

    def locate(self, span: Span) -> Location:
        return Location(self.path, span.shifted(self.start))

    @property
    def name(self) -> Word | None:
        signature, schema = self.entry.signature, self.entry.schema
        return Word(self.entry.name, signature.locate(schema.name_span)) if signature else None

    def code(self) -> Iterator[Scalar]:
        """Its formulas, and the conditions in `output_differentiability`."""
        for table in self.entry.tables:
            yield from (formula.value for formula in table.formulas if formula.value)
        if isinstance(flags := self.entry.value(OUTPUTS), Sequence):
            yield from filter(None, map(string, flags.items))

    def uses(self, name: str) -> Iterator[Span]:
        """Of an argument or a named result. In `self_p` and `self_t`, only the `self`."""
        entry = self.entry
        declared = (*entry.schema.arguments, *entry.schema.returns)
        named = next((each for each in declared if each.name == name), None)
        if entry.signature is None or named is None:
            return
        yield entry.signature.locate(named.name_span)
        for table in entry.tables:
            for formula in table.formulas:
                yield from (word.span for word in formula.names if word.text == name)
        forms = {name} | ({f"{name}_p", f"{name}_t"} - {each.name for each in declared})
        for scalar in self.code():
            for each in identifiers(scalar.value):
                if each.is_variable and each.text in forms:
                    yield scalar.locate(Span(each.span.start, each.span.start + len(name)))


class Dependents:
    """`origin` is the file that a request starts in. It counts even if no search finds it."""

    def __init__(self, file: NativeFile, origin: Path | None = None) -> None:
        self.file = file
        self._origin = {origin: file.workspace.analysis(origin)} if origin else {}

    @cached_property
    def derivative_files(self) -> dict[Path, DerivativesAnalysis]:
        found = filter(None, [derivatives_of(self.file.path, self.file.workspace)])
        return {
            path: analysis
            for path, analysis in (*found, *self._origin.items())
            if isinstance(analysis, DerivativesAnalysis)
        }

    def derivatives(self, names: Collection[str] | None = None) -> Iterator[Derivative]:
        """The entries for the operators of those names, or all."""
        for path, analysis in self.derivative_files.items():
            if names is None:
                entries = list(analysis.all_entries())
            else:
                families = map(analysis.families.get, {family_of(parse_name(n)) for n in names})
                entries = [e for each in families if each for e in each.entries if e.name in names]
            for entry in entries:
                yield Derivative(path, entry, analysis.document.start_of(entry.block))

    @cached_property
    def backends(self) -> dict[Path, BackendFile]:
        found = backend_files(self.file.path, self.file.workspace)
        return {
            path: analysis.file
            for path, analysis in (*found, *self._origin.items())
            if isinstance(analysis, BackendAnalysis)
        }

    def backend_items(self, names: Collection[str]) -> Iterator[tuple[Path, Listed]]:
        for path, backend in self.backends.items():
            yield from ((path, item) for item in backend.listed if item.name in names)


def identifiers(code: str) -> Iterator[Identifier]:
    last: Identifier | None = None
    for found in _TOKEN.finditer(code):
        if found["name"]:
            access, after = (found["access"] or "").strip(), found["next"] or ""
            follows = last and not last.access and last.span.end == found.start()
            owner = last.text if last and follows else ""
            span = Span(*found.span("name"))
            last = Identifier(found["name"], span, access, owner, "(" in after, not access + after)
            yield last
