"""Pages as text for a terminal."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from oplens.cli.terminal import painted, printable, wants_colour
from oplens.engine.ide.markup import aligned
from oplens.engine.ide.pages import Code, Heading, Link, Page, Prose, Table

_WIDTH = 98
_INDENT = "  "
_BOLD, _CYAN = "1", "36"
_CODE = re.compile(r"`([^`]*)`")


def render(page: Page) -> str:
    text = ""
    for block in page:
        if isinstance(block, Heading):
            text += painted(_BOLD, printable(block.text.replace("`", ""))) + "\n"
        else:
            text += "".join(f"{_INDENT}{line}".rstrip() + "\n" for line in _lines(block))
            text += "\n"
    return text.rstrip("\n") + "\n"


def _lines(block: Prose | Code | Table | Link) -> Iterator[str]:
    if isinstance(block, Code):
        yield from map(printable, block.text.split("\n"))
    elif isinstance(block, Link):
        yield printable(block.text)
    elif isinstance(block, Table):
        rows = (block.header, *block.rows)
        header, *lines = aligned([[printable(cell.replace("`", "")) for cell in r] for r in rows])
        yield from (painted(_BOLD, header), *lines)
    else:
        text = printable(" ".join(block.text.split("\n")))
        text = textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
        yield from (_CODE.sub(painted(_CYAN, r"\1"), text) if wants_colour() else text).split("\n")
