"""Which operators of a tag have a kernel, a sample and a spec. It spans several dialects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.dialects import ATEN
from oplens.aten.discovery import native_functions_for
from oplens.aten.operators import Operator
from oplens.engine.errors import UserError
from oplens.engine.settings import did_you_mean
from oplens.engine.workspace import Workspace
from oplens.executorch.analysis import KernelAnalysis
from oplens.specs.dialect import SpecAnalysis, key_of
from oplens.specs.discovery import spec_files, spec_files_in
from oplens_grammar.specs.model import Flavour

DEFAULT_TAG = "core"
COLUMNS = ("kernel", "sample", "spec")
_KERNEL, _SAMPLE, _SPEC = COLUMNS


class Coverage(NamedTuple):
    native: Path
    files: dict[str, list[Path]]
    """Those that were read for each column."""
    rows: dict[str, dict[str, bool]]
    """By operator, in alphabetical order, and then by column."""


def coverage_of(tag: str, paths: Sequence[Path], workspace: Workspace, *, search: bool) -> Coverage:
    """A folder stands for the samples and specs in its usual places. Raises UserError.

    With `search`, those that a hover finds count too.
    """
    below = (spec_files_in(path, workspace) if path.is_dir() else [path] for path in paths)
    paths = [path for each in below for path in each]
    native_path = _native_for(paths, workspace)
    native = workspace.analysis(native_path, ATEN)
    assert isinstance(native, NativeAnalysis)
    if search:
        paths = [*paths, *(path for path, _ in spec_files(native_path, workspace))]
    files: dict[str, list[Path]] = {column: [] for column in COLUMNS}
    names: dict[str, set[str]] = {column: set() for column in COLUMNS}
    for path in dict.fromkeys(paths):
        for column, found in _provided(path, native, workspace):
            files[column].append(path)
            names[column] |= found
    rows = {
        operator.name: {
            _KERNEL: any(each.name in names[_KERNEL] for each in _served_by(operator, native)),
            _SAMPLE: key_of(operator.name) in names[_SAMPLE],
            _SPEC: key_of(operator.name) in names[_SPEC],
        }
        for operator in _tagged(tag, native, native_path)
    }
    return Coverage(native_path, files, rows)


def _native_for(paths: Sequence[Path], workspace: Workspace) -> Path:
    """That of the `aten` setting, else one among the files, else the one that they refer to."""
    folders = list(dict.fromkeys([*(path.parent for path in paths), Path.cwd()]))
    chosen = workspace.settings(folders[0] / ATEN.file_name).aten
    given = [path for path in paths if workspace.dialect(path) is ATEN]
    given.sort(key=lambda path: path.name != ATEN.file_name)
    usual = (native_functions_for(folder, workspace) for folder in folders)
    if found := chosen or next(iter(given), None) or next(filter(None, usual), None):
        return found
    raise UserError(f"found no {ATEN.file_name} in a checkout or a torchgen; name one with --aten")


def _provided(
    path: Path, native: NativeAnalysis, workspace: Workspace
) -> Iterator[tuple[str, set[str]]]:
    analysis = workspace.analysis(path)
    if isinstance(analysis, KernelAnalysis):
        bound = (each for each in analysis.bindings(native) if each.kernels)
        yield _KERNEL, {each.entry.name for each in bound if each.entry.namespace == "aten"}
    elif isinstance(analysis, SpecAnalysis):
        file = analysis.file
        if file.problem:
            line = analysis.buffer.position(file.problem.span.start).line + 1
            raise UserError(f"{path}:{line}: Python cannot read this: {file.problem.message}")
        if file.flavour:
            column = _SAMPLE if file.flavour is Flavour.SAMPLE else _SPEC
            yield column, {each.key.text for each in file.descriptions}


def _served_by(operator: Operator, native: NativeAnalysis) -> Iterator[Operator]:
    """ExecuTorch runs an operator as its out variant, and a view as that of its copying form."""
    family = native.families[operator.family]
    for each in (operator, *(copy for view, copy, _ in family.views if view is operator and copy)):
        yield each
        if (group := family.group_of(each)) and group.out:
            yield group.out


def _tagged(tag: str, native: NativeAnalysis, path: Path) -> list[Operator]:
    operators = [each for family in native.families.values() for each in family.operators]
    if found := [each for each in operators if tag in each.tags]:
        return sorted(found, key=lambda each: each.name)
    tags = sorted({name for each in operators for name in each.tags})
    raise UserError(f"{path}: no operator has the tag `{tag}`{did_you_mean(tag, tags)}")
