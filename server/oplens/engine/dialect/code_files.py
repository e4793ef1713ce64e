"""What sets a dialect of Python or C++ files apart from those of YAML."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from oplens.engine.dialect.dialect import AnyDialect, Dialect
from oplens.engine.sources.readers import Facts, Reader
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens_grammar.text import Span, without_lone_cr

if TYPE_CHECKING:
    from oplens.engine.workspace.workspace import Workspace

PYTHON_SUFFIX = ".py"

FactsOf = Callable[[Reader, Sequence[str]], Mapping[str, Facts]]
"""What a reader finds in some files, by path."""


class CodeAnalysis(Analysis):
    is_cpp = False

    @property
    def comment_mark(self) -> str:
        """What starts a comment that runs to the end of its line."""
        return "//" if self.is_cpp else "#"

    def string_at(self, offset: int) -> Span | None:
        """The string literal that holds the character. No comment starts there."""
        index = bisect_right(self._strings, offset, key=lambda span: span.start)
        return self._strings[index - 1] if index and offset < self._strings[index - 1].end else None

    @cached_property
    def _strings(self) -> list[Span]:
        # Few checks get here: it takes a finding and an ignore comment.
        from oplens_grammar.cpp.lexical import COMMENT_OR_STRING
        from oplens_grammar.python.outline import strings_in

        if not self.is_cpp:
            return strings_in(self.buffer.text)
        found = COMMENT_OR_STRING.finditer(without_lone_cr(self.buffer.text))
        return [Span(*each.span()) for each in found if each[0][0] != "/"]


_Analysis = TypeVar("_Analysis", bound=CodeAnalysis)


class CodeDialect(Dialect[_Analysis]):
    suffixes: tuple[str, ...] = (PYTHON_SUFFIX,)
    """Those of the files that a walk looks into."""
    readers: Sequence[Reader]
    """A walk asks `claims` only about the files in which one of these finds anything."""

    def surely_clean(self, paths: set[str], read: FactsOf, workspace: Workspace) -> set[str]:
        """Those of the files whose facts show that they have no finding.

        It spares a walk the opening of thousands.
        """
        return set()


def is_code(path: Path) -> bool:
    return path.suffix == PYTHON_SUFFIX or path.suffix in CPP_SUFFIXES


def suits(dialect: AnyDialect | None, path: Path) -> bool:
    """Code that quotes YAML, or resembles it, is still not for a dialect of YAML."""
    if dialect is None:
        return False
    if is_code(path):
        return isinstance(dialect, CodeDialect) and path.suffix in dialect.suffixes
    return True
