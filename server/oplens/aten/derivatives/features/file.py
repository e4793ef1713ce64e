"""The derivatives.yaml that a request is about, with its operators."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.discovery import operators_for
from oplens.aten.features.file import NativeFile
from oplens.aten.lookup import operator_named
from oplens.aten.operators import Operator
from oplens.engine.workspace import Workspace
from oplens_grammar.aten.derivative import DerivativeEntry


@dataclass
class DerivativesFile:
    analysis: DerivativesAnalysis
    path: Path
    workspace: Workspace

    @cached_property
    def native(self) -> NativeFile | None:
        found = operators_for(self.path, self.workspace)
        return NativeFile(found[1], found[0], self.workspace) if found else None

    def operator_of(self, entry: DerivativeEntry) -> Operator | None:
        """By name alone, as the rest of the signature may be stale or half typed."""
        return (
            operator_named(self.native.analysis, entry.name) if self.native and entry.name else None
        )
