"""One request for completion: the word at the cursor, and how an item replaces it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oplens.engine.ide.features import Completion, ItemKind
from oplens.engine.ide.pages import Page, Prose
from oplens_grammar.text import Span
from oplens_grammar.yaml.cursor import Cursor


class CompletionRequest:
    def __init__(self, text: str, cursor: Cursor) -> None:
        self.text, self.cursor = text, cursor
        self.word = cursor.word()
        self.head, self.tail = cursor.around(self.word)
        """The key or value under the cursor, before and after `word`."""

    @property
    def is_one_word(self) -> bool:
        return not self.head and not self.tail

    @property
    def missing_dash(self) -> str | None:
        """The dash to put before a key that starts a new entry here, if one can start here."""
        cursor, indentation = self.cursor, self.cursor.indentation
        is_bare = self.is_one_word and not (cursor.siblings or cursor.has_colon or cursor.quote)
        if cursor.lacks_dash and is_bare and cursor.column == indentation.dash:
            return "-".ljust(indentation.key - indentation.dash)
        return None

    def listed(self, span: Span | None = None) -> list[str] | None:
        """The other words of `a, b, c`; None unless the cursor's word is a whole part."""
        head, tail = self.cursor.around(span or self.word)
        if head.rpartition(",")[2].strip() or tail.partition(",")[0].strip():
            return None
        return [word.strip() for word in (head + tail).split(",") if word.strip()]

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
        """An item that replaces `span`, or the word. A `$0` before a last bracket is the cursor."""
        span, text = span or self.word, label if text is None else text
        text = self.space_before(span) + text
        snippet = text if text.endswith(("$0)", "$0]")) else None
        text = text.replace("$0", "") if snippet else text
        return Completion(label, kind, span, text, documentation, detail, snippet, continues)

    def words(
        self, words: Iterable[str], kind: ItemKind, page_of: Callable[[str], Page]
    ) -> Iterator[Completion]:
        """An item for each word, except those that the list at the cursor has already."""
        for word in words:
            if not (self.cursor.in_list and word in self.cursor.siblings):
                yield self.item(word, kind, partial(page_of, word))

    def key_item(
        self,
        name: str,
        kind: ItemKind,
        documentation: Callable[[], Page],
        opening: str = ": ",
        *,
        detail: str = "",
    ) -> Completion:
        """A key with its `opening`, unless it has a colon or more text follows."""
        if self.cursor.has_colon or self.cursor.quote or self.tail:
            return self.item(name, kind, documentation, detail=detail)
        text = name + opening
        return self.item(name, kind, documentation, text=text, detail=detail, continues=True)

    def opening_below(self, start: str = "", *, indented: bool = True, colon: str = ":") -> str:
        """The opening of a key whose value stands on the next line, and begins with `start`."""
        cursor = self.cursor
        if cursor.in_flow:
            return f"{colon} "
        # After a bare `-`, the space that is added moves the key along.
        column = cursor.column + (1 if cursor.follows_mark else 0)
        if indented:
            column += cursor.indentation.step
        return f"{colon}\n{' ' * column}{start}"

    def space_before(self, span: Span) -> str:
        """A space if the span touches a comma, or a colon or dash that is not part of the value."""
        starts_value = not self.cursor.around(span)[0]
        marks = (",", ":", "-") if starts_value else (",",)
        return " " if self.text.endswith(marks, 0, span.start) else ""


def explained(text: str) -> Callable[[], Page]:
    """An item's documentation, where one paragraph is all of it."""
    return lambda: (Prose(text),)
