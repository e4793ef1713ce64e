"""The statements of a Python file, found by brackets and indentation, so broken code has them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from oplens_grammar.text import BOM, Span

# Each branch starts with a plain character, which lets the search skip ahead.
_COMMENT_OR_STRING = re.compile(
    r"""\#[^\n]*
    |"\"\"[^"\\]*(?:(?:\\.?|"(?!""))[^"\\]*)*(?:"{3})?
    |'''[^'\\]*(?:(?:\\.?|'(?!''))[^'\\]*)*(?:'{3})?
    |"[^"\\\n]*(?:\\.?[^"\\\n]*)*"?
    |'[^'\\\n]*(?:\\.?[^'\\\n]*)*'?""",
    re.VERBOSE | re.DOTALL,
)
_FORMAT_PREFIX = re.compile(r"\b(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_FORMAT_FIELD = re.compile(r"\{\{|\{([\w. ]+)")
_ROUND_BRACKETS = str.maketrans("[]{}", "()()")
# These end a statement whose bracket was left open.
_NEVER_IN_BRACKETS = ("def ", "class ", "import ", "return ", "with ", "try:")


@dataclass(eq=False, slots=True)
class Statement:
    """One logical line."""

    start: int
    code: str
    indent: int
    parent: Statement | None = field(repr=False)
    body: list[Statement] = field(default_factory=list, repr=False)

    @property
    def end(self) -> int:
        """Without its body."""
        return self.start + len(self.code)

    @property
    def body_end(self) -> int:
        last = self
        while last.body:
            last = last.body[-1]
        return last.end


def enclosing(statement: Statement | None) -> Iterator[Statement]:
    """It, and then each block around it."""
    while statement:
        yield statement
        statement = statement.parent


def code_of(text: str) -> str:
    """The text with the same offsets, but with blanks for comments and for what strings hold."""
    return _COMMENT_OR_STRING.sub(_blanked, _with_plain_lines(text))


def strings_in(text: str) -> list[Span]:
    found = _COMMENT_OR_STRING.finditer(_with_plain_lines(text))
    return [Span(*each.span()) for each in found if each[0][0] != "#"]


def _with_plain_lines(text: str) -> str:
    if "\r" in text:
        text = text.replace("\\\r\n", " \\\n").replace("\r\n", " \n").replace("\r", "\n")
    return text.replace(BOM, "\n")


def _blanked(found: re.Match[str]) -> str:
    written, start = found[0], found.start()
    if written[0] == "#":
        return " " * len(written)
    blank = '"'.ljust(len(written))
    if "{" not in written or not _FORMAT_PREFIX.search(found.string, max(start - 2, 0), start):
        return blank
    letters = list(blank)
    for each in _FORMAT_FIELD.finditer(written):
        if each[1]:
            letters[each.start() : each.end()] = "," + each[1]
    return "".join(letters)


def outline(code: str) -> list[Statement]:
    """Every statement of `code_of`'s result in order, after one that stands for the module."""
    parent = Statement(0, "", -1, None)
    statements = [parent]
    for start, end, indent in _logical_lines(code):
        while parent.parent and parent.indent >= indent:
            parent = parent.parent
        statement = Statement(start, code[start:end], indent, parent)
        parent.body.append(statement)
        statements.append(statement)
        parent = statement
    return statements


def _logical_lines(code: str) -> Iterator[tuple[int, int, int]]:
    start = end = indent = depth = at = 0
    is_continued = False
    for line in code.translate(_ROUND_BRACKETS).split("\n"):
        if words := line.strip():
            if not is_continued or words.startswith(_NEVER_IN_BRACKETS):
                if end:
                    yield start, end, indent
                indent, depth = line.index(words[0]), 0
                start = at + indent
            depth += words.count("(") - words.count(")")
            is_continued = depth > 0 or words[-1] == "\\"
            end = at + len(line)
        at += len(line) + 1
    if end:
        yield start, end, indent
