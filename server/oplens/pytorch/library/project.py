"""Which files' registrations belong together."""

from __future__ import annotations

from pathlib import Path

from oplens.engine.edit.renaming import is_installed
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.kernels.roots import checkout_top, project_around

_MOST_LEVELS_UP = 12
_SOURCE_FOLDERS = ("src", "csrc", "cpp", "cuda", "cpu", "kernels")


def project_of(path: Path, workspace: Workspace) -> Path | None:
    """The top of the checkout or project that holds a file. None for a lone or installed file."""
    if is_installed(path):
        return None
    if top := checkout_top(path):
        return top
    files = workspace.files
    for folder in path.parents[:_MOST_LEVELS_UP]:
        if folder == Path.home() or folder == folder.parent:
            break
        if files.exists(folder / ".git") or files.exists(folder / "aten/src/ATen/native"):
            return folder
    root = project_around(path, files)
    return None if root is None or root == root.parent else root


def root_around(path: Path, workspace: Workspace) -> Path:
    """The file's project. Without one, the user's folder or its package's if small, else itself."""
    files, top = workspace.files, workspace.top or path

    def find() -> Path:
        if root := project_of(path, workspace):
            return root
        around = [path.parent]
        for folder in path.parents[:-1]:
            if not (folder.name in _SOURCE_FOLDERS or files.exists(folder / "__init__.py")):
                break
            around.append(folder.parent)
        if is_installed(path):
            return around[-2] if around[1:] else path
        if top in around[-1].parents and top not in (Path.home(), top.parent):
            around.append(top)
        return next(filter(files.is_small, reversed(around)), path)

    return files.derived(("library root", path, top), find)
