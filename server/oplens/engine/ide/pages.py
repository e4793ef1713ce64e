"""Formatted text that the editor shows as Markdown and the terminal as plain text.

Backticks around code are the only markup in any string. Whatever else it holds stays text.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Prose(NamedTuple):
    text: str


class Code(NamedTuple):
    language: str
    text: str


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Link(NamedTuple):
    """To a line of a file, counted from 1. No text of a user's can become a link's target."""

    path: Path
    line: int
    label: str = ""
    """What is to be found there."""

    @property
    def text(self) -> str:
        return f"{self.label}{': ' if self.label else ''}{self.path}:{self.line}"


Block = Heading | Prose | Code | Table | Link
Page = tuple[Block, ...]
