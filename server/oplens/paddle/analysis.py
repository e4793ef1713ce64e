"""The analysis of one version of a forward or backward file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.paddle.file_sets import Role
from oplens.paddle.operators import Operator
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node


class PaddleAnalysis(ListAnalysis[Operator, Sequence[Operator]]):
    """A family is the entries of one name, with or without a last `_`."""

    dialect_name = "paddle"
    context: Role

    def read_entry(self, block: Block, node: Node | None) -> Operator:
        return Operator(block, node, self.context)

    def family_key(self, entry: Operator) -> str:
        return entry.name.removesuffix("_")

    @cached_property
    def by_backward(self) -> dict[str, Operator]:
        """The entry that names each backward entry."""
        return {op.backward_name: op for op in self.all_entries() if op.backward_name}

    @cached_property
    def names(self) -> set[str]:
        return {op.name for op in self.all_entries()}

    @cached_property
    def invoked(self) -> set[str]:
        return {op.invoke.function.text for op in self.all_entries() if op.invoke}

    def declared(self, name: str) -> Operator | None:
        """The last entry of just this name, where `named` overlooks a last `_`."""
        members = self.families.get(name.removesuffix("_"), ())
        return next((op for op in reversed(members) if op.name == name), None)

    def named(self, name: str) -> Operator | None:
        """The last, as the generators' own look-up has it."""
        members = self.families.get(name.removesuffix("_"))
        return members[-1] if members else None


def twins(analyses: Iterable[PaddleAnalysis], name: str) -> list[Operator]:
    """An operator can be declared once for each mode of execution."""
    return [op for each in analyses if name and (op := each.named(name))]


def with_gradients(analyses: Collection[PaddleAnalysis], name: str) -> list[Operator]:
    """The twins of an operator, then those of its gradients of every order."""
    found = twins(analyses, name)
    for op in found:
        gradients = (each for each in twins(analyses, op.backward_name) if each.role.is_backward)
        found += [each for each in gradients if each not in found]
    return found
