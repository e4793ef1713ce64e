"""The analysis of one version of a kernel file."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.operators import Environment
from oplens.engine.checks import Found
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.list_analysis import ListAnalysis
from oplens.executorch.rules.checks import Checked, check, check_together
from oplens.executorch.subject import Binding, Setting
from oplens_grammar.executorch.kernel_entry import KernelEntry
from oplens_grammar.text import Buffer
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.faults import NOT_A_LIST
from oplens_grammar.yaml.nodes import Node


class KernelAnalysis(ListAnalysis[KernelEntry, Sequence[KernelEntry]]):
    context: Environment

    def __init__(self, buffer: Buffer, context: Environment, previous: KernelAnalysis | None):
        super().__init__(buffer, context, previous)
        self._checked: dict[KernelEntry, Checked] = previous._checked if previous else {}

    def diagnostics(self) -> list[Diagnostic]:
        problem = self.document.problem
        if problem and problem.kind == NOT_A_LIST and not any(self.all_entries()):
            return []
        return super().diagnostics()

    def findings(self, native: NativeAnalysis | None, *, is_custom: bool) -> list[Found]:
        """Those that rest on native_functions.yaml, or on what the rest of the file is."""
        is_selection = self.is_selection and not is_custom
        setting = Setting(self.context, native, self.uses_kernels, is_selection, is_custom)
        before, self._checked = self._checked, {}
        for entry in self.all_entries():
            known = before.get(entry)
            is_current = known and known.binding.setting == setting
            self._checked[entry] = known if known and is_current else check(Binding(entry, setting))
        found = [each for checked in self._checked.values() for each in checked.found]
        return found + check_together([checked.binding for checked in self._checked.values()])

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
