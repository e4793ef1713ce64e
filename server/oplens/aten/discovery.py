"""The native_functions.yaml that a user means when they name none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.dialects import ATEN, profile_of
from oplens.engine.workspace import Workspace

_IN_CHECKOUT = Path("aten/src/ATen/native", ATEN.file_name)
_IN_WHEEL = Path("torchgen/packaged/ATen/native", ATEN.file_name)


def native_functions_for(folder: Path, workspace: Workspace, *others: Path) -> Path | None:
    """The `aten` setting, else the folder's own, its checkout's, or torchgen's.

    `others` are further folders to try before torchgen.
    """
    beside = folder / ATEN.file_name
    chosen = workspace.settings(beside).aten
    candidates = _candidates(beside, others, workspace)
    return chosen or next(filter(workspace.files.exists, candidates), None)


def operators_for(path: Path, workspace: Workspace) -> tuple[Path, NativeAnalysis] | None:
    """The native_functions.yaml that a dependent file refers to."""
    folder, *others = (each.parent for each in workspace.files.spellings(path))
    native = native_functions_for(folder, workspace, *others)
    if native is None:
        return None
    analysis = workspace.analysis(native, ATEN)
    assert isinstance(analysis, NativeAnalysis)
    return native, analysis


def _candidates(beside: Path, others: Sequence[Path], workspace: Workspace) -> Iterator[Path]:
    for own in (beside, *(folder / ATEN.file_name for folder in others)):
        yield own
        yield from (folder / _IN_CHECKOUT for folder in own.parents)
    if root := profile_of(beside, workspace).torchgen:
        yield from (root / _IN_CHECKOUT, root / _IN_WHEEL)
