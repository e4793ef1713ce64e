"""What a dialect makes of a file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

from oplens.engine.lint.diagnostics import Diagnostic, Rule
from oplens.engine.lint.findings import Blocks, OneBlock
from oplens_grammar.text import Buffer, Span


class Analysis(ABC):
    """A frozen understanding of one version of one file."""

    dialect_name: ClassVar[str]
    """Of the dialect that makes it."""
    document: Blocks = OneBlock()

    def __init__(self, buffer: Buffer, context: Any, previous: Any) -> None:
        """`previous` is the file's last analysis, if any, of which this may reuse parts."""
        self.buffer = buffer
        self.context = context
        """Whatever the analysis depends on, apart from the text."""

    @classmethod
    def rules(cls) -> Iterable[Rule]:
        """The rules that `diagnostics` reports."""
        return ()

    @abstractmethod
    def diagnostics(self) -> Iterable[Diagnostic]:
        """Every finding, before settings and ignore comments are applied."""

    def may_have_directives(self) -> bool:
        """Whether the text may hold a `# oplens:` comment."""
        return True

    def remember(self) -> None:  # noqa: B027
        """Leaves what it has learnt to the next run, if it can."""

    @abstractmethod
    def entry_at(self, offset: int) -> Span | None:
        """The top-level entry that holds the offset."""
