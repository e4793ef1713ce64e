"""The dialect of native_functions.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.dialects.native.additions.rules import DECOMPOSITION_RULES, OVERRIDE_RULES
from oplens.dialects.native.analysis import CheckedAnalysis
from oplens.dialects.native.c_shims.rules import SHIM_RULES, shim_findings
from oplens.dialects.native.compatibility.rules import EDIT_RULES, REMOVAL_RULES
from oplens.dialects.native.derivative_findings import (
    FOREACH_RULES,
    PAIRING_RULES,
    faults_from_derivatives,
)
from oplens.dialects.native.drift import DRIFT_RULES, drift_findings
from oplens.dialects.native.fitting import Basis, file_older_than_profiles, fitted_analysis
from oplens.dialects.native.kernels.rule import KERNEL_RULES
from oplens.dialects.native.rules.across_families import MISSPELLING_RULES
from oplens.engine.dialect.dialect import Dialect, Toolchain
from oplens.engine.errors import UserError
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules
from oplens.engine.workspace.notebook import notebook_for
from oplens.engine.workspace.workspace import File, Workspace
from oplens.generator_failure import GENERATOR_FAILURE
from oplens.pytorch import recognition
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import toolchain_of
from oplens.pytorch.environment import USUAL_FOLDERS, belongs_to, environment_of, profile_of
from oplens.pytorch.kernels.roots import roots_for
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.dialect.changes import Change

_KERNEL_RULES = {check.rule: Rules(check) for check in KERNEL_RULES}


class AtenDialect(Dialect[NativeAnalysis]):
    title = "native_functions.yaml"
    file_name = recognition.NATIVE_FILE
    analysis_class = CheckedAnalysis
    features_class = "oplens.dialects.native.ide.features:NativeFeatures"
    builder_class = "oplens.dialects.native.building:NativeBuilder"
    has_layout = True
    usual_folders = USUAL_FOLDERS
    other_inputs = (
        "torchgen/*.py",
        "tools/autograd/gen_*.py",
        "version.txt",
        "c_shim_*.h",
        "check_forward_backward_compatibility.py",
        "torch/overrides.py",
        "HasDecompTest.*.expect",
    )
    project_rules = (
        *(PAIRING_RULES, FOREACH_RULES, EDIT_RULES, REMOVAL_RULES, SHIM_RULES),
        *(OVERRIDE_RULES, DECOMPOSITION_RULES),
        *_KERNEL_RULES.values(),
        *(DRIFT_RULES, MISSPELLING_RULES, file_older_than_profiles.rule, GENERATOR_FAILURE),
    )
    doubt = staticmethod(recognition.doubt_about_native)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        return recognition.is_native_file(path, text)

    def prepare(self, path: Path, workspace: Workspace) -> None:
        if any(map(workspace.settings(path).selects, _KERNEL_RULES)):
            workspace.sources.prepare_index(roots_for(path, workspace))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: NativeAnalysis | None
    ) -> NativeAnalysis:
        profile = profile_of(path, workspace)
        if not belongs_to(path, profile, workspace):
            basis = Basis(profile, _saved_text(path, workspace))
            return fitted_analysis(
                buffer, basis, lambda each: environment_of(path, each, workspace), previous
            )
        environment = environment_of(path, profile, workspace)
        if (
            type(previous) is CheckedAnalysis
            and previous.buffer is buffer
            and previous.context == environment
        ):
            return previous
        notebook = notebook_for(path, environment, workspace.cache, previous)
        return CheckedAnalysis(buffer, environment, previous, notebook)

    def project_findings(self, file: File[NativeAnalysis]) -> Iterator[Found]:
        settings = file.workspace.settings(file.path)
        yield from faults_from_derivatives(file)
        if settings.base:
            from oplens.dialects.native.compatibility.against_base import breaks_since

            yield from breaks_since(settings.base, file)
        yield from shim_findings(file.analysis, file.path, file.workspace.files)
        # Indexing the C++ is the slowest part of a check.
        for rule, rules in _KERNEL_RULES.items():
            if settings.selects(rule):
                yield from rules.run(file)
        yield from drift_findings(file)

    def changes(
        self, old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
    ) -> list[Change]:
        from oplens.dialects.native.compatibility.comparison import compare

        return compare(old, new, path, workspace)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        analysis = workspace.read(path, NativeAnalysis)
        return toolchain_of(path, workspace, analysis.context.profile, analysis)


def _saved_text(path: Path, workspace: Workspace) -> Buffer | None:
    with suppress(UserError):
        return workspace.files.saved(path)
    return None
