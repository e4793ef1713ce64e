"""The folders whose C++ may define the kernels of a native_functions.yaml."""

from __future__ import annotations

from pathlib import Path

from oplens.engine.workspace.files import Files
from oplens.engine.workspace.workspace import Workspace

# A project keeps its YAML in folders such as these, and its sources beside them.
_YAML_FOLDERS = frozenset({"native", "ATen", "yaml", "codegen"})
_SOURCE_FOLDERS = ("src", "csrc", "native", "kernels")
# These hold the lists of dtypes over which macros define kernels.
_MACRO_HEADERS = ("c10/core/ScalarType.h", "torch/headeronly/core/ScalarType.h")
_PROJECT_FILES = (".git", "setup.py", "pyproject.toml", "WORKSPACE", "MODULE.bazel")
_MOST_LEVELS_UP = 5


def is_in_checkout(path: Path) -> bool:
    return path.parent.parts[-4:] == ("aten", "src", "ATen", "native")


def checkout_top(path: Path) -> Path | None:
    """That of the PyTorch checkout in whose `native` folder the file lies."""
    return path.parents[4] if is_in_checkout(path) else None


def project_around(path: Path, files: Files, *other_signs: str) -> Path | None:
    """The nearest folder above a file that looks like the top of a project."""
    for folder in path.parents[:_MOST_LEVELS_UP]:
        if folder == Path.home():
            break
        if any(files.exists(folder / name) for name in (*other_signs, *_PROJECT_FILES)):
            return folder
    return None


def roots_for(path: Path, workspace: Workspace) -> tuple[Path, ...]:
    return workspace.files.derived(("kernel roots", path), lambda: _roots(path, workspace.files))


def _roots(path: Path, files: Files) -> tuple[Path, ...]:
    if top := checkout_top(path):
        headers = (top / each for each in _MACRO_HEADERS)
        return (path.parents[1], *filter(files.exists, headers))
    folder = path.parent
    if folder.parts[-3:] == ("packaged", "ATen", "native") or not files.is_folder(folder):
        return ()
    around = [folder]
    while around[-1].name in _YAML_FOLDERS:
        around.append(around[-1].parent)
    for each in reversed(around):
        if files.is_small(each):
            return (each,)
        if inner := [each / name for name in _SOURCE_FOLDERS if files.is_folder(each / name)]:
            return tuple(inner)
    return ()
