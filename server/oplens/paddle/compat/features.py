"""What an editor can ask about op_compat.yaml."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from oplens.engine.checks import Place
from oplens.engine.features import Completion, Features, Fold, Hover, Location, Symbol
from oplens.engine.outline import extent, folds_of
from oplens.engine.pages import Page
from oplens.paddle.compat import pages
from oplens.paddle.compat.analysis import CompatAnalysis
from oplens.paddle.compat.completion import completions
from oplens.paddle.compat.entry import Entry
from oplens.paddle.compat.folder import Folder
from oplens.paddle.compat.vocabulary import RENAMINGS, TENSOR_ATTRIBUTES
from oplens_grammar.text import Span

_ARGUMENTS = (*RENAMINGS, *TENSOR_ATTRIBUTES, "extra.inputs", "extra.outputs", "drop_empty_grad")


class _Meaning(NamedTuple):
    span: Span
    page: Page
    declaration: Place | None


class CompatFeatures(Features):
    def __init__(self, analysis: CompatAnalysis, read_folder: Callable[[], Folder]) -> None:
        self.analysis, self.document, self._read_folder = analysis, analysis.document, read_folder

    def completions(self, offset: int) -> Iterable[Completion]:
        return completions(self.analysis, self._folder, offset)

    def hover(self, offset: int) -> Hover | None:
        return next((Hover(m.span, m.page) for m in self._meanings_at(offset) if m.page), None)

    def definitions(self, offset: int) -> list[Location]:
        places = (each.declaration for each in self._meanings_at(offset))
        return [self._folder.locate(place) for place in places if place]

    def symbols(self) -> Iterator[Symbol]:
        for entry in self.analysis.all_entries():
            if entry.op and entry.name:
                new, old = entry.op
                start = self.document.start_of(entry.block)
                whole = extent(entry.block, entry.node).shifted(start)
                detail = old.text if old.text != new.text else ""
                yield Symbol(new.text, "operator", whole, new.span.shifted(start), detail)

    def folds(self) -> Iterable[Fold]:
        return folds_of(self.document)

    @cached_property
    def _folder(self) -> Folder:
        return self._read_folder()

    def _meanings_at(self, offset: int) -> Iterator[_Meaning]:
        block = self.document.block_at(offset)
        start = self.document.start_of(block)
        for entry in self.analysis.entries[block]:
            for each in self._meanings(entry, offset - start):
                yield each._replace(span=each.span.shifted(start))

    def _meanings(self, entry: Entry, at: int) -> Iterator[_Meaning]:
        for table, key, pair in entry.keyed():
            if pair.key.span.touches(at):
                yield _Meaning(pair.key.span, pages.key_page(f"{table}.{key}".lstrip(".")), None)
        named = [(w, each.new) for each in (entry.op, *entry.gradients) if each for w in set(each)]
        for table in ("manual_signature", "get_expected_kernel_type"):
            named += [(word, word) for word in entry.words(table)]
        for word, name in named:
            for op in self._folder.named(name.text) if word.span.touches(at) else ():
                yield _Meaning(word.span, pages.operator_page(op, entry), op.at_name)
        for word in (w for table in _ARGUMENTS for w in entry.words(table) if w.span.touches(at)):
            found = [
                (op, name, type_)
                for op in self._folder.relatives(entry)
                for name, type_ in pages.arguments(op)
                if name.text == word.text
            ]
            # Gradients repeat the arguments of their operator.
            for op, name, type_ in (each for each in found if each[0].name == found[0][0].name):
                yield _Meaning(word.span, pages.argument_page(op, name.text, type_), op.at(name))
