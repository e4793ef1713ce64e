"""Keeps the C++ indexes current in the background."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import perf_counter

from lsprotocol import types

from oplens.engine.cpp.files import scan_file, scan_text
from oplens.engine.cpp.index import CppIndex
from oplens.engine.cpp.listing import is_listed, list_sources
from oplens.engine.cpp.sources import Roots, Sources
from oplens.engine.cpp.workers import job, read_scans, worker_command
from oplens.engine.files import CPP_SUFFIXES, Files, stamp_of
from oplens.lsp.progress import Progress
from oplens.lsp.protocol import Connection
from oplens_codegen.processes import Process
from oplens_grammar.cpp.scanner import Scan
from oplens_grammar.text import Buffer

_log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.15
_POLL_SECONDS = 3.0
# Watchers miss a folder that is moved, and sources outside the workspace.
_POLL_SECONDS_IF_WATCHED = 30.0
_STEP_SECONDS = 0.002
_BYTES_WORTH_A_PROCESS = 256 * 1024

_Stamps = dict[str, tuple[int, ...]]


@dataclass
class _Tree:
    roots: Roots
    look_at_disk: bool = True
    stamps: _Stamps = field(default_factory=dict)
    saved: dict[str, Scan] = field(default_factory=dict)
    unsaved: dict[str, tuple[Buffer, Scan]] = field(default_factory=dict)
    indexed: dict[str, Scan] = field(default_factory=dict)


class BackgroundSources(Sources):
    """The last index keeps answering until the next is whole."""

    def __init__(
        self,
        connection: Connection,
        files: Files,
        is_watched: Callable[[], bool],
        on_change: Callable[[], None],
    ) -> None:
        super().__init__()
        self._connection = connection
        self._files = files
        self._is_watched = is_watched
        self._on_change = on_change
        self._trees: list[_Tree] = []
        self._due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def in_use(self) -> bool:
        return bool(self._trees)

    def disk_changed(self) -> None:
        for tree in self._trees:
            tree.look_at_disk = True
        self._due.set()

    def buffers_changed(self) -> None:
        self._due.set()

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _first_index(self, roots: Roots) -> None:
        self._trees.append(_Tree(roots))
        self._due.set()
        self._task = self._task or asyncio.ensure_future(self._keep_current())

    async def _keep_current(self) -> None:
        while True:
            self._due.clear()
            for tree in list(self._trees):
                try:
                    await self._update(tree)
                except Exception:
                    _log.exception("Indexing the C++ under %s failed", ", ".join(tree.roots))
            seconds = _POLL_SECONDS_IF_WATCHED if self._is_watched() else _POLL_SECONDS
            poll = asyncio.get_running_loop().call_later(seconds, self._poll)
            await self._due.wait()
            poll.cancel()
            await asyncio.sleep(_PAUSE_SECONDS)

    def _poll(self) -> None:
        """With nothing open it stops, until the next document opens."""
        if self._files.open:
            self.disk_changed()

    async def _update(self, tree: _Tree) -> None:
        progress = _Progress(self._connection, "index")
        try:
            if tree.look_at_disk:
                tree.look_at_disk = False
                await self._read_disk(tree, progress)
            await self._read_buffers(tree)
            scans = tree.saved | {path: scan for path, (_, scan) in tree.unsaved.items()}
            if scans != tree.indexed:
                self._indexes[tree.roots] = await _build(scans) if scans else None
                tree.indexed = scans
                self._on_change()
        finally:
            progress.send(types.WorkDoneProgressEnd())

    async def _read_disk(self, tree: _Tree, progress: _Progress) -> None:
        stamps = await asyncio.to_thread(_stamps, tree.roots)
        changed = [path for path, stamp in stamps.items() if tree.stamps.get(path) != stamp]
        large = sum(stamps[path][1] for path in changed) > _BYTES_WORTH_A_PROCESS
        if large or (changed and not tree.stamps):
            progress.start(len(changed))
        scans: dict[str, Scan] = {}
        if large:
            scans = await _scan_in_worker(changed, progress)
        if left := [path for path in changed if path not in scans]:
            scans |= await asyncio.to_thread(lambda: {path: scan_file(path) for path in left})
        tree.saved = {path: scans.get(path) or tree.saved[path] for path in stamps}
        tree.stamps = stamps

    async def _read_buffers(self, tree: _Tree) -> None:
        now: dict[str, tuple[Buffer, Scan]] = {}
        opened = [each for each in self._files.open.items() if each[0].suffix in CPP_SUFFIXES]
        for path, buffer in opened:
            for root in tree.roots:
                for spelling in (root, os.path.realpath(root)):
                    if is_listed(path, spelling):
                        name = root + str(path).removeprefix(spelling)
                        known = now.get(name) or tree.unsaved.get(name)
                        if not known or known[0] is not buffer:
                            known = buffer, await asyncio.to_thread(scan_text, buffer.text)
                        now[name] = known
        tree.unsaved = now


def _stamps(roots: Roots) -> _Stamps:
    return {path: stamp for path in list_sources(roots) if (stamp := stamp_of(path))}


async def _scan_in_worker(paths: Sequence[str], progress: _Progress) -> dict[str, Scan]:
    """There is just one, which leaves a core for requests even on a small machine."""
    scans: dict[str, Scan] = {}
    try:
        worker = Process(worker_command(), takes_input=True)
        try:
            worker.give_input(job(paths))
            while (line := await worker.read_line()) is not None:
                scans.update(read_scans(line))
                progress.report(len(scans))
        finally:
            await worker.stop()
    except (OSError, ValueError) as error:
        _log.warning("A process that indexes C++ failed, so the server takes over: %s", error)
    return scans


async def _build(scans: dict[str, Scan]) -> CppIndex:
    index = CppIndex(scans)
    pause_at = perf_counter() + _STEP_SECONDS
    for _ in index.build():
        if perf_counter() > pause_at:
            await asyncio.sleep(0)
            pause_at = perf_counter() + _STEP_SECONDS
    return index


class _Progress(Progress):
    _total = _percentage = 0

    def start(self, total: int) -> None:
        self._total = total
        self.begin("Indexing C++")

    def report(self, done: int) -> None:
        percentage = 100 * done // self._total
        if percentage >= self._percentage + 10:
            self._percentage = percentage
            message = f"{done}/{self._total} files"
            self.send(types.WorkDoneProgressReport(message=message, percentage=percentage))
