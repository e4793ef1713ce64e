"""Finds our files under a folder, minding .gitignore and `exclude`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.python_files import PYTHON_SUFFIX, PythonDialect, suits
from oplens.engine.settings import Exclusions
from oplens.engine.workspace import Workspace
from oplens_grammar.text import BOM

YAML_SUFFIXES = (".yaml", ".yml")
_ENOUGH_TO_RECOGNISE = 64 * 1024
_TOP_OF_PYTHON = 8 * 1024


class Walk:
    """Links to folders are not followed, so none can loop."""

    def __init__(
        self, root: Path, name: str, workspace: Workspace, on_problem: Callable[[str], None]
    ) -> None:
        self._root = root
        self._root_name = name
        self._workspace = workspace
        self._on_problem = on_problem
        self._marks = [
            mark
            for dialect in workspace.dialects
            if isinstance(dialect, PythonDialect)
            for mark in dialect.marks
        ]

    def files(self) -> Iterator[tuple[Path, str]]:
        """Each with the name to show for it."""
        inherited: list[Exclusions] = []
        for folder in reversed(self._root.parents):
            inherited = _with_gitignore(folder, inherited)
        pending = [(self._root, [each for each in inherited if self._applies(each)])]
        while pending:
            folder, ignores = pending.pop()
            ignores = _with_gitignore(folder, ignores)
            try:
                files, folders = self._children(folder, ignores)
            except UserError as error:
                self._on_problem(str(error))
                continue
            except OSError as error:
                self._on_problem(f"{self._name(folder)}: {error.strerror}")
                continue
            yield from ((path, self._name(path)) for path in files if self._is_ours(path))
            pending += [(child, ignores) for child in reversed(folders)]

    def would_take(self, path: Path) -> bool:
        """A .gitignore has no say: git tracks a file that is in a commit."""
        return self._may_be_ours(path) and self._is_ours(path) and self._admits(path, False, [])

    def _children(self, folder: Path, ignores: list[Exclusions]) -> tuple[list[Path], list[Path]]:
        files: list[Path] = []
        folders: list[Path] = []
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith(".") and self._admits(Path(entry), True, ignores):
                    folders.append(Path(entry))
            elif self._may_be_ours(entry) and self._admits(Path(entry), False, ignores):
                files.append(Path(entry))
        return files, folders

    def _may_be_ours(self, entry: os.DirEntry[str] | Path) -> bool:
        if not entry.name.endswith(PYTHON_SUFFIX):
            return entry.name.lower().endswith(YAML_SUFFIXES) and os.path.isfile(entry)
        # A repository has thousands of these, and a look at the top costs less than any other test.
        with suppress(OSError):
            if entry.is_file():
                with open(entry, "rb", buffering=0) as file:
                    top = file.read(_TOP_OF_PYTHON)
                return any(mark in top for mark in self._marks)
        return False

    def _admits(self, path: Path, is_folder: bool, ignores: list[Exclusions]) -> bool:
        verdicts = (each.verdict(path, is_folder) for each in reversed(ignores))
        if next((verdict for verdict in verdicts if verdict is not None), False):
            return False
        exclude = self._workspace.settings(path).exclude
        return not (exclude and exclude.verdict(path, is_folder) and self._applies(exclude))

    def _applies(self, exclusions: Exclusions) -> bool:
        """A folder that is named outright is wanted, even by someone who usually excludes it."""
        return not exclusions.verdict(self._root, is_folder=True)

    def _is_ours(self, path: Path) -> bool:
        workspace = self._workspace
        try:
            text = workspace.files.buffer(path).text
        except UserError:
            # Worth an error only if it is ours, which its ASCII characters are enough to tell.
            text = ""
            with suppress(OSError), path.open("rb") as file:
                text = file.read(_ENOUGH_TO_RECOGNISE).decode("ascii", "ignore").replace("\0", "")
        return any(
            dialect.claims(path, text, workspace)
            for dialect in workspace.dialects
            if workspace.overrides.dialect in (None, dialect.name) and suits(dialect, path)
        )

    def _name(self, path: Path) -> str:
        return str(Path(self._root_name) / path.relative_to(self._root))


def _with_gitignore(folder: Path, outer: list[Exclusions]) -> list[Exclusions]:
    if os.path.exists(folder / ".git"):
        outer = []
    try:
        text = os.fsdecode((folder / ".gitignore").read_bytes())
    except OSError:
        return outer
    return [*outer, Exclusions(folder, tuple(lines_of(text)))]


def lines_of(text: str) -> list[str]:
    return text.removeprefix(BOM).replace("\r\n", "\n").split("\n")
