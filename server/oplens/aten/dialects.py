"""Recognises native_functions.yaml and tags.yaml, and finds what each depends on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.backends import drift
from oplens.aten.compatibility import rules as compatibility_rules
from oplens.aten.derivatives.rules import native as derivative_rules
from oplens.aten.kernels.rule import MISSING_KERNEL, missing_kernels
from oplens.aten.operators import Environment
from oplens.aten.profiles.locate import profile_for
from oplens.aten.profiles.model import Profile
from oplens.aten.rules.across_families import misspelt_variant
from oplens.aten.rules.entry_checks import ENTRY_CHECKS
from oplens.aten.rules.family_checks import FAMILY_CHECKS
from oplens.aten.tags_file import TAG_RULES, TagsAnalysis
from oplens.engine.building.rules import GENERATOR_FAILURE
from oplens.engine.checks import checks_in
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis, Dialect, Toolchain
from oplens.engine.list_analysis import YAML_CHECKS
from oplens.engine.recognition import SAMPLE, key_pattern
from oplens.engine.workspace import Workspace
from oplens.executorch.recognition import is_kernel_file
from oplens_grammar.text import Buffer

if TYPE_CHECKING:
    from oplens.engine.building.builder import Builder
    from oplens.engine.changes import Change
    from oplens.engine.features import Features

_YAML_RULES = [check.rule for check in YAML_CHECKS]
_USUAL_FOLDERS = ("", "aten/src/ATen/native", "torchgen/packaged/ATen/native")
_SIGNATURE = key_pattern(
    "func",
    r"""[\s>|+"'-]{1,200}[\w:.]{1,200}\((?:\)|\*|\w+[ ?(\[])"""
    r"(?:[^\r\n]|(?<=,) {0,9}\r?\n){0,2000}?(?:->|Tensor)",
)
# ExecuTorch declares operators with `func` too, and binds their kernels with these keys.
_FOREIGN = key_pattern("op|kernels|type_alias|inherits|acl_op|op_api|backend")
_TAG, _DESCRIPTION = key_pattern("tag"), key_pattern("desc")
# It starts with a literal, and so passes over other files many times faster than `_TAG`.
_LOOSE_TAG = re.compile(r"""tag["']?[ \t]*:""")
_OTHER_KEY = re.compile(r"^(?:- |  )?(?!tag:|desc:)\w+:", re.MULTILINE)
_PYTORCH_TAG = key_pattern("tag", r"""[ "']*(?:inplace_view|view_copy|pointwise)\b""")


class TagsDialect(Dialect):
    name = "tags"
    title = "tags.yaml"
    file_name = "tags.yaml"
    usual_folders = _USUAL_FOLDERS
    rules = (*_YAML_RULES, *TAG_RULES)

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.name == self.file_name and workspace.files.exists(path.with_name(ATEN.file_name)):
            return True
        sample = text[:SAMPLE]
        if not _LOOSE_TAG.search(sample) and path.name != self.file_name:
            return False
        # Other tools have lists with `tag` and `desc` too, but give their entries further keys.
        signs = [_TAG.search(sample), _DESCRIPTION.search(sample), path.name == self.file_name]
        if sum(map(bool, signs)) > 1 and not _OTHER_KEY.search(sample):
            return True
        return bool(_PYTORCH_TAG.search(sample))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> TagsAnalysis:
        known = previous if isinstance(previous, TagsAnalysis) else None
        return known if known and known.buffer is buffer else TagsAnalysis(buffer, None, known)

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.aten.features.tags import TagsFeatures

        assert isinstance(analysis, TagsAnalysis)
        return TagsFeatures(analysis, path, workspace)


class AtenDialect(Dialect):
    name = "aten"
    title = "native_functions.yaml"
    file_name = "native_functions.yaml"
    has_layout = True
    usual_folders = _USUAL_FOLDERS
    rules = (
        *_YAML_RULES,
        *sorted(
            [
                check.rule
                for checks in (
                    ENTRY_CHECKS,
                    FAMILY_CHECKS,
                    checks_in(compatibility_rules, derivative_rules),
                )
                for check in checks
            ]
            + [misspelt_variant.rule, MISSING_KERNEL, *drift.RULES, GENERATOR_FAILURE],
            key=lambda rule: rule.code,
        ),
    )

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.name in (self.file_name, "derivatives.yaml"):
            return path.name == self.file_name
        sample = text[:SAMPLE]
        if "func" not in sample or _FOREIGN.search(sample) or not _SIGNATURE.search(sample):
            return False
        return not is_kernel_file(path.name, text)

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> NativeAnalysis:
        profile = profile_of(path, workspace)
        tags = tags_of(path, profile, workspace)
        environment = Environment(profile, tags[1].names if tags else profile.tags)
        known = previous if isinstance(previous, NativeAnalysis) else None
        if known and known.buffer is buffer and known.context == environment:
            return known
        return NativeAnalysis(buffer, environment, known)

    def features(self, analysis: Analysis, path: Path, workspace: Workspace) -> Features:
        from oplens.aten.features.file import NativeFile
        from oplens.aten.features.native import NativeFeatures

        assert isinstance(analysis, NativeAnalysis)
        return NativeFeatures(NativeFile(analysis, path, workspace))

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterator[Diagnostic]:
        from oplens.aten.derivatives.dialect import faults_in_operators

        assert isinstance(analysis, NativeAnalysis)
        yield from faults_in_operators(analysis, path, workspace)
        if base := workspace.settings(path).base:
            from oplens.aten.compatibility.against_base import breaks_since

            yield from breaks_since(base, analysis, path, workspace)
        yield from missing_kernels(analysis, path, workspace)
        yield from drift.drifted(analysis, path, workspace)

    def changes(
        self, old: tuple[str, Buffer], new: tuple[str, Buffer], path: Path, workspace: Workspace
    ) -> list[Change]:
        from oplens.aten.compatibility.comparison import compare

        profile = profile_of(path, workspace)
        return compare(old, new, Environment(profile, profile.tags))

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        from oplens.aten.toolchain import toolchain_of

        return toolchain_of(path, workspace)

    def builder(self, path: Path, workspace: Workspace) -> Builder:
        from oplens.aten.building import NativeBuilder

        return NativeBuilder(path, workspace)


def profile_of(path: Path, workspace: Workspace) -> Profile:
    settings = workspace.settings(path)
    return profile_for(
        path,
        workspace.files,
        torchgen=settings.torchgen,
        torch_version=settings.torch_version,
        python=settings.python,
    )


def tags_of(path: Path, profile: Profile, workspace: Workspace) -> tuple[Path, TagsAnalysis] | None:
    """The tags.yaml beside the file, or else torchgen's own."""
    beside = (each.with_name(TAGS.file_name) for each in workspace.files.spellings(path))
    for candidate in (*beside, profile.tags_file):
        if candidate and candidate != path and workspace.files.exists(candidate):
            analysis = workspace.analysis(candidate, TAGS)
            assert isinstance(analysis, TagsAnalysis)
            return candidate, analysis
    return None


ATEN = AtenDialect()
TAGS = TagsDialect()
