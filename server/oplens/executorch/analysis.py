"""The analysis of one version of a kernel file."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.operators import Environment
from oplens.engine.checks import Found
from oplens.engine.list_analysis import ListAnalysis
from oplens.executorch.subject import Binding, Setting
from oplens_grammar.executorch.kernel_entry import KernelEntry
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node


class KernelAnalysis(ListAnalysis[KernelEntry, Sequence[KernelEntry]]):
    context: Environment

    def read_entry(self, block: Block, node: Node | None) -> tuple[KernelEntry, list[Found]]:
        return KernelEntry(block, node), []

    def family_key(self, entry: KernelEntry) -> str:
        return entry.name

    def block_of(self, entry: KernelEntry) -> Block:
        return entry.block

    def read_family(
        self, members: Sequence[KernelEntry]
    ) -> tuple[Sequence[KernelEntry], list[Found]]:
        return members, []

    @cached_property
    def uses_kernels(self) -> bool:
        return any("kernels" in entry.pairs for entry in self.all_entries())

    @cached_property
    def is_selection(self) -> bool:
        """It binds no kernels and declares no operators."""
        binding = {"kernels", "dispatch", "func"}
        return all(binding.isdisjoint(entry.pairs) for entry in self.all_entries())

    def binding(self, entry: KernelEntry, native: NativeAnalysis | None) -> Binding:
        return Binding(entry, Setting(self.context, native, self.uses_kernels, self.is_selection))

    def bindings(self, native: NativeAnalysis | None) -> list[Binding]:
        return [self.binding(entry, native) for entry in self.all_entries()]
