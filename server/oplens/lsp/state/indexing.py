"""Keeps the indexes of the sources current in the background."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter, time_ns
from typing import TypeVar

from oplens.engine.sources.listing import list_sources
from oplens.engine.sources.readers import Facts, Reader, Scanned, SourceIndex, scan_file
from oplens.engine.sources.scans import KeptFacts
from oplens.engine.sources.sources import Sources, Tree
from oplens.engine.sources.workers import job, printed_scans, worker_command
from oplens.engine.workspace.cache import users_cache
from oplens.engine.workspace.files import Files, Stamp, size_in, stamp_of
from oplens.lsp.wire.progress import Progress
from oplens.lsp.wire.protocol import Connection
from oplens_codegen.processes import Process
from oplens_grammar.text import Buffer

_log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.15
_POLL_SECONDS = 3.0
# Watchers miss a folder that is moved, and sources outside the workspace.
_POLL_SECONDS_IF_WATCHED = 30.0
_STEP_SECONDS = 0.002
_REPORTED_SHARE = 0.1
_BYTES_WORTH_A_PROCESS = 256 * 1024

_Index = TypeVar("_Index", bound=SourceIndex)


@dataclass
class _Tree:
    files: Tree
    look_at_disk: bool = True
    kept: KeptFacts | None = None
    saved: dict[str, Facts] = field(default_factory=dict)
    unsaved: dict[str, tuple[Buffer, Facts]] = field(default_factory=dict)
    indexed: dict[str, Facts] = field(default_factory=dict)


class BackgroundSources(Sources):
    """The last index keeps answering until the next is whole."""

    def __init__(
        self,
        connection: Connection,
        files: Files,
        is_watched: Callable[[], bool],
        on_change: Callable[[], None],
        on_idle: Callable[[], None],
    ) -> None:
        super().__init__()
        self._connection = connection
        self._files = files
        self._is_watched = is_watched
        self._on_change = on_change
        self._on_idle = on_idle
        self._edits = self._indexed_edits = 0
        self._trees: list[_Tree] = []
        self._due = asyncio.Event()
        self._idle = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def suffixes(self) -> set[str]:
        """Of the files that the indexes cover."""
        return {each for tree in self._trees for each in tree.files.kind.reader.suffixes}

    @property
    def is_behind(self) -> bool:
        """Whether an open source has a text that the indexes have yet to take in."""
        return bool(self._trees) and self._edits != self._indexed_edits

    def read_about(self, word: str, kind: type[_Index], roots: Iterable[Path]) -> _Index | None:
        """One whole index serves every word."""
        return self.read(kind, roots)

    def prepare_index(self, roots: Iterable[Path]) -> None:
        """It is read in the background in any case."""

    def disk_changed(self) -> None:
        for tree in self._trees:
            tree.look_at_disk = True
        self._due.set()

    def buffers_changed(self) -> None:
        self._edits += 1
        self._due.set()

    async def catch_up(self) -> None:
        """Waits until each index that was asked for has what the disk and the buffers hold now."""
        self.disk_changed()
        while self._task and self._due.is_set():
            self._idle.clear()
            await self._idle.wait()

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _first_index(self, tree: Tree) -> None:
        self._trees.append(_Tree(tree))
        self.unread.add(tree)
        self._due.set()
        self._task = self._task or asyncio.ensure_future(self._keep_current())

    async def _keep_current(self) -> None:
        while True:
            self._due.clear()
            edits = self._edits
            for tree in list(self._trees):
                try:
                    await self._update(tree)
                except Exception:
                    _log.exception("Indexing %s failed", ", ".join(tree.files.roots))
            seconds = _POLL_SECONDS_IF_WATCHED if self._is_watched() else _POLL_SECONDS
            poll = asyncio.get_running_loop().call_later(seconds, self._poll)
            self._indexed_edits = edits
            self._idle.set()
            self._on_idle()
            await self._due.wait()
            poll.cancel()
            await asyncio.sleep(_PAUSE_SECONDS)

    def _poll(self) -> None:
        """With nothing open it stops, until the next document opens."""
        if self._files.open:
            for tree in self._trees:
                tree.look_at_disk |= tree.files.kind.is_polled
            self._due.set()

    async def _update(self, tree: _Tree) -> None:
        progress = Progress(self._connection, "index")
        try:
            if tree.look_at_disk:
                tree.look_at_disk = False
                await self._read_disk(tree, progress)
            await self._read_buffers(tree)
            scans = tree.saved | {path: scan for path, (_, scan) in tree.unsaved.items()}
            scans = {path: facts for path, facts in scans.items() if facts}
            if scans != tree.indexed or tree.files in self.unread:
                earlier = self._indexes.get(tree.files)
                index = await _built(tree.files.kind(scans), earlier) if scans else None
                self._indexes[tree.files] = index
                tree.indexed = scans
                self.unread.discard(tree.files)
                self._on_change()
        finally:
            progress.end()

    async def _read_disk(self, tree: _Tree, progress: Progress) -> None:
        reader, began = tree.files.kind.reader, time_ns()
        stamps = await asyncio.to_thread(_stamps, tree.files)
        is_first = tree.kept is None
        kept = tree.kept = tree.kept or await asyncio.to_thread(_kept_facts, tree.files)
        changed = kept.outdated(stamps)
        large = sum(size_in(stamps[path]) for path in changed) > _BYTES_WORTH_A_PROCESS
        if large or (stamps and is_first):
            progress.begin("Indexing Python" if ".py" in reader.suffixes else "Indexing C++")
        scans = await _scan_in_worker(reader, changed, progress) if large else {}
        if left := [path for path in changed if path not in scans]:
            scans |= await asyncio.to_thread(lambda: {p: scan_file(p, [reader]) for p in left})
        for path, (checksum, [facts]) in scans.items():
            kept.add(path, stamps[path], checksum, facts, began)
        tree.saved = {path: kept.entries[path][2] for path in stamps}
        # Writing it all out is not worth it for each saved file.
        if large:
            await asyncio.to_thread(kept.save, stamps)

    async def _read_buffers(self, tree: _Tree) -> None:
        now: dict[str, tuple[Buffer, Facts]] = {}
        reader = tree.files.kind.reader
        for path, buffer in list(self._files.open.items()):
            for name in tree.files.names_for(path):
                known = now.get(name) or tree.unsaved.get(name)
                if not known or known[0] is not buffer:
                    known = buffer, await asyncio.to_thread(reader.of_text, buffer.text)
                now[name] = known
        tree.unsaved = now


def _stamps(tree: Tree) -> dict[str, Stamp]:
    paths = list_sources(tree.roots, tree.kind.reader.suffixes)
    return {path: stamp for path in paths if (stamp := stamp_of(path))}


def _kept_facts(tree: Tree) -> KeptFacts:
    return KeptFacts(users_cache(Path(tree.roots[0])), tree.kind.reader, tree.roots)


async def _scan_in_worker(
    reader: Reader, paths: Sequence[str], progress: Progress
) -> dict[str, Scanned]:
    """There is just one, which leaves a core for requests even on a small machine."""
    scans: dict[str, Scanned] = {}
    reported = 0.0
    try:
        worker = Process(worker_command(), takes_input=True)
        try:
            worker.give_input(job([reader], [(path, [0]) for path in paths]))
            while (line := await worker.read_line()) is not None:
                scans.update(printed_scans(line))
                if (done := len(scans) / len(paths)) >= reported + _REPORTED_SHARE:
                    progress.report(f"{len(scans)}/{len(paths)} files", done)
                    reported = done
        finally:
            await worker.stop()
    except (OSError, ValueError) as error:
        _log.warning("A process that indexes sources failed, so the server takes over: %s", error)
    return scans


async def _built(index: SourceIndex, earlier: SourceIndex | None) -> SourceIndex:
    index.notes = earlier.notes if earlier else None
    pause_at = perf_counter() + _STEP_SECONDS
    for _ in index.build():
        if perf_counter() > pause_at:
            await asyncio.sleep(0)
            pause_at = perf_counter() + _STEP_SECONDS
    return index
