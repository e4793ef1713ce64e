"""Where a project's Python and C++ name ATen operators."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from oplens.engine.edit.renaming import is_installed
from oplens.engine.sources.readers import Facts, SourceIndex
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.kernels.roots import checkout_top, project_around
from oplens.pytorch.uses import lists
from oplens.pytorch.uses.readers import CPP_USES, PYTHON_USES
from oplens_grammar.uses.use import Use

_MOST_LEVELS_UP = 12


class PlacedUse(NamedTuple):
    path: Path
    use: Use


class UseIndex(SourceIndex):
    is_polled = False

    def __init__(self, facts: Mapping[str, Facts]) -> None:
        super().__init__(facts)
        self._paths: dict[str, list[str]] = defaultdict(list)
        """By name. The uses themselves are not held a second time."""

    def build(self) -> Iterator[None]:
        for path in sorted(self.facts):
            for name in {each.name + end for each in self._in(path) for end in _ends(each)}:
                self._paths[name].append(path)
            yield

    def uses_of(self, name: str) -> Iterator[PlacedUse]:
        for path in self._paths.get(name, ()):
            for use in self._in(path):
                if use.name == name:
                    yield PlacedUse(Path(path), use)
                elif use.header_suffix and use.name + use.header_suffix == name:
                    yield PlacedUse(Path(path), _with_whole_name(use))

    def _in(self, path: str) -> Iterator[Use]:
        return (Use(*each) for each in self.facts[path])


class PythonUses(UseIndex):
    reader = PYTHON_USES


class CppUses(UseIndex):
    reader = CPP_USES


class ListedUses(UseIndex):
    reader = lists.READER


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


def uses_of(name: str, path: Path, workspace: Workspace) -> list[PlacedUse]:
    """The uses of a name, with any overload, in the project that holds `path`.

    In the server, the first call starts the indexes.
    """
    return [*_read(PythonUses, name, path, workspace), *_read(CppUses, name, path, workspace)]


def includes_of(header: str, path: Path, workspace: Workspace) -> list[PlacedUse]:
    """The header `glow` serves `glow_` too, and that of `__and__` is called `and`."""
    return [each for each in _read(CppUses, header, path, workspace) if each.use.kind == "include"]


def listed_uses_of(name: str, path: Path, workspace: Workspace) -> list[PlacedUse]:
    """The same in PyTorch's lists, if the project is a checkout."""
    root = project_of(path, workspace)
    index = workspace.sources.read(ListedUses, lists.files_in(root)) if root else None
    return list(index.uses_of(name)) if index else []


def _read(kind: type[UseIndex], name: str, path: Path, workspace: Workspace) -> list[PlacedUse]:
    root = project_of(path, workspace)
    index = workspace.sources.read_about(name, kind, [root]) if root else None
    return list(index.uses_of(name)) if index else []


def _ends(use: Use) -> tuple[str, ...]:
    return ("", use.header_suffix) if use.header_suffix else ("",)


def _with_whole_name(use: Use) -> Use:
    name = use.name + use.header_suffix
    return use._replace(name=name, overload_start=use.start + len(name), header_suffix="")
