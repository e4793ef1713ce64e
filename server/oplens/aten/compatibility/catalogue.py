"""The operators of a file of any age, read without judging it."""

from __future__ import annotations

from collections.abc import Sequence

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens.engine.checks import Found
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node


class Catalogue(NativeAnalysis):
    """Made from another version, it shares the families that are the same in both."""

    def read_entry(self, block: Block, node: Node | None) -> tuple[Operator, list[Found]]:
        return Operator(NativeEntry(block, node), self.context), []

    def read_family(self, members: Sequence[Operator]) -> tuple[Family, list[Found]]:
        return Family(members), []


def operators_of(family: Family | None) -> dict[str, Operator]:
    """By name, with the namespace if it is not ATen's. Those from `autogen` count."""
    if family is None:
        return {}
    found = {_full_name(each): each for each in family.written if each.name}
    for made in (each for each in family.operators if each.source):
        asked = [word.text for each in family.group_of(made) or () for word in each.autogen]
        # Until 1.13, a generated functional operator was told apart by its overload name.
        former = [name for name in asked if name.endswith("functional") and "." in name]
        if made.name not in asked and former and made.source and not made.schema.outs:
            made = made.source.generate(parse_signature(former[0] + made.schema.tail))
        found.setdefault(_full_name(made), made)
    return found


def _full_name(operator: Operator) -> str:
    namespace = (operator.source or operator).schema.namespace
    return operator.name if namespace == "aten" else f"{namespace}::{operator.name}"
