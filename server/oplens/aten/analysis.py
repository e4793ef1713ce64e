"""The analysis of one version of a native_functions.yaml."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from oplens.aten.grouping import Family, Group
from oplens.aten.operators import Environment, Operator
from oplens.aten.rules.across_families import reconsider
from oplens.aten.rules.entry_checks import check_entry
from oplens.aten.rules.family_checks import check_family
from oplens.engine.checks import Found, Place
from oplens.engine.list_analysis import ListAnalysis
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node


class NativeAnalysis(ListAnalysis[Operator, Family]):
    context: Environment

    def read_entry(self, block: Block, node: Node | None) -> tuple[Operator, list[Found]]:
        operator = Operator(NativeEntry(block, node), self.context)
        return operator, check_entry(operator)

    def family_key(self, entry: Operator) -> str:
        return entry.family

    def block_of(self, entry: Operator) -> Block:
        return entry.entry.block

    def read_family(self, members: Sequence[Operator]) -> tuple[Family, list[Found]]:
        family = Family(members)
        return family, check_family(family)

    def file_findings(self, found: list[Found]) -> list[Found]:
        return reconsider(self, found)

    def entry_named(self, name: str) -> Operator | None:
        family = self.families.get(family_of(parse_name(name)))
        return family.entry_named(name) if family else None

    def group_of(self, operator: Operator) -> Group | None:
        return self.families[operator.family].group_of(operator)

    def operator_in(self, place: Place) -> Operator | None:
        return next((each for each in self.entries[place.block] if each.holds(place)), None)

    def neighbours(self, operator: Operator, reach: int) -> Iterator[Operator]:
        document = self.document
        index = bisect_left(document.starts, document.start_of(operator.entry.block))
        for block in document.blocks[max(0, index - reach) : index + reach + 1]:
            yield from self.entries[block]
