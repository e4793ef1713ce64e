"""The words of an entry that mean something, for hover, definitions and colours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.derivatives.features.variables import (
    KEYS,
    KEYWORDS,
    Variable,
    table_meaning,
    targets,
    variables,
)
from oplens.aten.derivatives.reading import Reading
from oplens.aten.profiles.model import Profile
from oplens_grammar.aten.derivative import DerivativeEntry, Formula
from oplens_grammar.text import Span

# Strings, members and qualified names come first, so that no variable is seen in them.
_WORD = re.compile(r'"(?:[^"\\]|\\.)*"?|(?:\.|->|::) ?\w+|(grads\[\d{1,9}\]|\w+)')
# Locating a word in a quoted or folded formula costs a pass over all of it.
_LONGEST_FORMULA = 4000


class Part(NamedTuple):
    span: Span
    """Within the entry's block."""
    variable: Variable
    in_formula: bool = False


def entry_at(analysis: DerivativesAnalysis, offset: int) -> tuple[DerivativeEntry, int] | None:
    """With the start of its block."""
    block = analysis.document.block_at(offset)
    start = analysis.document.start_of(block)
    entries = analysis.entries[block]
    return next(
        ((e, start) for e in entries if e.node and e.node.span.touches(offset - start)), None
    )


def part_at(entry: DerivativeEntry, profile: Profile, offset: int) -> Part | None:
    near = (each for each in parts_of(entry, profile) if each.span.touches(offset))
    return min(near, key=lambda each: each.span.end == offset, default=None)


def parts_of(entry: DerivativeEntry, profile: Profile) -> Iterator[Part]:
    """All but the operator's name."""
    for key, meaning in KEYS.items():
        if key in entry.pairs:
            yield Part(entry.pairs[key].key.span, Variable(key, meaning))
    schema = entry.schema
    for meaning, group in (("An argument.", schema.arguments), ("A return.", schema.returns)):
        for each in group:
            if entry.signature and each.name:
                span = entry.signature.locate(each.name_span)
                yield Part(span, Variable(each.name, meaning, each))
    for table in entry.tables:
        if table.pair:
            yield Part(table.pair.key.span, Variable(table.key, table_meaning(table.key)))
        reading = Reading(entry, table, schema, profile)
        known = {each.name: each for each in targets(reading)}
        for formula in table.formulas:
            yield from (Part(span, known[name]) for name, span in formula.names if name in known)
            yield from _formula_parts(reading, formula)


def _formula_parts(reading: Reading, formula: Formula) -> Iterator[Part]:
    text = formula.text
    if formula.value is None or formula.value.source == "" or len(text) > _LONGEST_FORMULA:
        return
    if text in KEYWORDS:
        yield Part(formula.locate((0, len(text))), Variable(text, KEYWORDS[text]), True)
        return
    known = {each.name: each for each in variables(reading, [n.text for n in formula.names])}
    for found in _WORD.finditer(text):
        word = found[1] or ""
        if variable := known.get(word) or known.get(word.partition("[")[0]):
            yield Part(formula.locate(found.span()), variable, True)
