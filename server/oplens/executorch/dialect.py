"""Recognises ExecuTorch's kernel files, and ties each to its native_functions.yaml."""

from __future__ import annotations

from pathlib import Path

from oplens.aten.dialects import ATEN, profile_of, tags_of
from oplens.aten.discovery import operators_for
from oplens.aten.operators import Environment
from oplens.engine.dialect import Analysis, Dialect, Toolchain
from oplens.engine.list_analysis import YAML_CHECKS
from oplens.engine.workspace import Workspace
from oplens.executorch.analysis import KernelAnalysis
from oplens.executorch.recognition import is_kernel_file
from oplens.executorch.subject import Binding
from oplens_grammar.text import Buffer


class ExecuTorchDialect(Dialect):
    name = "executorch"
    title = "ExecuTorch kernel files"
    file_name = "functions.yaml"
    usual_folders = ("", "kernels/portable")
    rules = tuple(check.rule for check in YAML_CHECKS)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return path.name != ATEN.file_name and is_kernel_file(path.name, text)

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> KernelAnalysis:
        profile = profile_of(path, workspace)
        tags = tags_of(path, profile, workspace)
        environment = Environment(profile, tags[1].names if tags else profile.tags)
        known = previous if isinstance(previous, KernelAnalysis) else None
        if known and known.buffer is buffer and known.context == environment:
            return known
        return KernelAnalysis(buffer, environment, known)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        return ATEN.toolchain(path, workspace)


EXECUTORCH = ExecuTorchDialect()


def bindings_of(analysis: KernelAnalysis, path: Path, workspace: Workspace) -> list[Binding]:
    """Every entry, with its schema and kernels, in the order of the file."""
    native = operators_for(path, workspace)
    return analysis.bindings(native[1] if native else None)
