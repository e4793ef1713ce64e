"""Tells whether two versions of a project have the same finding, wherever its lines have gone."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.workspace.analysis import Analysis
from oplens_grammar.text import Span

_PLACE = re.compile(r"\b(?:lines?|column) \d+|[^\s`]+\.(?:ya?ml|py|toml|h|cc|cpp|cu)\b(?::\d+)*")
# Advice follows a semicolon, and changes with what else the project has.
_BEFORE_ADVICE = re.compile(r"(?:`[^`]*`|[^;])*")
_COMMENT = re.compile(r"(?<!\S)#.*")
_WORD = re.compile(r"\w+")
_HEADING = re.compile(r"\W*([^(\r\n]*)")
_LINE_START = re.compile(r"^[ \t-]*.", re.MULTILINE)
_LONGEST_ENTRY = 10_000


@dataclass(frozen=True, eq=False)
class Identity:
    """A finding without its position. Each is equal only to itself, so copies can be counted."""

    fault: tuple[str, ...]
    """The rule's code, and what the message says is wrong."""
    token: str
    heading: str
    """The start of its entry, which has the entry's name."""
    entry: str
    """The words of its entry, in sorted order."""
    line: str


def identity_of(found: Diagnostic, analysis: Analysis) -> Identity:
    entry = _entry_text(found.span.start, analysis)
    message, heading = _BEFORE_ADVICE.match(_PLACE.sub("", found.message)), _HEADING.match(entry)
    assert message and heading
    return Identity(
        fault=(found.rule.code, message[0]),
        token=_words(_text(found.span, analysis)),
        heading=_words(heading[1]),
        entry=_sorted_words(entry),
        line=_words(_text(analysis.buffer.line_at(found.span.start), analysis)),
    )


def _entry_text(offset: int, analysis: Analysis) -> str:
    return _text(analysis.entry_at(offset) or analysis.buffer.line_at(offset), analysis)


def _text(span: Span, analysis: Analysis) -> str:
    """Without comments."""
    end = min(span.end, span.start + _LONGEST_ENTRY)
    return _COMMENT.sub("", analysis.buffer.text[span.start : end])


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text))


def _sorted_words(text: str) -> str:
    return " ".join(sorted(_WORD.findall(text)))


# The surest first, so that of two like findings the one in edited text counts as new.
_LIKENESSES: tuple[Callable[[Identity], Hashable], ...] = (
    lambda each: (each.fault, each.token, each.entry, each.line),
    lambda each: (each.fault, each.token, each.entry),
    lambda each: (each.fault, each.token, each.heading, each.line),
    lambda each: (each.fault, each.token, each.heading),
)


def paired(
    old: Sequence[Identity], new: Sequence[Identity], analysis: Analysis | None = None
) -> dict[Identity, Identity]:
    """For each of `new` that is also in `old`, its counterpart. None serves twice.

    Give the `analysis` of `new` if both are of one file.
    """
    pairs: dict[Identity, Identity] = {}

    def pair_by(likeness: Callable[[Identity], Hashable], candidates: Sequence[Identity]) -> None:
        taken = set(pairs.values())
        free: dict[Hashable, deque[Identity]] = defaultdict(deque)
        for each in candidates:
            if each not in taken:
                free[likeness(each)].append(each)
        for each in new:
            if each not in pairs and (alike := free.get(likeness(each))):
                pairs[each] = alike.popleft()

    for likeness in _LIKENESSES:
        pair_by(likeness, old)
    if analysis and len(pairs) < min(len(old), len(new)):
        # A finding about the whole file, or about two entries, sits on whichever comes first or
        # last. If it has left an entry that nobody edited, it has only moved.
        starts = (line.end() - 1 for line in _LINE_START.finditer(analysis.buffer.text))
        entries = {_sorted_words(_entry_text(start, analysis)) for start in starts}
        pair_by(lambda each: each.fault, [each for each in old if each.entry in entries])
    return pairs
