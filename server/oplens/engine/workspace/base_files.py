"""A repository as it was in a commit: git's version of what has changed, laid over the disk."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from oplens.engine.errors import GitError, UserError
from oplens.engine.sources.listing import is_listed
from oplens.engine.sources.readers import SourceIndex
from oplens.engine.sources.sources import Sources, Tree, built
from oplens.engine.workspace.files import Files, text_of
from oplens.engine.workspace.git import FOLDER, LINK, SUBMODULE, Commit, Entry
from oplens_grammar.text import Buffer

_MOST_LINKS = 40


class BaseFiles(Files):
    """What git ignores, or lies outside the repository, counts as unchanged."""

    def __init__(self, commit: Commit, current: Files) -> None:
        super().__init__()
        self.failure: GitError | None = None
        """An analysis passes over a neighbour that it cannot read, so ask this afterwards."""
        self._current = current
        self._changed: dict[Path, tuple[Commit, Entry | None]] = {}
        self._folders_above: dict[Path, Commit] = {}
        """Those that hold a change, and so may themselves be new or gone."""
        self._submodules: dict[Path, Commit] = {}
        """Those that have moved to another commit. Each is compared when a path leads into it."""
        self._blobs: dict[str, bytes] = {}
        self._add(commit)

    def exists(self, path: Path) -> bool:
        real = self._real(path)
        if real in self._changed and self._changed[real][1]:
            return True
        if real in self._folders_above:
            return self.is_folder(real)
        return real not in self._changed and os.path.exists(real)

    def is_folder(self, path: Path) -> bool:
        real = self._real(path)
        if commit := self._folders_above.get(real):
            with self._noting_failure():
                entry = self.derived(("entry", real), lambda: commit.entry(real))
            return entry is not None and entry.mode in (FOLDER, SUBMODULE)
        return real not in self._changed and os.path.isdir(real)

    def listing(self, folder: Path, pattern: str) -> list[Path]:
        real = self._real(folder)
        names = {each.name for each in self._current.listing(real, pattern)}
        names |= {p.name for p in self._changed if p.parent == real and p.match(pattern)}
        return [folder / name for name in sorted(names) if self.exists(folder / name)]

    def spellings(self, path: Path) -> tuple[Path, ...]:
        is_link = self._target(self._real(path.parent) / path.name) and self.exists(path)
        return (path, self._real(path)) if is_link else (path,)

    def saved(self, path: Path) -> Buffer:
        if not self.differs(path):
            return self._current.saved(path)
        return self.derived(("text", path), lambda: Buffer(text_of(self.content(path), path)))

    def differs(self, path: Path) -> bool:
        """False if the file is surely the same on disk."""
        real = self._real(path)
        return real in self._changed or real != Path(os.path.realpath(path))

    def changed_files(self, suffixes: tuple[str, ...], below: Path | None = None) -> list[Path]:
        """Those that the commit has, and that may since have been edited or deleted."""
        real = self._real(below) if below else None
        found = [
            path
            for path, (_, entry) in self._changed.items()
            if entry and path.name.endswith(suffixes) and (not real or path.is_relative_to(real))
        ]
        return [below / path.relative_to(real) for path in found] if below and real else found

    def has_changes_in(self, suffixes: tuple[str, ...], near: Path) -> bool:
        """Whether such a source is new, edited or gone in any project around the path."""
        real = self._real(near)
        # A link or a submodule may lead to one.
        paths = [
            path
            for path in self._changed
            if path.name.endswith(suffixes) or self._target(path) or path.is_symlink()
        ]
        paths += (each / "_" for each in self._submodules)
        return any(is_listed(each, os.path.commonpath([each, real])) for each in paths)

    def content(self, path: Path) -> bytes:
        """Raises UserError."""
        real = self._real(path)
        if real not in self._changed:
            return self._current.saved(real).text.encode()
        if entry := self._changed[real][1]:
            self.preload([real])
            return self._blobs[entry.id]
        raise UserError(f"{path}: not in the base")

    def preload(self, paths: Collection[Path]) -> None:
        """Spares starting git once for each file."""
        self._load([real for real in map(self._real, paths) if real in self._changed])

    def _load(self, changed: list[Path]) -> None:
        wanted: dict[Commit, list[str]] = {}
        for commit, entry in (self._changed[path] for path in changed):
            if entry and entry.id not in self._blobs:
                wanted.setdefault(commit, []).append(entry.id)
        with self._noting_failure():
            for commit, ids in wanted.items():
                self._blobs |= commit.blobs(ids)

    def _add(self, commit: Commit) -> None:
        with self._noting_failure():
            differences = commit.differences()
        for path, entry in differences.items():
            if entry and entry.mode == SUBMODULE:
                self._submodules[path] = Commit(path, entry.id)
            else:
                self._changed[path] = commit, entry
            for folder in path.parents:
                if folder == commit.top or folder in self._folders_above:
                    break
                self._folders_above[folder] = commit

    def _real(self, path: Path, links: int = 0) -> Path:
        """Like `os.path.realpath`, with the links that the commit has."""

        def follow() -> Path:
            if path.parent == path:
                return path
            real = Path(os.path.normpath(self._real(path.parent, links) / path.name))
            if real in self._submodules and os.path.exists(real / ".git"):
                self._add(self._submodules.pop(real))
            target = self._target(real) if links < _MOST_LINKS else None
            return self._real(real.parent / target, links + 1) if target else real

        return self.derived(("real", path), follow)

    def _target(self, path: Path) -> str | None:
        """None if it is no link."""
        if path in self._changed:
            entry = self._changed[path][1]
            if entry is None or entry.mode != LINK:
                return None
            self._load([path])
            return os.fsdecode(self._blobs[entry.id])
        return os.readlink(path) if os.path.islink(path) else None

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            self.failure = error
            raise


class BaseSources(Sources):
    """Reads only the sources that differ from the working tree's."""

    def __init__(self, files: BaseFiles, current: Sources) -> None:
        super().__init__()
        self._files, self._current = files, current

    def _first_index(self, tree: Tree) -> SourceIndex | None:
        files, reader = self._files, tree.kind.reader
        current = self._current.read(tree.kind, map(Path, tree.roots))
        now = current.facts if current else {}
        differing = {path for path in map(Path, now) if files.differs(path)}
        differing.update(path for path in self._current.drafts if tree.names_for(path))
        for root in tree.roots:
            earlier = files.changed_files(reader.suffixes, below=Path(root))
            differing.update(path for path in earlier if is_listed(path, root))
        files.preload(differing)
        facts = dict(now)
        for path in differing:
            facts.pop(str(path), None)
            if files.exists(path) and (found := reader.of_bytes(files.content(path))):
                facts[str(path)] = found
        return current if facts == now else built(tree, facts)
