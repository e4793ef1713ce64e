"""The lines of `precomputed`: `dim -> int wrapped_dim`, and last, `int extra`."""

from typing import NamedTuple

from oplens_grammar.aten.argument_parser import MALFORMED, SPACING, parse_piece, recover_piece
from oplens_grammar.aten.schema import Argument
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word, quoted, split, stripped
from oplens_grammar.yaml.nodes import Node, describe, string

_ARROW = " -> "


class Precomputed(NamedTuple):
    """One line. Spans are the entry's."""

    replaces: Word | None
    values: list[tuple[Argument, Span]]


def parse_precomputed(items: list[Node]) -> tuple[list[Precomputed], list[Problem]]:
    lines: list[Precomputed] = []
    problems: list[Problem] = []
    for item in items:
        scalar = string(item)
        if scalar is None:
            message = f"expected `argument -> type name`, but this is {describe(item)}"
            problems.append(Problem(MALFORMED, item.span, message))
            continue
        name, arrow, rest = scalar.value.rpartition(_ARROW)
        line = Precomputed(Word(name, scalar.locate(Span(0, len(name)))) if arrow else None, [])
        known = len(problems)
        for text, span in map(stripped, split(rest, ",", len(name + arrow))):
            if value := parse_piece(text, "argument"):
                line.values.append((value, scalar.locate(span)))
            else:
                problem = recover_piece(text, "argument")[1]
                problems.append(problem._replace(span=scalar.locate(span) if text else item.span))
        tidy = ", ".join(str(value) for value, _ in line.values)
        if len(problems) > known:
            continue
        if _ARROW in name or not (arrow or item is items[-1]):
            message = "each line has exactly one ` -> `; only the last may have none"
            problems.append(Problem(MALFORMED, item.span, message))
            continue
        if arrow and tidy != rest:
            span = scalar.locate(Span(len(name + arrow), len(scalar.value)))
            problems.append(Problem(SPACING, span, f"write this as {quoted(tidy)}", tidy))
        lines.append(line)
    return lines, problems
