"""Pages as text for a terminal."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from oplens.cli.terminal import printable
from oplens.engine.pages import Code, Heading, Link, Page, Prose, Table

_WIDTH = 98
_INDENT = "  "
_BOLD, _CYAN, _RESET = "\x1b[1m", "\x1b[36m", "\x1b[0m"
_CODE = re.compile(r"`([^`]*)`")


def render(page: Page, colour: bool) -> str:
    text = ""
    for block in page:
        if isinstance(block, Heading):
            text += _painted(printable(block.text.replace("`", "")), _BOLD, colour) + "\n"
        else:
            text += "".join(f"{_INDENT}{line}".rstrip() + "\n" for line in _lines(block, colour))
            text += "\n"
    return text.rstrip("\n") + "\n"


def _lines(block: Prose | Code | Table | Link, colour: bool) -> Iterator[str]:
    if isinstance(block, Code):
        yield from map(printable, block.text.split("\n"))
    elif isinstance(block, Link):
        yield printable(block.text)
    elif isinstance(block, Table):
        yield from _table(block, colour)
    else:
        text = printable(" ".join(block.text.split("\n")))
        text = textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
        yield from (_CODE.sub(rf"{_CYAN}\1{_RESET}", text) if colour else text).split("\n")


def _table(table: Table, colour: bool) -> Iterator[str]:
    rows = [
        [printable(cell.replace("`", "")) for cell in row] for row in (table.header, *table.rows)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield _painted(header, _BOLD, colour)
    yield from lines


def _painted(text: str, style: str, colour: bool) -> str:
    return f"{style}{text}{_RESET}" if colour else text
