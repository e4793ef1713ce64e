"""Lists the files under a folder that have some suffixes, minding .gitignore and `exclude`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.engine.dialect.host import Host
from oplens.engine.dialect.settings_reader import FILE_NAMES
from oplens.engine.errors import UserError
from oplens.engine.sources.listing import is_skipped_below
from oplens.engine.sources.readers import bytes_of, checksum_of
from oplens.engine.workspace.exclusions import Exclusions
from oplens.engine.workspace.files import is_settled, stamp_from
from oplens_grammar.text import BOM

_SIGNS = frozenset({".git", ".gitignore", *FILE_NAMES})


class _Rules(NamedTuple):
    """What decides which entries of a folder are left out."""

    ignores: tuple[Exclusions, ...]
    exclude: Exclusions | None
    checksum: int


class Suffixes(NamedTuple):
    usual: tuple[str, ...]
    vendored: tuple[str, ...]
    """For such folders as third_party."""


class _Listing(NamedTuple):
    stamp: tuple[int, ...]
    signs: list[str]
    """Those of its entries that may change the rules."""
    rules: int
    files: list[str]
    folders: list[str]


class Listings:
    """Links to folders are not followed, so none can loop.

    A folder is listed again only if its stamp or the rules for it have changed since the last run.
    """

    def __init__(self, root: Path, suffixes: Suffixes, workspace: Host) -> None:
        self._root, self._suffixes, self._workspace = root, suffixes, workspace

    def files(self, on_problem: Callable[[Path, UserError | OSError], None]) -> Iterator[str]:
        """A folder's own files come before those of its folders."""
        cache, key = self._workspace.cache, ("folders", str(self._root), repr(self._suffixes))
        began, stored, kept = time.time_ns(), cache.load(*key) or {}, {}
        pending: list[tuple[str, _Rules | None]] = [(str(self._root), None)]
        while pending:
            folder, outer = pending.pop()
            known = stored.get(folder)
            try:
                listing, rules = self._listing(folder, outer, known and _Listing(*known))
            except (UserError, OSError) as error:
                on_problem(Path(folder), error)
                continue
            if is_settled(listing.stamp, began):
                kept[folder] = tuple(listing)
            prefix = folder.rstrip(os.sep) + os.sep
            yield from [prefix + name for name in listing.files]
            pending += [(prefix + name, rules) for name in reversed(listing.folders)]
        if kept != stored:
            cache.store(kept, *key)

    def _listing(
        self, folder: str, outer: _Rules | None, known: _Listing | None
    ) -> tuple[_Listing, _Rules]:
        stamp = stamp_from(os.stat(folder))
        if known and known.stamp == stamp:
            rules = self._rules(folder, outer, known.signs)
            if rules.checksum == known.rules:
                return known, rules
        with os.scandir(folder) as entries:
            is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        signs = sorted(_SIGNS.intersection(is_folder))
        rules = self._rules(folder, outer, signs)
        names = sorted(is_folder)
        is_vendored = is_skipped_below(folder, str(self._root))
        suffixes = self._suffixes.vendored if is_vendored else self._suffixes.usual
        files = [n for n in names if not is_folder[n] and n.lower().endswith(suffixes)]
        folders = [n for n in names if is_folder[n] and not n.startswith(".")]
        files = _admitted(files, rules, folder, is_folder=False)
        folders = _admitted(folders, rules, folder, is_folder=True)
        return _Listing(stamp, signs, rules.checksum, files, folders), rules

    def _rules(self, folder: str, outer: _Rules | None, signs: list[str]) -> _Rules:
        if outer and not signs:
            return outer
        path = Path(folder)
        ignores = _with_gitignore(path, outer.ignores if outer else self._inherited())
        exclude = outer.exclude if outer else None
        if not outer or any(name in signs for name in FILE_NAMES):
            exclude = self._workspace.settings(path / FILE_NAMES[0]).exclude
            exclude = exclude if exclude and self._applies(exclude) else None
        checksums = [each.checksum for each in (*ignores, exclude) if each]
        return _Rules(ignores, exclude, checksum_of(repr((checksums, not exclude)).encode()))

    def _inherited(self) -> tuple[Exclusions, ...]:
        ignores: tuple[Exclusions, ...] = ()
        for folder in reversed(self._root.parents):
            ignores = _with_gitignore(folder, ignores)
        return tuple(filter(self._applies, ignores))

    def _applies(self, exclusions: Exclusions) -> bool:
        """A folder that is named outright is wanted, even by someone who usually excludes it."""
        return not exclusions.verdict(self._root, is_folder=True)


def _admitted(names: list[str], rules: _Rules, folder: str, *, is_folder: bool) -> list[str]:
    if not names:
        return names
    verdicts: dict[str, bool | None] = {}
    for each in reversed(rules.ignores):
        for name in each.suspects(folder, names):
            if verdicts.get(name) is None:
                verdicts[name] = each.verdict(Path(folder, name), is_folder)
    names = [name for name in names if not verdicts.get(name)]
    if rules.exclude:
        return [name for name in names if not rules.exclude.verdict(Path(folder, name), is_folder)]
    return names


def _with_gitignore(folder: Path, outer: tuple[Exclusions, ...]) -> tuple[Exclusions, ...]:
    if os.path.exists(os.path.join(folder, ".git")):
        outer = ()
    data = bytes_of(os.path.join(folder, ".gitignore"))
    return (*outer, Exclusions(folder, tuple(lines_of(os.fsdecode(data))))) if data else outer


def lines_of(text: str) -> list[str]:
    return text.removeprefix(BOM).replace("\r\n", "\n").split("\n")
