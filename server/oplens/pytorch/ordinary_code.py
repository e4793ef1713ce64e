"""What the dialects of ordinary Python and C++ share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from oplens.engine.dialect.code_files import CodeAnalysis
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.engine.workspace.workspace import Workspace
from oplens_grammar.text import Buffer, Span


class Reading(NamedTuple):
    found: list[Any]
    is_cpp: bool


def reading(
    read: Callable[[Path, str, Workspace], list[Any]], path: Path, text: str, workspace: Workspace
) -> Reading:
    """Only reading a file shows whose it is, and its analysis must not read it again."""
    found = workspace.files.derived((read, path), lambda: read(path, text, workspace), text)
    return Reading(found, path.suffix in CPP_SUFFIXES)


class OrdinaryAnalysis(CodeAnalysis):
    """Of Python or C++ whose findings all rest on other files."""

    def __init__(self, buffer: Buffer, context: Reading, previous: object) -> None:
        super().__init__(buffer, context, None)
        self.is_cpp = context.is_cpp

    def diagnostics(self) -> list[Diagnostic]:
        return []

    def may_have_directives(self) -> bool:
        return "oplens" in self.buffer.text

    def entry_at(self, offset: int) -> Span | None:
        return None
