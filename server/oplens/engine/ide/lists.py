"""The features of a list of entries, which follow from what a dialect says of one entry."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator
from itertools import zip_longest
from typing import Any, Generic, TypeVar

from oplens.engine.dialect.list_analysis import Entry, ListAnalysis
from oplens.engine.dialect.mentions import Mention, Renames, search_names
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Fold, Hover, OutlineItem
from oplens.engine.ide.navigation import MentionFeatures
from oplens.engine.ide.outline import blocks_in, entries_in, extent, folds_of
from oplens.engine.lint.diagnostics import Location
from oplens_grammar.text import Span
from oplens_grammar.yaml.document import Block

_List = TypeVar("_List", bound=ListAnalysis[Any, Any])

# The `*` comes first, since a search for a fixed first character is many times quicker.
_YAML_ALIAS = re.compile(r"\*(?:(?<=[:,-] \*)|(?<=\[\*))\w")


class ListFeatures(MentionFeatures[_List], Generic[_List, Entry]):
    """In the methods that end in `_in`, offsets and spans count from the entry's block."""

    declares_operators = False
    """Whether its entries get code lenses."""

    @abstractmethod
    def mentions_in(self, entry: Entry) -> Iterable[Mention]: ...

    def hover_in(self, entry: Entry, inside: int) -> Hover | None:
        """None leaves the answer to the mentions. Likewise an empty list of definitions."""
        return None

    def definitions_in(self, entry: Entry, inside: int) -> list[Location]:
        return []

    @abstractmethod
    def outline_item(self, entry: Entry, start: int, whole: Span) -> OutlineItem | None:
        """Without children; None without a name. `start` is its block's, and `whole` its span."""

    def outline_children(self, entry: Entry, start: int) -> Iterable[OutlineItem]:
        return ()

    def hover(self, offset: int) -> Hover | None:
        for entry, start in entries_in(self.analysis, Span(offset, offset)):
            if (found := self.hover_in(entry, offset - start)) and found.page:
                return Hover(found.span.shifted(start), found.page)
        return super().hover(offset)

    def definitions(self, offset: int) -> list[Location]:
        for entry, start in entries_in(self.analysis, Span(offset, offset)):
            if places := self.definitions_in(entry, offset - start):
                return places
        return super().definitions(offset)

    def mentions_near(self, offset: int) -> Iterator[Mention]:
        return self._mentions_in_block(self.analysis.document.block_at(offset))

    def mentions_of(self, names: Collection[str]) -> Iterator[Mention]:
        # An alias can bring a name into an entry whose own text lacks it.
        for block in self._blocks_matching([*map(_pattern_for, names), _YAML_ALIAS]):
            yield from self._mentions_in_block(block)

    def check_rename(self, renames: Renames) -> None:
        for block in self._blocks_matching(map(_pattern_for, search_names(renames))):
            if block.problems:
                offset = self.analysis.document.start_of(block) + block.problems[0].span.start
                line = self.analysis.buffer.line_number(offset)
                raise UserError(f"mend the entry on line {line} of {self.path.name} first")

    def symbols(self) -> Iterator[OutlineItem]:
        for entry, start, item in self._items_in(Span(0, len(self.analysis.buffer.text))):
            children = tuple(self.outline_children(entry, start))
            yield item._replace(children=children) if children else item

    def operators(self, span: Span) -> Iterator[OutlineItem]:
        if self.declares_operators:
            yield from (item for _, _, item in self._items_in(span))

    def operator_at(self, span: Span) -> OutlineItem | None:
        return next((item for _, _, item in self._items_in(span) if item.kind == "operator"), None)

    def folds(self) -> Iterator[Fold]:
        return folds_of(self.analysis.document)

    def _items_in(self, span: Span) -> Iterator[tuple[Entry, int, OutlineItem]]:
        for block, start in blocks_in(self.analysis.document, span):
            # A block that cannot be read has an entry, but no node.
            for entry, node in zip_longest(self.analysis.entries[block], block.items):
                whole = extent(block, node).shifted(start)
                if whole.meets(span) and (item := self.outline_item(entry, start, whole)):
                    yield entry, start, item

    def _blocks_matching(self, patterns: Iterable[re.Pattern[str]]) -> list[Block]:
        document, text = self.analysis.document, self.analysis.buffer.text
        offsets = sorted(found.start() for each in patterns for found in each.finditer(text))
        return list(dict.fromkeys(map(document.block_at, offsets)))

    def _mentions_in_block(self, block: Block) -> Iterator[Mention]:
        start = self.analysis.document.start_of(block)
        for entry in self.analysis.entries[block]:
            for mention in self.mentions_in(entry):
                yield mention._replace(span=mention.span.shifted(start))


def _pattern_for(name: str) -> re.Pattern[str]:
    """Finds the name, also with a suffix such as `_grad`, but not as the start of a longer word."""
    return re.compile(re.escape(name) + "(?![a-z])")
