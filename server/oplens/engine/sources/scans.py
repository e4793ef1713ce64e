"""What readers found in saved files. A file is read again only when its stamp has changed."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from oplens.engine.sources.readers import Facts, Reader, checksum_of, scan_file
from oplens.engine.workspace.cache import Cache
from oplens.engine.workspace.files import Stamp, is_settled, size_in, stamp_of

if TYPE_CHECKING:
    from oplens.engine.sources.workers import Workers

BYTES_WORTH_WORKERS = 3 * 1024 * 1024

Roots = tuple[str, ...]


class KeptFacts:
    """What one reader found under some folders, starting from what the cache has."""

    def __init__(self, cache: Cache, reader: Reader, roots: Roots) -> None:
        self._cache = cache
        self._key = ("facts", repr(reader), *roots)
        self.entries: dict[str, tuple[Stamp, int | None, Facts]] = cache.load(*self._key) or {}
        """By path: the stamp from before the file was read, its checksum, and its facts."""
        self._unsettled: set[str] = set()

    def outdated(self, stamps: Mapping[str, Stamp]) -> list[str]:
        entries = self.entries
        return [p for p, stamp in stamps.items() if p not in entries or entries[p][0] != stamp]

    def add(self, path: str, stamp: Stamp, checksum: int | None, facts: Facts, began: int) -> None:
        """`began` is a time before the file was read. A failure to read it is not saved."""
        self.entries[path] = stamp, checksum, facts
        if is_settled(stamp, began) and checksum is not None:
            self._unsettled.discard(path)
        else:
            self._unsettled.add(path)

    def save(self, present: Mapping[str, object]) -> None:
        """Files that were not asked for this time stay, unless they are gone."""
        kept = {
            path: entry
            for path, entry in self.entries.items()
            if path not in self._unsettled and (path in present or os.path.exists(path))
        }
        self._cache.store(kept, *self._key)


class _Batch(NamedTuple):
    roots: Roots
    readers: list[Reader]
    tasks: dict[str, list[int]]
    """For each file, the numbers of the readers that have to read it."""
    stamps: dict[str, Stamp]
    workers: Workers | None


class Scans:
    """For one run of a command, which looks at each file's stamp once."""

    def __init__(self) -> None:
        self.cache = Cache()
        self._began = time.time_ns()
        self._stamps: dict[str, Stamp] = {}
        self._kept: dict[tuple[Reader, Roots], KeptFacts] = {}
        self._batches: list[_Batch] = []

    def start(self, wanted: Mapping[Reader, Sequence[str]], roots: Roots) -> None:
        """Has the new and changed files read in the background, if they are many."""
        readers = list(wanted)
        tasks: dict[str, list[int]] = {}
        for number, reader in enumerate(readers):
            if not self._batches_of(reader, roots):
                stamps = self._stamps_for(reader, wanted[reader])
                for path in self._of(reader, roots).outdated(stamps) if stamps else ():
                    tasks.setdefault(path, []).append(number)
        sizes = {path: size_in(self._stamps[path]) for path in tasks}
        workers = None
        if sum(sizes.values()) > BYTES_WORTH_WORKERS:
            from oplens.engine.sources.workers import Workers

            largest_first = sorted(tasks.items(), key=lambda task: -sizes[task[0]])
            workers = Workers(readers, largest_first)
        if tasks:
            self._batches.append(_Batch(roots, readers, tasks, self._stamps, workers))

    def facts(self, reader: Reader, paths: Sequence[str], roots: Roots) -> dict[str, Facts]:
        """By path, for those of the files that have any."""
        self._finish(reader, roots)
        self.start({reader: paths}, roots)
        self._finish(reader, roots)
        suited = [path for path in paths if path.endswith(reader.suffixes)]
        entries = self._of(reader, roots).entries if suited else {}
        return {path: facts for path in suited if (facts := entries[path][2])}

    def facts_in(self, reader: Reader, path: str, text: str) -> Facts:
        """Those of a text, which is not read again if a scan saw the same at this path."""
        for (each, _), kept in self._kept.items():
            entry = kept.entries.get(path) if each == reader else None
            is_current = entry and entry[0] == self._stamps.get(path)
            if entry and is_current and entry[1] == checksum_of(text.encode(errors="replace")):
                return entry[2]
        return reader.of_text(text)

    def disk_changed(self) -> None:
        """For a command that has written files."""
        self._stamps = {}

    def _of(self, reader: Reader, roots: Roots) -> KeptFacts:
        if (reader, roots) not in self._kept:
            self._kept[reader, roots] = KeptFacts(self.cache, reader, roots)
        return self._kept[reader, roots]

    def _stamps_for(self, reader: Reader, paths: Sequence[str]) -> dict[str, Stamp]:
        stamps, suited = self._stamps, [path for path in paths if path.endswith(reader.suffixes)]
        stamps.update({path: stamp_of(path) for path in suited if path not in stamps})
        return {path: stamps[path] for path in suited}

    def _batches_of(self, reader: Reader, roots: Roots) -> list[_Batch]:
        return [each for each in self._batches if each.roots == roots and reader in each.readers]

    def _finish(self, reader: Reader, roots: Roots) -> None:
        for batch in self._batches_of(reader, roots):
            self._batches.remove(batch)
            done = batch.workers.results() if batch.workers else {}
            changed = set()
            for path, numbers in batch.tasks.items():
                readers = [batch.readers[number] for number in numbers]
                checksum, found = done.get(path) or scan_file(path, readers)
                for each, facts in zip(readers, found, strict=True):
                    kept = self._of(each, roots)
                    kept.add(path, batch.stamps[path], checksum, facts, self._began)
                    changed.add(kept)
            for kept in changed:
                kept.save(batch.stamps)
