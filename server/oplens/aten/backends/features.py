"""What an editor can ask about a backend file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from oplens.aten.backends.analysis import BackendAnalysis
from oplens.aten.backends.completion import MEANINGS, completions, key_page
from oplens.aten.backends.dialect import subject_of
from oplens.aten.backends.kernels import Kernels, kernel_signature
from oplens.aten.backends.subject import Subject
from oplens.aten.discovery import operators_for
from oplens.aten.features import elsewhere
from oplens.aten.features.file import NativeFile
from oplens.aten.features.operator_page import operator_page
from oplens.aten.operators import Operator
from oplens.engine.diagnostics import Edit
from oplens.engine.features import Completion, Features, Fold, Hover, Location, Reference, Symbol
from oplens.engine.pages import Code, Heading, Page, Prose
from oplens.engine.workspace import Workspace
from oplens_grammar.aten.backend import func_of
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted


class BackendFeatures(Features):
    def __init__(self, analysis: BackendAnalysis, path: Path, workspace: Workspace) -> None:
        self.analysis, self.file = analysis, analysis.file
        self.path, self.workspace = path, workspace

    def completions(self, offset: int) -> Iterable[Completion]:
        return completions(self._subject, offset, self._page)

    def hover(self, offset: int) -> Hover | None:
        listed = self.file.listed_at(offset)
        if listed and (operator := self._subject.operators.get(listed.name)):
            return Hover(listed.span, self._page(operator))
        for key, pair in self.file.pairs.items():
            if key in MEANINGS and pair.key.span.touches(offset):
                return Hover(pair.key.span, key_page(key))
        return None

    def definitions(self, offset: int) -> Iterator[Location]:
        listed = self.file.listed_at(offset)
        if listed and self._native and (operator := self._subject.operators.get(listed.name)):
            yield self._native.locate(operator.at_name)
            if kernel := self._kernels.definition_of(operator):
                yield Location(kernel.path, kernel.span)

    def references(self, offset: int) -> Iterable[Reference]:
        return elsewhere.references_from(self.path, offset, self.workspace)

    def renamable(self, offset: int) -> Span | None:
        return elsewhere.renamable_from(self.path, offset, self.workspace)

    def rename(self, offset: int, new_name: str) -> Iterable[Edit]:
        return elsewhere.rename_from(self.path, offset, self.workspace, new_name)

    def symbols(self) -> Iterator[Symbol]:
        for key, pair in self.file.pairs.items():
            members = [
                Symbol(each.name, "operator", each.node.span, each.span)
                for each in self.file.under(key)
            ]
            for item in self.file.items(key) if not members else ():
                if func := func_of(item):
                    name = func.value.partition("(")[0]
                    span = func.locate(Span(0, len(name)))
                    members.append(Symbol(name, "function", item.span, span))
            named = tuple(each for each in members if each.name.strip())
            detail = str(len(named)) if named else self.file.text_of(key)
            if key.strip():
                yield Symbol(key, "key", pair.span, pair.key.span, detail, named)

    def folds(self) -> Iterator[Fold]:
        for pair in self.file.pairs.values():
            if line_at(self.file.text, pair.key.start).end < pair.value.end:
                yield Fold(pair.span)

    @cached_property
    def _subject(self) -> Subject:
        return subject_of(self.analysis, self.path, self.workspace)

    @cached_property
    def _native(self) -> NativeFile | None:
        found = operators_for(self.path, self.workspace)
        return NativeFile(found[1], found[0], self.workspace) if found else None

    @cached_property
    def _kernels(self) -> Kernels:
        return Kernels(self._subject, self.path, self.workspace)

    def _page(self, operator: Operator) -> Page:
        page = operator_page(self._native, operator) if self._native else ()
        # The kernel goes right after the signature and summary: it is what this file is about.
        return (*page[:2], *self._kernel_section(operator), *page[2:])

    def _kernel_section(self, operator: Operator) -> Page:
        file = self.file
        signature = None if file.is_forked else kernel_signature(file, operator)
        if signature is None:
            return ()
        if file.namespace:
            signature = signature._replace(scope=f"{file.namespace}::{signature.scope}")
        page: Page = (Heading("Backend kernel"), Code("cpp", signature.declaration(qualified=True)))
        if any(each.name == operator.name for each in file.under("full_codegen")):
            return (*page, Prose("Generated by gen_lazy_tensor."))
        kernel = self._kernels.definition_of(operator)
        return (*page, Prose(f"Defined in {quoted(kernel.path.name)}.")) if kernel else page
