"""One request: the cursor, what the rest of its entry says, and how an item is put there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from oplens.engine.features import Completion, ItemKind
from oplens.engine.pages import Page
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.operators import Operator
from oplens_grammar.text import Span
from oplens_grammar.yaml.cursor import Cursor
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.parser import parse

_NO_BLOCK = Block("", [], [], parse("", None))


class Request:
    def __init__(self, file: PaddleFile, cursor: Cursor) -> None:
        self.file, self.cursor, self.role = file, cursor, file.analysis.context
        self.path = ".".join(cursor.path)
        self.word = cursor.word()
        self.head, self.tail = cursor.around(self.word)
        """The key or value under the cursor, before and after `word`."""

    @cached_property
    def operator(self) -> Operator:
        """Without what is being typed. The analysis may have lost the entry to a YAML error."""
        return Operator(_NO_BLOCK, self.cursor.entry, self.role)

    @property
    def is_one_word(self) -> bool:
        return not self.head and not self.tail

    @property
    def is_bare(self) -> bool:
        """The value is one word, outside quotes and braces, so more can be put around it."""
        return self.is_one_word and not (self.cursor.quote or self.cursor.in_flow)

    def others(self) -> Iterator[Operator]:
        """The entries of the group, without the one under the cursor."""
        here = self.file.analysis.document.block_at(self.cursor.offset)
        for analysis in self.file.around.analyses.values():
            for op in analysis.all_entries():
                if op.name and (op.block is not here or op.name != self.operator.name != ""):
                    yield op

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
        if self.file.analysis.document.text.endswith((":", ",", "-"), 0, span.start):
            text = f" {text}"
        snippet = text if text.endswith(("$0)", "$0]")) else None
        text = text.replace("$0", "") if snippet else text
        return Completion(label, kind, span, text, documentation, detail, snippet, continues)
