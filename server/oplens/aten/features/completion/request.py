"""One request: the cursor, what the rest of its entry says, and how an item is put there."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from oplens.aten.features.file import NativeFile
from oplens.aten.operators import Operator
from oplens.engine.completing import NO_BLOCK, CompletionRequest
from oplens.engine.features import Completion, ItemKind
from oplens.engine.pages import Page, Prose
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.text import Span
from oplens_grammar.yaml.cursor import Cursor
from oplens_grammar.yaml.nodes import Mapping, Pair, Scalar


class Request(CompletionRequest):
    def __init__(self, file: NativeFile, cursor: Cursor) -> None:
        super().__init__(file.analysis.document.text, cursor)
        self.file, self.profile = file, file.profile

    @cached_property
    def operator(self) -> Operator:
        """Without what is being typed. The analysis may have lost the entry to a YAML error."""
        return self.operator_with()

    def operator_with(self, **values: str) -> Operator:
        named = dict(self.cursor.entry.named)
        for key, text in values.items():
            named[key] = Pair(Scalar(0, 0, "string", key, None), Scalar(0, 0, "string", text, None))
        node = Mapping(0, 0, list(named.values()), named, False)
        return Operator(NativeEntry(NO_BLOCK, node), self.file.analysis.context)

    def listed(self, span: Span | None = None) -> list[str] | None:
        """The other words of `a, b, c`; None unless the cursor is at the first word of a part."""
        head, tail = self.cursor.around(span or self.word)
        if head.rpartition(",")[2].strip() or tail.partition(",")[0].strip():
            return None
        return [word.strip() for word in (head + tail).split(",") if word.strip()]

    def key_item(
        self, name: str, kind: ItemKind, documentation: Callable[[], Page], opening: str = ": "
    ) -> Completion:
        """With its colon, unless it has one or more text follows."""
        if self.cursor.has_colon or self.cursor.quote or self.tail:
            return self.item(name, kind, documentation)
        return self.item(name, kind, documentation, text=name + opening, continues=True)


def explained(text: str) -> Callable[[], Page]:
    return lambda: (Prose(text),)
