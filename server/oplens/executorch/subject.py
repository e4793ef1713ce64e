"""An entry of a kernel file with the operator that it names, as the generator understands it."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.keys import KEYS
from oplens.aten.lookup import operator_named
from oplens.aten.operators import Environment, Kernel, Operator
from oplens.engine.checks import Place
from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.aten.schema import Schema
from oplens_grammar.executorch.kernel_entry import KernelEntry
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar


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
        self.aten: Operator | None = None
        """What `op` names in native_functions.yaml."""
        if entry.op and not entry.func and setting.native:
            found = operator_named(setting.native, entry.name)
            if found and entry.op.value in (entry.name, _qualified(found)):
                self.aten = found
        self.schema: Schema | None = (
            entry.schema if entry.func else self.aten.schema if self.aten else None
        )
        """None where the operator is unknown."""
        self.faults: set[str] = set()
        """What is in error, so that later rules do not report it again."""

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
        return self.at(pair.value if pair.value.end > pair.value.start else pair.key)

    def at(self, part: Node | Word | Span) -> Place:
        return Place(self.entry.block, part if isinstance(part, Span) else part.span)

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


def _qualified(operator: Operator) -> str:
    return f"{operator.schema.namespace or 'aten'}::{operator.name}"
