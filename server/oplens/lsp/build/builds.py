"""Decides which files are built, and when."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.lsp.build.findings import BuildFindings
from oplens.lsp.build.job import Job
from oplens.lsp.state.documents import Documents
from oplens.lsp.state.folders import Folders
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.uris import file_path, real_path

_log = logging.getLogger(__name__)

# Editors send their settings a moment after starting the server, or after a change.
_SETTINGS_DELAY_SECONDS = 10.0


class Builds:
    def __init__(
        self,
        connection: Connection,
        documents: Documents,
        folders: Folders,
        findings: BuildFindings,
    ) -> None:
        self._connection = connection
        self._documents = documents
        self._folders = folders
        self._findings = findings
        self._jobs: dict[Path, Job] = {}
        self._ending: set[asyncio.Task[None]] = set()
        self._saves: dict[Path, float] = {}
        """When each save that is not yet built was made."""
        self._stale = False

    def __iter__(self) -> Iterator[Job]:
        return iter(list(self._jobs.values()))

    def invalidate(self) -> None:
        """Settings, files on disk or the set of open documents have changed."""
        self._stale = True

    def saved(self, uri: str) -> None:
        if path := file_path(uri):
            self._saves[path] = time.monotonic()
            self._stale = True
            self._build_saves()

    def catch_up(self) -> None:
        """Called when checking is done, so that diagnostics come first."""
        if not self._stale:
            return
        self._stale = False
        try:
            self._build_saves()
            shown = {
                self.job(each.path): each.uri for each in self._documents if file_path(each.uri)
            }
            for job in self:
                if job.folder is self._folders.holding(job.path):
                    job.follow_editor(shown.get(job))
                else:
                    self._retire(job)
        except Exception:
            _log.exception("Builds could not follow the editor")

    def job(self, path: Path) -> Job | None:
        """None if nothing is generated from the file. Making a job runs nothing."""
        folder, known = self._folders.holding(path), self._jobs.get(real_path(path))
        if known and known.folder is self._folders.holding(known.path):
            return known
        if known:
            self._retire(known)
        workspace = folder.workspace
        # The publisher shows the same problem, once.
        with suppress(UserError):
            dialect = workspace.dialect(path) if folder.ready else None
            if dialect and (builder := dialect.builder(path, workspace)):
                job = Job(self._connection, self._findings, path, folder, dialect, builder)
                self._jobs[real_path(path)] = job
                return job
        return None

    def fed_by(self, path: Path) -> list[Job]:
        """The jobs that read the file, whether or not their own files are open."""
        if own := self.job(path):
            return [own]
        dialects = self._folders.holding(path).workspace.dialects
        for place in dialects.usual_files({*path.parents, *self._folders.paths}):
            self.job(place)
        return [job for job in self if job.reads(path)]

    def stop(self) -> None:
        for job in self:
            self._retire(job)

    async def close(self) -> None:
        """Returns when every child has ended."""
        self.stop()
        await asyncio.gather(*self._ending)

    def _build_saves(self) -> None:
        """A save waits for settings that may be on their way, and may switch builds on."""
        for path, when in list(self._saves.items()):
            folder = self._folders.holding(path)
            if not folder.ready:
                continue
            if time.monotonic() - when > _SETTINGS_DELAY_SECONDS:
                del self._saves[path]
            elif folder.build.on_save:
                del self._saves[path]
                # A backend's stubs depend on a native_functions.yaml, which has a job of its own.
                fed = self.fed_by(path)
                for job in [*fed, *(j for j in self if j not in fed and j.reads(path))]:
                    job.build_on_save()

    def _retire(self, job: Job) -> None:
        self._jobs = {path: other for path, other in self._jobs.items() if other is not job}
        task = job.retire()
        self._ending.add(task)
        task.add_done_callback(self._ending.discard)
