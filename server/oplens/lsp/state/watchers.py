"""Asks the client to watch the files that the analysis has depended on."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from pathlib import Path

from lsprotocol import types

from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.uris import real_path

_METHOD = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
_CPP_GLOB = "**/*.{" + ",".join(suffix[1:] for suffix in CPP_SUFFIXES) + "}"
_Glob = tuple[str, str]
"""The URI of a base folder, or nothing, and a pattern."""


class Watchers:
    def __init__(self, connection: Connection, on_watching: Callable[[], None]) -> None:
        """`on_watching` is for catching what changed before the client began to watch."""
        self._connection = connection
        self._on_watching = on_watching
        self._ids = (f"oplens-files-{number}" for number in count())
        self._id: str | None = None
        self._watched: tuple[Sequence[Path], list[_Glob]] | None = None

    @property
    def is_watching(self) -> bool:
        return self._id is not None

    def update(self, paths: Iterable[Path], folders: Sequence[Path], suffixes: set[str]) -> None:
        """`suffixes` are those of the sources that are indexed."""
        support = self._connection.capability("workspace.did_change_watched_files")
        if not (support and support.dynamic_registration):
            return
        globs = _globs(paths, folders, relative=bool(support.relative_pattern_support))
        if not suffixes.isdisjoint(CPP_SUFFIXES):
            globs.append(("", _CPP_GLOB))
        if ".py" in suffixes:
            globs.append(("", "**/*.py"))
        if not globs or (folders, globs) == self._watched:
            return
        watchers = [
            types.FileSystemWatcher(types.RelativePattern(base, pattern) if base else pattern)
            for base, pattern in globs
        ]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        previous, self._id, self._watched = self._id, next(self._ids), (folders, globs)
        self._connection.client_register_capability(
            types.RegistrationParams([types.Registration(self._id, _METHOD, options)])
        ).add_done_callback(lambda _: self._on_watching())
        if previous:
            self._connection.client_unregister_capability(
                types.UnregistrationParams([types.Unregistration(previous, _METHOD)])
            )


def _globs(paths: Iterable[Path], folders: Sequence[Path], *, relative: bool) -> list[_Glob]:
    globs = set()
    for named in paths:
        for path in {named, real_path(named)}:
            if any(path.is_relative_to(folder) for folder in folders):
                globs.add(("", f"**/{_escape(path.name)}"))
            # Searches miss in every folder up to the root, and clients may watch a folder's whole
            # tree, so outside the workspace only what exists is watched.
            elif os.path.isfile(path):
                globs.add(
                    (path.parent.as_uri(), _escape(path.name))
                    if relative
                    else ("", _escape(path.as_posix()))
                )
    return sorted(globs)


def _escape(literal: str) -> str:
    return re.sub(r"[*?\[\]{}]", "?", literal)
