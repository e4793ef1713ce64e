"""Recognises backend files, and ties each to its native_functions.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.aten.backends.analysis import CHECKS, YAML_RULES, BackendAnalysis, resolved
from oplens.aten.backends.kernels import Kernels
from oplens.aten.backends.rules import sources
from oplens.aten.backends.subject import Subject
from oplens.aten.derivatives.dialect import derivatives_of
from oplens.aten.dialects import ATEN, profile_of
from oplens.aten.discovery import operators_for
from oplens.engine.checks import checks_in
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis, Dialect, Toolchain
from oplens.engine.workspace import Workspace
from oplens_grammar.aten.backend import LISTS, REQUIRED
from oplens_grammar.text import BOM, Buffer

if TYPE_CHECKING:
    from oplens.engine.building.builder import Builder
    from oplens.engine.features import Features

_SOURCE_CHECKS = checks_in(sources)
_FIRST_CONTENT = re.compile(r"(?<![^\r\n])( *)(?!---)([^\s#%])")
_NAMES = "|".join((*REQUIRED, *LISTS))
_KEY = rf"""["']?({_NAMES})["']? *:"""
_DEVICE = re.compile(r"""backend["']? *:[ "']*(?:XLA|Lazy|PrivateUse\d|[HINX]PU)\b""")


class BackendDialect(Dialect):
    name = "backend"
    title = "Backend files"
    file_name = "xla_native_functions.yaml"
    usual_folders = ("", "codegen")
    rules = (*YAML_RULES.values(), *(check.rule for check in (*CHECKS, *_SOURCE_CHECKS)))

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.name == ATEN.file_name:
            return False
        keys = _top_level_keys(text.removeprefix(BOM))
        if path.stem.endswith("_native_functions"):
            return bool(keys) or not _FIRST_CONTENT.search(text.removeprefix(BOM))
        if "cpp_namespace" in keys:
            return len(keys) > 1
        # Other tools have a `backend` and a list of what is `supported` too.
        return "backend" in keys and len(keys) > 1 and bool(_DEVICE.search(text))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> BackendAnalysis:
        profile = profile_of(path, workspace)
        known = previous if isinstance(previous, BackendAnalysis) else None
        if known and known.buffer is buffer and known.profile is profile:
            return known
        return BackendAnalysis(buffer, profile)

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterator[Diagnostic]:
        assert isinstance(analysis, BackendAnalysis)
        subject = subject_of(analysis, path, workspace)
        yield from analysis.findings(subject)
        kernels = Kernels(subject, path, workspace)
        for check in _SOURCE_CHECKS:
            yield from (resolved(check.rule, each) for each in check.run(kernels))

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.aten.backends.features import BackendFeatures

        assert isinstance(analysis, BackendAnalysis)
        return BackendFeatures(analysis, path, workspace)

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        return ATEN.toolchain(path, workspace)

    def builder(self, path: Path, workspace: Workspace) -> Builder | None:
        from oplens.aten.backends.building import backend_builder

        return backend_builder(path, workspace)


BACKEND = BackendDialect()


def subject_of(analysis: BackendAnalysis, path: Path, workspace: Workspace) -> Subject:
    native = operators_for(path, workspace)
    derivatives = derivatives_of(native[0], workspace) if native else None
    return analysis.against(native[1] if native else None, derivatives[1] if derivatives else None)


def _top_level_keys(text: str) -> set[str]:
    """Of those that a backend file has. The text need not be valid YAML."""
    first = _FIRST_CONTENT.search(text)
    if first is None or first[2] in "-[":
        return set()
    before = r"[{,\s]" if first[2] == "{" else rf"(?<![^\r\n]){first[1]}"
    return set(re.findall(before + _KEY, text))
