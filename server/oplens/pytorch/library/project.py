"""Which files' registrations belong together."""

from __future__ import annotations

from pathlib import Path

from oplens.engine.edit.renaming import is_installed
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.library.index import Library
from oplens.pytorch.uses.index import project_of

_SOURCE_FOLDERS = ("src", "csrc", "cpp", "cuda", "cpu", "kernels")


def library_around(path: Path, workspace: Workspace) -> Library:
    return Library(workspace.sources, [root_around(path, workspace)])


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
