"""What one check learnt about a file's families, for the next check to start from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from oplens.engine.workspace.cache import Cache
from oplens.engine.workspace.digests import digest, plain
from oplens_grammar.yaml.document import Block, UnparsedBlock

Notes = dict[str, tuple[object, Any]]
"""By topic: what else a value rests on, and the value. Both are plain data."""


class Notebook:
    """A page for each family that had no finding of its own: its entries' texts, and notes.

    No finding is ever kept. A family that has one is simply checked again.
    """

    def __init__(self, cache: Cache, path: Path, context: object) -> None:
        self._cache, self._name = cache, ("families", str(path))
        self._context = digest(plain(context))
        context, pages = cache.load(*self._name) or (None, {})
        self._pages: dict[str, tuple[list[str], Notes]] = pages if context == self._context else {}
        self.family_keys = {text: key for key, (texts, _) in self._pages.items() for text in texts}
        """By the text of a block."""
        self._is_saved = True

    def unchanged(self, blocks: Iterable[Block]) -> dict[str, list[Block]]:
        """The families whose known entries are all there, in their order. More may have joined."""
        found: dict[str, list[Block]] = {}
        for block in blocks:
            if isinstance(block, UnparsedBlock):
                found.setdefault(self.family_keys[block.text], []).append(block)
        return {
            key: members
            for key, members in found.items()
            if [each.text for each in members] == self._pages[key][0]
        }

    def renew(self, unchanged: Iterable[str], faultless: Mapping[str, list[str]]) -> None:
        """Keeps the pages of the first families, and begins one for the texts of each other."""
        self._pages = {key: self._pages[key] for key in unchanged}
        self._pages.update((key, (texts, {})) for key, texts in faultless.items())
        self._is_saved = not faultless

    def read(self, key: str, topic: str) -> tuple[object, Any] | None:
        return self._pages[key][1].get(topic)

    def write(self, key: str, topic: str, basis: object, value: Any) -> None:
        self._pages[key][1][topic] = basis, value
        self._is_saved = False

    def __contains__(self, key: str) -> bool:
        return key in self._pages

    def save(self) -> None:
        if not self._is_saved:
            self._cache.store((self._context, self._pages), *self._name)


def notebook_for(path: Path, context: object, cache: Cache, previous: object) -> Notebook | None:
    """None without a cache, and where there is an earlier analysis to start from."""
    return Notebook(cache, path, context) if cache.folder and previous is None else None
