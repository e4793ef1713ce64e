"""Recognises ExecuTorch's kernel files, and ties each to its native_functions.yaml."""

from __future__ import annotations

from pathlib import Path

from oplens.dialects.executorch.model import KernelAnalysis
from oplens.dialects.executorch.rules.checks import RULES, findings_in
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import DependentDialect, dependent_profile, operators_for
from oplens.pytorch.environment import environment_of
from oplens.pytorch.kernel_file_recognition import (
    CUSTOM_OPS,
    FUNCTIONS,
    doubt_about_kernels,
    is_kernel_file,
    is_new_kernel_file,
)
from oplens.pytorch.operators import Environment
from oplens.pytorch.recognition import NATIVE_FILE, TAGS_FILE
from oplens_grammar.text import Buffer

_KERNELS = ("kernels/*/*.yaml", "backends/*/aot/*.yaml", "backends/*/ops/*.yaml")


class ExecuTorchDialect(DependentDialect[KernelAnalysis]):
    title = "ExecuTorch kernel files"
    file_name = FUNCTIONS
    analysis_class = KernelAnalysis
    features_class = "oplens.dialects.executorch.ide.features:KernelFeatures"
    builder_class = "oplens.dialects.executorch.building:KernelBuilder"
    usual_folders = ("", "kernels/portable")
    usual_places = (FUNCTIONS, CUSTOM_OPS, *_KERNELS, *(f"executorch/{each}" for each in _KERNELS))
    project_rules = RULES
    doubt = staticmethod(doubt_about_kernels)
    project_findings = staticmethod(findings_in)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return path.name != NATIVE_FILE and (
            is_kernel_file(path.name, text) or is_new_kernel_file(path, text, workspace.files)
        )

    def context(self, path: Path, buffer: Buffer, workspace: Workspace) -> Environment:
        home, native = path, operators_for(path, workspace)
        # The generator takes ATen's tags along with its operators.
        if native and not workspace.files.exists(path.with_name(TAGS_FILE)):
            home = native[0]
        return environment_of(home, dependent_profile(path, workspace), workspace)

    def implemented(self, path: Path, source: Path, workspace: Workspace) -> set[str]:
        native = workspace.read(source, NativeAnalysis)
        bindings = workspace.read(path, KernelAnalysis).bindings(native)
        entries = (each.entry for each in bindings if each.kernels)
        return {entry.name for entry in entries if entry.namespace == "aten"}
