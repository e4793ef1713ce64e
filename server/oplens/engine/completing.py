"""What a completion request is in any list of entries: a word, and how an item replaces it."""

from __future__ import annotations

from collections.abc import Callable

from oplens.engine.features import Completion, ItemKind
from oplens.engine.pages import Page
from oplens_grammar.text import Span
from oplens_grammar.yaml.cursor import Cursor
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.parser import parse

NO_BLOCK = Block("", [], [], parse("", None))
"""For an entry that is made from what surrounds the cursor, and has no place in the file."""


class CompletionRequest:
    def __init__(self, text: str, cursor: Cursor) -> None:
        self._text, self.cursor = text, cursor
        self.word = cursor.word()
        self.head, self.tail = cursor.around(self.word)
        """The key or value under the cursor, before and after `word`."""

    @property
    def is_one_word(self) -> bool:
        return not self.head and not self.tail

    def item(
        self,
        label: str,
        kind: ItemKind,
        documentation: Callable[[], Page],
        *,
        text: str | None = None,
        detail: str = "",
        span: Span | None = None,
        continues: bool = False,
    ) -> Completion:
        """Where `text` has a `$0` before its last bracket, the cursor is left there."""
        span, text = span or self.word, label if text is None else text
        if self._text.endswith((":", ",", "-"), 0, span.start):
            text = f" {text}"
        snippet = text if text.endswith(("$0)", "$0]")) else None
        text = text.replace("$0", "") if snippet else text
        return Completion(label, kind, span, text, documentation, detail, snippet, continues)
