"""What an editor can ask about edge.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from oplens.aten.discovery import operators_for
from oplens.aten.features.file import NativeFile
from oplens.aten.features.operator_page import operator_page
from oplens.aten.operators import Operator
from oplens.engine.checks import Place
from oplens.engine.features import Completion, Features, Fold, Hover, Location, Reference, Symbol
from oplens.engine.outline import extent, folds_of
from oplens.engine.pages import Page
from oplens.engine.workspace import Workspace
from oplens.executorch.edge import pages
from oplens.executorch.edge.analysis import EdgeAnalysis
from oplens.executorch.edge.completion import completions
from oplens.executorch.edge.entry import DTYPES, KEYS, Entry, members_of, names_of, operator_of
from oplens_grammar.text import Span
from oplens_grammar.yaml.nodes import Node, Scalar, string

_Role = Literal["key", "operator", "alias", "dtype", "name"]


class _Part(NamedTuple):
    entry: Entry
    role: _Role
    text: str
    span: Span


class EdgeFeatures(Features):
    def __init__(self, analysis: EdgeAnalysis, path: Path, workspace: Workspace) -> None:
        self.analysis, self.document = analysis, analysis.document
        self.path, self.workspace = path, workspace

    def completions(self, offset: int) -> Iterable[Completion]:
        return completions(self.analysis, self._native, offset)

    def hover(self, offset: int) -> Hover | None:
        part = self._part_at(offset)
        page = self._page(part) if part else ()
        return Hover(part.span, page) if part and page else None

    def definitions(self, offset: int) -> Iterator[Location]:
        part = self._part_at(offset)
        if part is None:
            return
        entry, operator = part.entry, self._operator(part)
        if part.role == "alias" and part.text in entry.aliases:
            yield Location(self.path, self._span(entry, entry.aliases[part.text].key))
        elif operator and self._native:
            argument = names_of(operator.schema).get(part.text) if part.role == "name" else None
            signature = operator.entry.string("func")
            # A generated operator's signature is written nowhere.
            if argument and signature and not operator.source:
                span = signature.locate(argument.name_span)
                yield self._native.locate(Place(operator.entry.block, span))
            elif argument or part.role == "operator":
                yield self._native.locate(operator.at_name)

    def references(self, offset: int) -> Iterator[Reference]:
        """Of an alias, within its entry."""
        part = self._part_at(offset)
        if part and part.role == "alias":
            declared = [each.span for each in self.definitions(offset)]
            for each in self._parts(part.entry):
                if (each.role, each.text) == (part.role, part.text):
                    yield Reference(Location(self.path, each.span), each.span in declared)

    def symbols(self) -> Iterator[Symbol]:
        for entry in self.analysis.all_entries():
            name = entry.inherits or string(entry.value("func"))
            if name is None or not name.value.strip():
                continue
            start = self.document.start_of(entry.block)
            whole = extent(entry.block, entry.node).shifted(start)
            aliases = tuple(
                Symbol(alias, "type", at, at, ", ".join(entry.dtypes(alias)))
                for alias, pair in entry.aliases.items()
                if alias.strip() and whole.touches((at := self._span(entry, pair.key)).start)
            )
            detail = f"{len(entry.rows)} row{'s' * (len(entry.rows) != 1)}"
            yield Symbol(name.value, "operator", whole, self._span(entry, name), detail, aliases)

    def folds(self) -> Iterable[Fold]:
        return folds_of(self.document)

    @cached_property
    def _native(self) -> NativeFile | None:
        found = operators_for(self.path, self.workspace)
        return NativeFile(found[1], found[0], self.workspace) if found else None

    def _operator(self, part: _Part) -> Operator | None:
        name = part.text if part.role == "operator" else part.entry.name
        return operator_of(name, self._native.analysis if self._native else None)

    def _page(self, part: _Part) -> Page:
        entry, role, text, _ = part
        if role == "key":
            return pages.key_page(text) if text in KEYS else ()
        if role == "dtype":
            return pages.dtype_page(text) if text in DTYPES else ()
        if role == "alias":
            return pages.alias_page(entry, text) if text in entry.aliases else ()
        operator = self._operator(part)
        if role == "name":
            argument = names_of(operator.schema).get(text) if operator else None
            return pages.name_page(entry, text, argument) if argument else ()
        page = operator_page(self._native, operator) if operator and self._native else ()
        own = pages.constraint_section(entry) if text == entry.name else ()
        return (*page[:2], *own, *page[2:])

    def _part_at(self, offset: int) -> _Part | None:
        entries = self.analysis.entries[self.document.block_at(offset)]
        parts = (part for entry in entries for part in self._parts(entry))
        return next((part for part in parts if part.span.touches(offset)), None)

    def _parts(self, entry: Entry) -> Iterator[_Part]:
        found: list[tuple[_Role, Node | None]] = [("key", p.key) for p in entry.pairs.values()]
        found += [("operator", entry.value(key)) for key in ("func", "inherits")]
        for pair in entry.aliases.values():
            found.append(("alias", pair.key))
            found += [("dtype", member) for member in members_of(pair.value) or ()]
        for _, pair in entry.cells():
            found += ("name", pair.key), ("alias", pair.value)
        for role, node in found:
            if isinstance(node, Scalar) and node.value:
                yield _Part(entry, role, node.value, self._span(entry, node))

    def _span(self, entry: Entry, node: Node) -> Span:
        return entry.at(node).resolve(self.document)
