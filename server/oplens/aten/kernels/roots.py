"""The folders whose C++ may define the kernels of a native_functions.yaml."""

from __future__ import annotations

import os
from pathlib import Path

from oplens.engine.workspace import Workspace

# A project keeps its YAML in folders such as these, and its sources beside them.
_YAML_FOLDERS = frozenset({"native", "ATen", "yaml", "codegen"})
_SOURCE_FOLDERS = ("src", "csrc", "native", "kernels")
# These hold the lists of dtypes over which macros define kernels.
_MACRO_HEADERS = ("c10/core/ScalarType.h", "torch/headeronly/core/ScalarType.h")
# A file may lie in a home or download folder, which is no project.
_MOST_ENTRIES = 2000


def is_in_checkout(path: Path) -> bool:
    return path.parent.parts[-4:] == ("aten", "src", "ATen", "native")


def roots_for(path: Path, workspace: Workspace) -> tuple[Path, ...]:
    return workspace.files.derived(("kernel roots", path), lambda: _roots(path))


def _roots(path: Path) -> tuple[Path, ...]:
    if is_in_checkout(path):
        headers = (path.parents[4] / each for each in _MACRO_HEADERS)
        return (path.parents[1], *filter(os.path.isfile, headers))
    folder = path.parent
    if folder.parts[-3:] == ("packaged", "ATen", "native") or not os.path.isdir(folder):
        return ()
    around = [folder]
    while around[-1].name in _YAML_FOLDERS:
        around.append(around[-1].parent)
    for each in reversed(around):
        if _is_small(each):
            return (each,)
        if inner := [each / name for name in _SOURCE_FOLDERS if os.path.isdir(each / name)]:
            return tuple(inner)
    return ()


def _is_small(folder: Path) -> bool:
    left = _MOST_ENTRIES
    for _, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        left -= len(folders) + len(files)
        if left < 0:
            return False
    return True
