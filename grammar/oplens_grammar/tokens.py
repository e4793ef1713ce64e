"""What every parser hands back beside its tree: located words, and problems."""

from collections.abc import Iterator
from typing import NamedTuple

from oplens_grammar.text import Span


class Word(NamedTuple):
    text: str
    span: Span


class Problem(NamedTuple):
    """A fault that a parser recovered from. `kind` tells the rules whose finding it is."""

    kind: str
    span: Span
    message: str
    replacement: str | None = None
    """Text for the span that would mend it."""


def split(text: str, separator: str, start: int = 0) -> Iterator[Word]:
    """`str.split`, with the span of each piece counted from `start`."""
    for piece in text.split(separator):
        yield Word(piece, Span(start, start + len(piece)))
        start += len(piece) + len(separator)


def stripped(word: Word) -> Word:
    text = word.text.strip()
    if len(text) == len(word.text):
        return word
    start = word.span.start + word.text.find(text)
    return Word(text, Span(start, start + len(text)))


def quoted(text: str) -> str:
    """Users' text as it appears in a message: in backticks, on one line, and not too long."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return f"`{text}`" if len(text) <= 240 else f"`{text[:120]}…`"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def odd_space(text: str, span: Span, kind: str) -> Problem | None:
    """A character that looks like a space and is none, as pasted from a web page or a chat."""
    for at in range(span.start, span.end):
        if not text[at].isascii() and (text[at].isspace() or text[at] in "\u200b\ufeff"):
            message = f"this is U+{ord(text[at]):04X}, not an ordinary space; retype it"
            return Problem(kind, Span(at, at + 1), message, " " if text[at].isspace() else "")
    return None
