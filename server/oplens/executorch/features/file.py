"""The kernel file that a request is about, with what it depends on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oplens.aten.discovery import operators_for
from oplens.aten.features.file import NativeFile
from oplens.engine.outline import blocks_in
from oplens.engine.workspace import Workspace
from oplens.executorch.analysis import KernelAnalysis
from oplens.executorch.features.sources import KernelSources
from oplens.executorch.subject import Binding
from oplens_grammar.executorch.kernel_entry import KernelEntry
from oplens_grammar.text import Span


@dataclass
class KernelFile:
    analysis: KernelAnalysis
    path: Path
    workspace: Workspace

    @cached_property
    def native(self) -> NativeFile | None:
        found = operators_for(self.path, self.workspace)
        return NativeFile(found[1], found[0], self.workspace) if found else None

    @cached_property
    def sources(self) -> KernelSources:
        return KernelSources(self.path, self.workspace)

    @cached_property
    def bindings(self) -> list[Binding]:
        return [self.binding(entry) for entry in self.analysis.all_entries()]

    def binding(self, entry: KernelEntry) -> Binding:
        return self.analysis.binding(entry, self.native.analysis if self.native else None)

    def bindings_in(self, span: Span) -> Iterator[tuple[Binding, int]]:
        """Each with the start of its block."""
        for block, start in blocks_in(self.analysis.document, span):
            entries = self.analysis.entries[block]
            for entry in entries:
                # A list in flow style is one block.
                own = entry.node.span.shifted(start) if entry.node and len(entries) > 1 else span
                if own.start <= span.end and span.start <= own.end:
                    yield self.binding(entry), start
