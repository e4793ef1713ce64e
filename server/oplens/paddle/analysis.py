"""The analysis of one version of a forward or backward file."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from oplens.engine.checks import Found
from oplens.engine.list_analysis import ListAnalysis
from oplens.engine.versions import Version
from oplens.engine.yaml_rules import repeated_key
from oplens.paddle.file_sets import Role
from oplens.paddle.operators import Operator
from oplens.paddle.rules.entry_checks import check_entry, check_namesakes
from oplens.paddle.rules.severity import REPEATED_KEY
from oplens_grammar.text import Buffer
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node


class LinksChecked(NamedTuple):
    """What the last check across files rested on."""

    version: Version
    others: object
    unsettled: set[str]
    """The families that have findings, or that an edit to any other family may give some."""


class PaddleAnalysis(ListAnalysis[Operator, Sequence[Operator]]):
    """A family is the entries of one name, with or without a last `_`."""

    context: Role

    def __init__(self, buffer: Buffer, context: Role, previous: PaddleAnalysis | None) -> None:
        super().__init__(buffer, context, previous)
        self.links_checked: LinksChecked | None = previous.links_checked if previous else None

    def read_entry(self, block: Block, node: Node | None) -> tuple[Operator, list[Found]]:
        operator = Operator(block, node, self.context)
        found, operator.if_reached = check_entry(operator)
        return operator, found

    def family_key(self, entry: Operator) -> str:
        return entry.name.removesuffix("_")

    def block_of(self, entry: Operator) -> Block:
        return entry.block

    def read_family(self, members: Sequence[Operator]) -> tuple[Sequence[Operator], list[Found]]:
        return members, check_namesakes(members)

    def file_findings(self, found: list[Found]) -> list[Found]:
        return [(REPEATED_KEY if rule is repeated_key.rule else rule, each) for rule, each in found]

    @cached_property
    def by_backward(self) -> dict[str, Operator]:
        """The entry that names each backward entry."""
        return {op.backward_name: op for op in self.all_entries() if op.backward_name}

    def named(self, name: str) -> Operator | None:
        """The last, as the generators' own look-up has it."""
        members = self.families.get(name.removesuffix("_"))
        return members[-1] if members else None
