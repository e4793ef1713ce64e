"""The way from a workspace to its C++ sources."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.engine.cpp.listing import list_sources

if TYPE_CHECKING:
    from oplens.engine.cpp.index import CppIndex

Roots = tuple[str, ...]


class Sources:
    """Scans at once, and once only. The server has a subclass that works in the background."""

    def __init__(self) -> None:
        self._indexes: dict[Roots, CppIndex | None] = {}

    def index(self, roots: Iterable[Path]) -> CppIndex | None:
        """Of the C++ under these folders (or files), less third_party, build and hidden folders.

        None if there is none and, in the server, until the first scan is done; open documents are
        then checked again. Cheap after the first call, so ask each time and do not keep it.
        """
        key = tuple(sorted({str(root) for root in roots}))
        if key not in self._indexes:
            self._indexes[key] = self._first_index(key) if key else None
        return self._indexes[key]

    def _first_index(self, roots: Roots) -> CppIndex | None:
        paths = list_sources(roots)
        if not paths:
            return None
        from oplens.engine.cpp.index import CppIndex
        from oplens.engine.cpp.workers import scan_all

        index = CppIndex(scan_all(paths))
        for _ in index.build():
            pass
        return index
