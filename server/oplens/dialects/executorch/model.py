"""A kernel file's entries with the operators that they name, as the generator understands them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.engine.lint.findings import Place
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import operators_for
from oplens.pytorch.kernel_file_recognition import CUSTOM_OPS
from oplens.pytorch.keys import KEYS
from oplens.pytorch.lookup import operator_named, qualified_name
from oplens.pytorch.operators import Environment, Kernel, Operator
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.aten.schema import Schema
from oplens_grammar.executorch.kernel_entry import KernelEntry
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar

MOST_NAMESPACES = 3
"""In a kernel's name."""


class Setting(NamedTuple):
    """All that an entry's meaning depends on, apart from its own text."""

    environment: Environment
    native: NativeAnalysis | None
    uses_kernels: bool
    """Some entry has `kernels`, so the generator reads nothing else for kernels."""
    is_selection: bool
    """The file is only a list of `op` names, as `--use-aten-lib` takes."""
    is_custom: bool = False
    """By its name, the file is one for `--custom-ops-yaml-path`."""


class Binding:
    def __init__(self, entry: KernelEntry, setting: Setting) -> None:
        self.entry, self.setting = entry, setting
        self.faults: set[str] = set()
        """What is in error, so that later rules do not report it again."""

    @cached_property
    def original(self) -> Operator | None:
        """The operator of native_functions.yaml that `op` names, or that `func` repeats."""
        entry, native = self.entry, self.setting.native
        found = operator_named(native, entry.name) if native else None
        if found is None:
            return None
        if entry.op and not entry.func:
            return found if entry.op.value in (entry.name, qualified_name(found)) else None
        is_repeated = entry.func and qualified_name(found) == f"{entry.namespace}::{entry.name}"
        return found if is_repeated else None

    @property
    def aten(self) -> Operator | None:
        """The operator whose schema `op` borrows."""
        return None if self.entry.func else self.original

    @property
    def schema(self) -> Schema | None:
        """None where the operator is unknown."""
        if self.entry.func:
            return self.entry.schema
        return self.original.schema if self.original else None

    @property
    def kernels(self) -> list[Kernel]:
        """Those that get registered. `written` is None for the name that the generator assumes."""
        entry = self.entry
        if self.setting.uses_kernels:
            return [Kernel(item.name.value, None, item.name) for item in entry.kernels if item.name]
        if entry.dispatch:
            return [Kernel(name.value, None, name) for _, name, _ in entry.dispatch if name]
        if self.schema is None or self.setting.is_selection:
            return []
        return [Kernel(self.schema.cpp_name)]

    @cached_property
    def operator(self) -> Operator:
        """The entry as torchgen gets it: without ExecuTorch's keys, and with `op` spelt out."""
        entry = self.entry
        named = {name: pair for name, pair in entry.pairs.items() if name in KEYS}
        if self.aten and entry.op:
            # With an empty source, every part of the schema is located at the `op`.
            borrowed = Scalar(*entry.op.word.span, "string", str(self.aten.schema), "")
            key = Scalar(*entry.pairs["op"].key.span, "string", "func", "")
            named["func"] = Pair(key, borrowed)
        node = entry.node
        if isinstance(node, Mapping):
            node = Mapping(node.start, node.end, list(named.values()), named, node.flow)
        return Operator(NativeEntry(entry.block, node), self.setting.environment)

    @property
    def draft(self) -> Draft:
        return Draft.of(self.entry.block, self.entry.node)

    def at_value(self, pair: Pair) -> Place:
        """The key, where the value is left out."""
        return self.at(pair.value_or_key)

    def at(self, part: Node | Word | Span) -> Place:
        return Place(self.entry.block, part if isinstance(part, Span) else part.span)

    def at_kernel(self, kernel: Kernel) -> Place:
        return self.at(kernel.written.word) if kernel.written else self.at_name

    def in_signature(self, span: Span) -> Place:
        """For a borrowed schema, the `op` that borrows it."""
        entry = self.entry
        if entry.func:
            return self.at(entry.func.locate(span))
        if entry.op:
            return self.at(entry.op.word)
        node = entry.node
        return self.at(
            node.pairs[0].key if isinstance(node, Mapping) and node.pairs else Span(0, 1)
        )

    @property
    def at_name(self) -> Place:
        return self.in_signature(self.entry.schema.name_span)


class KernelFile(NamedTuple):
    """The subject of the rules that see a whole file."""

    path: Path
    workspace: Workspace
    analysis: KernelAnalysis
    setting: Setting
    bindings: list[Binding]
    """Of the entries that could be read."""


class KernelAnalysis(ListAnalysis[KernelEntry, Sequence[KernelEntry]]):
    """It has no rules of its own: each rests on ATen, or on what the rest of the file is."""

    dialect_name = "executorch"
    context: Environment
    may_be_empty = True

    def read_entry(self, block: Block, node: Node | None) -> KernelEntry:
        return KernelEntry(block, node)

    def family_key(self, entry: KernelEntry) -> str:
        return entry.name

    @cached_property
    def uses_kernels(self) -> bool:
        return any("kernels" in entry.pairs for entry in self.all_entries())

    @cached_property
    def is_selection(self) -> bool:
        """It binds no kernels and declares no operators."""
        binding = {"kernels", "dispatch", "func"}
        return all(binding.isdisjoint(entry.pairs) for entry in self.all_entries())

    def bindings(self, native: NativeAnalysis | None) -> list[Binding]:
        setting = Setting(self.context, native, self.uses_kernels, self.is_selection)
        return [Binding(entry, setting) for entry in self.all_entries()]


def setting_of(file: File[KernelAnalysis]) -> Setting:
    analysis, is_custom = file.analysis, file.path.name == CUSTOM_OPS
    _, native = operators_for(file.path, file.workspace) or (None, None)
    is_selection = analysis.is_selection and not is_custom
    return Setting(analysis.context, native, analysis.uses_kernels, is_selection, is_custom)
