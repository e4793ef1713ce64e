"""One request: the cursor, what the rest of its entry says, and how an item is put there."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from oplens.engine.completing import NO_BLOCK, CompletionRequest
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.operators import Operator
from oplens_grammar.yaml.cursor import Cursor


class Request(CompletionRequest):
    def __init__(self, file: PaddleFile, cursor: Cursor) -> None:
        super().__init__(file.analysis.document.text, cursor)
        self.file, self.role = file, file.analysis.context
        self.path = ".".join(cursor.path)

    @cached_property
    def operator(self) -> Operator:
        """Without what is being typed. The analysis may have lost the entry to a YAML error."""
        return Operator(NO_BLOCK, self.cursor.entry, self.role)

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
