"""Text as Markdown in which nothing that a user wrote becomes markup."""

import re
from collections.abc import Sequence

_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).+?(?<!`)\1(?!`)")
# An underscore inside a word is no markup, and some editors would show the backslash.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def inline_markdown(text: str, *, in_table: bool = False) -> str:
    """What stands in backticks stays code."""
    text, pieces, end = " ".join(text.split()), [], 0
    for found in _CODE_SPAN.finditer(text):
        code = found[0]
        # Renderers disagree on whether a backslash and a bar end the cell.
        if in_table and "\\|" in code:
            continue
        pieces += [
            _escape(text[end : found.start()]),
            code.replace("|", r"\|") if in_table else code,
        ]
        end = found.end()
    return "".join(pieces) + _escape(text[end:])


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def code_span(text: str) -> str:
    fence = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
    padding = " " * ("`" in text)
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table in plain text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
