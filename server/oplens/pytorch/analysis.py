"""The operators of one version of a native_functions.yaml. Its dialect adds the rules."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal

from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.engine.lint.findings import Place
from oplens.pytorch.grouping import Family, Group
from oplens.pytorch.operators import Environment, Operator
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node


class NativeAnalysis(ListAnalysis[Operator, Family]):
    dialect_name = "aten"
    context: Environment
    fit: Literal["fits", "older"] | None = None
    """Set where the text chose the profile: it fits, or the file is older still."""

    def read_entry(self, block: Block, node: Node | None) -> Operator:
        return Operator(NativeEntry(block, node), self.context)

    def family_key(self, entry: Operator) -> str:
        return entry.family

    def read_family(self, members: Sequence[Operator]) -> Family:
        return Family(members)

    def entry_named(self, name: str) -> Operator | None:
        family = self.families.get(family_of(parse_name(name)))
        return family.entry_named(name) if family else None

    def group_of(self, operator: Operator) -> Group | None:
        return self.families[operator.family].group_of(operator)

    def operator_in(self, place: Place) -> Operator | None:
        entries = self.entries[place.block]
        index = _index_at(entries, place.span.start)
        return entries[index] if index < len(entries) and entries[index].holds(place) else None

    def blocks_around(self, block: Block, reach: int) -> list[Block]:
        index = bisect_left(self.document.starts, self.document.start_of(block))
        return self.document.blocks[max(0, index - reach) : index + reach + 1]

    def neighbours(self, operator: Operator, reach: int) -> Iterator[Operator]:
        """Those up to `reach` entries away, in block or in flow style."""
        own = operator.entry.block
        for block in self.blocks_around(own, reach):
            entries = self.entries[block]
            index = _index_at(entries, _end_of(operator)) if block is own else 0
            yield from entries[max(0, index - reach) : index + reach + 1]


def _index_at(entries: list[Operator], offset: int) -> int:
    """Among the entries of one block, of which a list in flow style has many."""
    return bisect_left(entries, offset, key=_end_of) if len(entries) > 1 else 0


def _end_of(operator: Operator) -> int:
    return operator.entry.node.end if operator.entry.node else 0
