"""Showing a finding takes work that grows with its line, so one line gets only so many."""

from collections import Counter
from collections.abc import Iterator

from oplens.engine.diagnostics import Diagnostic
from oplens_grammar.text import line_at

MOST_OF_A_RULE_ON_A_LINE = 50


def thinned(ordered: list[Diagnostic], text: str) -> list[Diagnostic]:
    """`ordered` is in the order of the file."""
    runs = zip(ordered, ordered[MOST_OF_A_RULE_ON_A_LINE:], strict=False)
    if all(text.find("\n", first.span.start, last.span.start) >= 0 for first, last in runs):
        return ordered
    return list(_first_of_each_line(ordered, text))


def _first_of_each_line(ordered: list[Diagnostic], text: str) -> Iterator[Diagnostic]:
    line_end = -1
    counts: Counter[str] = Counter()
    for found in ordered:
        if found.span.start > line_end:
            line_end = line_at(text, found.span.start).end
            counts.clear()
        counts[found.rule.code] += 1
        if counts[found.rule.code] <= MOST_OF_A_RULE_ON_A_LINE:
            yield found
