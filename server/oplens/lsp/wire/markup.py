"""Pages as Markdown or plain text. Nothing that a user wrote becomes markup."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lsprotocol import types

from oplens.engine.ide.markup import aligned, inline_markdown
from oplens.engine.ide.pages import Block, Code, Heading, Link, Page, Prose, Table

_LIST_MARK = re.compile(r"^(\d*)([-+]|(?<=\d)[.)](?!\S))")
# Controls, and what reorders the text that follows.
_UNSHOWABLE = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*(?:\r?\n|(?=(?:[-*]|\d{1,3}[.)]) ))")


def markup(page: Page, formats: Sequence[types.MarkupKind] | None) -> types.MarkupContent:
    """In the first of the client's formats that we know."""
    known = [each for each in formats or () if isinstance(each, types.MarkupKind)]
    if known and known[0] == types.MarkupKind.Markdown:
        kind, text = types.MarkupKind.Markdown, "\n\n".join(map(_markdown, page))
    else:
        kind, text = types.MarkupKind.PlainText, "\n\n".join(map(_plain, page))
    return types.MarkupContent(kind, _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text))


def _markdown(part: Block) -> str:
    if isinstance(part, Heading):
        return f"#### {inline_markdown(part.text)}"
    if isinstance(part, Prose):
        paragraphs = filter(None, map(inline_markdown, _PARAGRAPH_BREAK.split(part.text)))
        return "\n\n".join(_LIST_MARK.sub(r"\1\\\2", each) for each in paragraphs)
    if isinstance(part, Link):
        label = inline_markdown(f"{part.path.name}:{part.line}".replace("`", "'"))
        link = f"[{label}]({part.path.as_uri()}#L{part.line})"
        return f"{inline_markdown(part.label)}: {link}" if part.label else link
    if isinstance(part, Code):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", part.text))])
        return f"{fence}{part.language}\n{part.text}\n{fence}"
    header, *rows = (
        [inline_markdown(cell, in_table=True) for cell in row] for row in (part.header, *part.rows)
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _plain(part: Block) -> str:
    if not isinstance(part, Table):
        return part.text
    rows = [[" ".join(cell.split()) for cell in row] for row in (part.header, *part.rows)]
    return "\n".join(aligned(rows))
