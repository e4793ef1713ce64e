"""Which operators of a tag have a kernel, a sample and a spec, and what PyTorch gives them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from oplens.dialects.specs.analysis import SpecAnalysis
from oplens.dialects.specs.discovery import spec_files, spec_files_in
from oplens.dialects.specs.model import key_of
from oplens.engine.dialect.dialect import Coverage
from oplens.engine.errors import UserError
from oplens.engine.spelling import did_you_mean
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import native_functions_for
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.operators import Operator
from oplens.pytorch.recognition import NATIVE_FILE
from oplens.pytorch.settings import ATEN_FILE
from oplens.pytorch.uses.checklist import checklist, checkout_of, provisions_in
from oplens_grammar.specs.model import Flavour

_COLUMNS = _KERNEL, _SAMPLE, _SPEC = "kernel", "sample", "spec"


def coverage_of(tag: str, paths: Sequence[Path], workspace: Workspace, *, search: bool) -> Coverage:
    """A folder stands for the samples and specs in its usual places. Raises UserError.

    With `search`, those that a hover finds count too.
    """
    below = (spec_files_in(path, workspace) if path.is_dir() else [path] for path in paths)
    paths = [path for each in below for path in each]
    native_path = _native_for(paths, workspace)
    native = workspace.read(native_path, NativeAnalysis)
    if search:
        paths = [*paths, *(path for path, _ in spec_files(native_path, workspace))]
    files: dict[str, list[Path]] = {column: [] for column in _COLUMNS}
    names: dict[str, set[str]] = {column: set() for column in _COLUMNS}
    for path in dict.fromkeys(paths):
        for column, found in _provided(path, native_path, workspace):
            files[column].append(path)
            names[column] |= found
    operators = _tagged(tag, native, native_path)
    rows = {
        operator.name: {
            _KERNEL: any(each.name in names[_KERNEL] for each in _served_by(operator, native)),
            _SAMPLE: key_of(operator.name) in names[_SAMPLE],
            _SPEC: key_of(operator.name) in names[_SPEC],
        }
        for operator in operators
    }
    file = NativeFile(native, native_path, workspace)
    root = checkout_of(file)
    if root and (provisions := provisions_in(root, file)):
        for operator in operators:
            items = checklist(file, operator, provisions).items()
            rows[operator.name] |= {key: item.link is not None for key, item in items}
    return Coverage(native_path, files, rows)


def _native_for(paths: Sequence[Path], workspace: Workspace) -> Path:
    """That of the `aten` setting, else one among the files, else the one that they refer to."""
    folders = list(dict.fromkeys([*(path.parent for path in paths), Path.cwd()]))
    chosen = ATEN_FILE.of(workspace.settings(folders[0] / NATIVE_FILE))
    given = [path for path in paths if workspace.is_a(path, NativeAnalysis)]
    given.sort(key=lambda path: path.name != NATIVE_FILE)
    usual = (native_functions_for(folder, workspace) for folder in folders)
    if found := chosen or next(iter(given), None) or next(filter(None, usual), None):
        return found
    raise UserError(f"found no {NATIVE_FILE} in a checkout or a torchgen; name one with --aten")


def _provided(path: Path, native: Path, workspace: Workspace) -> Iterator[tuple[str, set[str]]]:
    dialect = workspace.dialect(path)
    if dialect and (kernels := dialect.implemented(path, native, workspace)) is not None:
        yield _KERNEL, kernels
    elif workspace.is_a(path, SpecAnalysis):
        analysis = workspace.read(path, SpecAnalysis)
        file = analysis.file
        if file.problem:
            line = analysis.buffer.line_number(file.problem.span.start)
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
