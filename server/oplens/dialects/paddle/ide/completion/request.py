"""One request: the cursor, what the rest of its entry says, and how an item is put there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from oplens.engine.ide.completion import CompletionRequest
from oplens.engine.ide.features import Completion
from oplens.engine.lint.findings import WHOLE_FILE
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.ide.pages import name_page
from oplens.paddle.operators import Operator, parts_of
from oplens_grammar.yaml.cursor import Cursor

QUALIFIED = re.compile(r"[\w:]*")


class Request(CompletionRequest):
    def __init__(self, analysis: PaddleAnalysis, space: Namespace, cursor: Cursor) -> None:
        super().__init__(analysis.document.text, cursor)
        self.document, self.role, self.space = analysis.document, analysis.context, space
        self.path = ".".join(cursor.path)
        self.other_words = set(re.findall(r"\w+", f"{self.head} {self.tail}"))

    @cached_property
    def operator(self) -> Operator:
        """Without what is being typed. The analysis may have lost the entry to a YAML error."""
        return Operator(WHOLE_FILE, self.cursor.entry, self.role)

    @property
    def is_bare(self) -> bool:
        """The value is one word, outside quotes and braces, so more can be put around it."""
        return self.is_one_word and not (self.cursor.quote or self.cursor.in_flow)

    def own_names(self, names: Iterable[str], pattern: str = "{}") -> Iterator[Completion]:
        """An item for each of these arguments and outputs."""
        op = self.operator
        types = {each.name.text: each.type.text for part in parts_of(op.signature) for each in part}
        for name in names:
            page, text = partial(name_page, op, name), pattern.format(name)
            yield self.item(name, "argument", page, text=text, detail=types[name])

    def others(self) -> Iterator[Operator]:
        """The entries of the group, without the one under the cursor."""
        here = self.document.block_at(self.cursor.offset)
        for analysis in self.space.own.analyses.values():
            for op in analysis.all_entries():
                if op.name and (op.block is not here or op.name != self.operator.name != ""):
                    yield op
