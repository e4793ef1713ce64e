"""Formatted text that the editor shows as Markdown and the terminal as plain text.

Backticks around code are the only markup in any string. Whatever else it holds stays text.
"""

from __future__ import annotations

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


Page = tuple[Heading | Prose | Code | Table, ...]
