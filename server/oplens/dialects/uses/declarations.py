"""The files that say which ATen operators there are."""

from __future__ import annotations

from pathlib import Path

from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.workspace import File, Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import operators_for
from oplens.pytorch.environment import USUAL_FOLDERS, profile_of
from oplens.pytorch.recognition import NATIVE_FILE
from oplens.pytorch.settings import ATEN_FILE

_FAMILIES_OF_ANY_RELEASE = 500


def declarations_for(path: Path, workspace: Workspace) -> list[tuple[Path, NativeAnalysis]]:
    """The native_functions.yaml that the code refers to, or none.

    A file that merely lies beside the code may be an excerpt, or declare the project's own
    operators. Torchgen's file then counts too.
    """
    files = _usual(path, workspace)
    own = _above(path, workspace) if files else []
    return list(dict([*files, *own]).items())


def are_excerpts(declarations: list[tuple[Path, NativeAnalysis]], file: File[Analysis]) -> bool:
    """Whether ATen may well have operators that these files lack."""
    return not ATEN_FILE.of(file.workspace.settings(file.path)) and not any(
        path.match("ATen/native/*") or len(native.families) >= _FAMILIES_OF_ANY_RELEASE
        for path, native in declarations
    )


def _usual(path: Path, workspace: Workspace) -> list[tuple[Path, NativeAnalysis]]:
    found = operators_for(path, workspace)
    if found is None:
        return []
    home, native = found
    if home.match("ATen/native/*") or ATEN_FILE.of(workspace.settings(path)):
        return [found]
    namespaces = (op.schema.namespace for each in native.families.values() for op in each.written)
    files = [found] if any(each in (None, "", "aten") for each in namespaces) else []
    if root := profile_of(path, workspace).torchgen:
        places = (root / folder / home.name for folder in USUAL_FOLDERS if folder)
        if packaged := next(filter(workspace.files.exists, places), None):
            whole = workspace.read(packaged, NativeAnalysis)
            if not files or 2 * len(native.families) < len(whole.families):
                files.append((packaged, whole))
    return files


def _above(path: Path, workspace: Workspace) -> list[tuple[Path, NativeAnalysis]]:
    """A project's own file, in a folder above its code or above the headers made from it."""
    places = (folder / NATIVE_FILE for folder in path.parents[1:])
    nearest = next(filter(workspace.files.exists, places), None)
    if nearest and workspace.is_a(nearest, NativeAnalysis):
        return [(nearest, workspace.read(nearest, NativeAnalysis))]
    return []
