"""The way from a workspace to its C++ and Python sources."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from oplens.engine.sources.listing import is_listed, list_sources
from oplens.engine.sources.readers import Facts, Reader, SourceIndex, bytes_of
from oplens.engine.sources.scans import Roots, Scans
from oplens.engine.workspace.files import CPP_SUFFIXES

if TYPE_CHECKING:
    from oplens.engine.sources.index import CppIndex

_Index = TypeVar("_Index", bound=SourceIndex)


def is_source(path: Path) -> bool:
    """Whether it is code that an editor shows findings in, and that a fix may rewrite."""
    return path.suffix in CPP_SUFFIXES


class Tree(NamedTuple):
    """The files that one index covers."""

    kind: type[SourceIndex]
    roots: tuple[str, ...]
    word: str = ""
    """If there is one, only the files that hold it."""

    def names_for(self, path: Path) -> set[str]:
        """What the index calls a file, which need not exist. Empty if it is not covered."""
        if path.suffix not in self.kind.reader.suffixes:
            return set()
        return {
            root + str(path).removeprefix(spelling)
            for root in self.roots
            for spelling in (root, os.path.realpath(root))
            if is_listed(path, spelling)
        }


class Sources:
    """Reads at once, and once only. The server has a subclass that works in the background."""

    def __init__(self) -> None:
        self._indexes: dict[Tree, SourceIndex | None] = {}
        self._asked: set[Tree] = set()
        self._listings: dict[tuple[str, ...], list[str]] = {}
        self.drafts: dict[Path, str] = {}
        """The texts that stand in for saved files."""
        self.scans = Scans()
        self.unread: set[Tree] = set()
        """In the server, the trees whose first scan is not done."""

    def read(self, kind: type[_Index], roots: Iterable[Path]) -> _Index | None:
        """The index of these folders (or files), less third_party, build and hidden folders.

        None if no file has any facts and, in the server, until the first scan is done; open
        documents are then checked again. Cheap after the first call, so do not keep the result.
        """
        return self._read(kind, roots, "")

    def read_about(self, word: str, kind: type[_Index], roots: Iterable[Path]) -> _Index | None:
        """As `read`, but it may leave out the files that lack the word, which is quicker once."""
        return self._read(kind, roots, word)

    def _read(self, kind: type[_Index], roots: Iterable[Path], word: str) -> _Index | None:
        tree = Tree(kind, _as_roots(roots), word)
        self._asked.add(tree)
        if tree not in self._indexes:
            saved = self._first_index(tree) if tree.roots else None
            self._indexes[tree] = _with_texts(self.drafts, tree, saved)
        return cast("_Index | None", self._indexes[tree])

    def index(self, roots: Iterable[Path]) -> CppIndex | None:
        """Of what the C++ defines."""
        if not (roots := list(roots)):
            return None
        from oplens.engine.sources.index import CppIndex

        return self.read(CppIndex, roots)

    def prepare_index(self, roots: Iterable[Path]) -> None:
        """Has other cores read the C++ while the caller does what comes before `index`."""
        if roots := list(roots):
            from oplens.engine.sources.index import CppIndex

            tree, reader = Tree(CppIndex, _as_roots(roots)), CppIndex.reader
            if tree not in self._indexes:
                self.scans.start({reader: self._paths(reader, tree.roots)}, tree.roots)

    @contextmanager
    def recording(self) -> Iterator[set[Tree]]:
        """Collects the trees whose index is asked for meanwhile."""
        outer, asked = self._asked, set[Tree]()
        self._asked = asked
        try:
            yield asked
        finally:
            self._asked = outer
            outer |= asked

    def replace(self, texts: dict[Path, str]) -> None:
        """From now on, the indexes take these texts for their files."""
        self.drafts |= texts
        for tree, index in self._indexes.items():
            self._indexes[tree] = _with_texts(texts, tree, index)

    def saved_facts(self, reader: Reader, roots: Roots, word: str = "") -> dict[str, Facts]:
        """What an index is built from, by path."""
        paths, wanted = self._paths(reader, roots), word.encode(errors="replace")
        if word:
            paths = [path for path in paths if wanted in (bytes_of(path) or b"")]
        return self.scans.facts(reader, paths, roots)

    def _paths(self, reader: Reader, roots: Roots) -> list[str]:
        if roots not in self._listings:
            self._listings[roots] = list_sources(roots)
        return [path for path in self._listings[roots] if path.endswith(reader.suffixes)]

    def _first_index(self, tree: Tree) -> SourceIndex | None:
        if not (facts := self.saved_facts(tree.kind.reader, tree.roots, tree.word)):
            return None
        cache, key = self.scans.cache, ("index", tree.kind.__name__, tree.word, *tree.roots)
        notes = cache.load(*key)
        index = built(tree, facts, notes)
        if index and index.notes != notes:
            cache.store(index.notes, *key)
        return index


def _with_texts(
    texts: dict[Path, str], tree: Tree, index: SourceIndex | None
) -> SourceIndex | None:
    read = tree.kind.reader.of_text
    facts = {name: read(text) for path, text in texts.items() for name in tree.names_for(path)}
    if not facts:
        return index
    return built(tree, {**index.facts, **facts}, index.notes) if index else built(tree, facts)


def _as_roots(roots: Iterable[Path]) -> tuple[str, ...]:
    return tuple(sorted({str(root) for root in roots}))


def built(tree: Tree, facts: dict[str, Facts], notes: Facts = None) -> SourceIndex | None:
    index = tree.kind.built({path: each for path, each in facts.items() if each}, notes)
    return index if index.facts else None
