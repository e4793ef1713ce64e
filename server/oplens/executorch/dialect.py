"""Recognises ExecuTorch's kernel files, and ties each to its native_functions.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.aten.dialects import ATEN, profile_of, tags_of
from oplens.aten.discovery import operators_for
from oplens.aten.operators import Environment
from oplens.engine.checks import Other, resolve_across
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis, Dialect, Toolchain
from oplens.engine.errors import UserError
from oplens.engine.list_analysis import YAML_CHECKS
from oplens.engine.workspace import Workspace
from oplens.executorch.analysis import KernelAnalysis
from oplens.executorch.features.missing import MISSING_KERNEL, missing_kernels
from oplens.executorch.recognition import CUSTOM_OPS, FUNCTIONS, is_kernel_file
from oplens.executorch.rules.checks import RULES
from oplens.executorch.rules.together import Neighbours, overridden_kernel
from oplens.executorch.subject import Binding
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.building.builder import Builder
    from oplens.engine.features import Features


class ExecuTorchDialect(Dialect):
    name = "executorch"
    title = "ExecuTorch kernel files"
    file_name = FUNCTIONS
    usual_folders = ("", "kernels/portable")
    rules = (*(check.rule for check in YAML_CHECKS), *RULES, MISSING_KERNEL)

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

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterator[Diagnostic]:
        assert isinstance(analysis, KernelAnalysis)
        native = operators_for(path, workspace)
        found = analysis.findings(native[1] if native else None, is_custom=path.name == CUSTOM_OPS)
        yield from resolve_across(found, analysis.document, ())
        if path.name == FUNCTIONS:
            yield from _overridden(analysis, path.with_name(CUSTOM_OPS), workspace)
        yield from missing_kernels(analysis, path, workspace)

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.executorch.features import kernel_features

        assert isinstance(analysis, KernelAnalysis)
        return kernel_features(analysis, path, workspace)

    def builder(self, path: Path, workspace: Workspace) -> Builder:
        from oplens.executorch.building import kernel_builder

        return kernel_builder(path, workspace)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        return ATEN.toolchain(path, workspace)


EXECUTORCH = ExecuTorchDialect()


def _overridden(analysis: KernelAnalysis, custom: Path, workspace: Workspace) -> list[Diagnostic]:
    # A neighbour that cannot be read overrides nothing.
    with suppress(UserError):
        if workspace.files.exists(custom) and workspace.dialect(custom) is EXECUTORCH:
            theirs = workspace.analysis(custom, EXECUTORCH)
            assert isinstance(theirs, KernelAnalysis)
            both = Neighbours(analysis.bindings(None), theirs.bindings(None))
            found = [(overridden_kernel.rule, each) for each in overridden_kernel.run(both)]
            return list(resolve_across(found, analysis.document, [Other(custom, theirs.document)]))
    return []


def bindings_of(analysis: KernelAnalysis, path: Path, workspace: Workspace) -> list[Binding]:
    """Every entry, with its schema and kernels, in the order of the file."""
    native = operators_for(path, workspace)
    return analysis.bindings(native[1] if native else None)
