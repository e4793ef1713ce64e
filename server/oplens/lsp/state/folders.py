"""Workspace folders, each with its own editor settings and its own analyses."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types

from oplens.engine.dialect.host import Host
from oplens.engine.dialect.registry import Registry
from oplens.engine.errors import GitError, NotInGitError
from oplens.engine.sources.sources import Sources
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.git import AUTOMATIC
from oplens.lsp.build.settings import BuildSettings, read_build_settings
from oplens.lsp.state.editor_settings import SECTION, Options, options_in, read_settings
from oplens.lsp.wire.messages import Problems
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.uris import file_path, real_path

_PATIENCE_SECONDS = 2.0


@dataclass(eq=False)
class Folder:
    uri: str | None
    """None for the one that takes the files outside every folder."""
    path: Path | None
    workspace: Host
    pulled: Options = field(default_factory=dict)
    build: BuildSettings = field(default_factory=BuildSettings)
    ready: bool = False
    """Whether its settings have come. Checking before that could flash false errors."""


class Folders:
    def __init__(
        self,
        connection: Connection,
        dialects: Registry,
        files: Files,
        sources: Sources,
        problems: Problems,
        on_change: Callable[[], None],
    ) -> None:
        self._connection = connection
        self._dialects = dialects
        self._files = files
        self._sources = sources
        self._problems = problems
        self._on_change = on_change
        self._initial: Options = {}
        self._pushed: Options = {}
        self._latest_pull: Future[Any] | None = None
        self._outside = self._new(None, None)
        self._folders: dict[Path, Folder] = {}

    @property
    def paths(self) -> list[Path]:
        return list(self._folders)

    @property
    def home(self) -> Path:
        """Where documents and settings belong that have no folder of their own."""
        return next(iter(self._folders), None) or Path(os.path.abspath(os.sep))

    def holding(self, path: Path, resolved: Path | None = None) -> Folder:
        """The innermost folder around the path or, failing that, around where it leads."""
        resolved = resolved or real_path(path)
        inward = sorted(self._folders, key=lambda root: -len(root.parts))
        root = next((root for root in inward if path.is_relative_to(root)), None) or next(
            (root for root in inward if resolved.is_relative_to(real_path(root))), None
        )
        return self._folders[root] if root else self._outside

    def start(self, params: types.InitializeParams) -> None:
        self._initial = options_in(params.initialization_options)
        uris = [folder.uri for folder in params.workspace_folders or ()]
        if not uris and params.root_uri:
            uris = [params.root_uri]
        elif not uris and params.root_path:
            uris = [Path(os.path.abspath(params.root_path)).as_uri()]
        for uri in uris:
            self._add(uri)

    def change(self, event: types.WorkspaceFoldersChangeEvent) -> None:
        for removed in event.removed:
            if path := file_path(removed.uri):
                self._problems.update(self._folders.pop(path, None), ())
        for added in event.added:
            self._add(added.uri)
        self.load_settings()

    def push(self, settings: object) -> None:
        if settings is not None:
            self._pushed = options_in(settings)
        self.load_settings()

    def load_settings(self) -> None:
        folders = [self._outside, *self._folders.values()]
        if not self._connection.capability("workspace.configuration"):
            self._apply(folders)
            return
        items = [types.ConfigurationItem(scope_uri=each.uri, section=SECTION) for each in folders]
        pull = self._connection.workspace_configuration(types.ConfigurationParams(items))
        self._latest_pull = pull
        pull.add_done_callback(partial(self._answered, folders))
        asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._go_on, folders, pull)

    def _answered(self, folders: list[Folder], pull: Future[Any]) -> None:
        if pull is self._latest_pull and not pull.cancelled():
            answers = None if pull.exception() else pull.result()
            for folder, answer in zip(folders, answers or (), strict=False):
                folder.pulled = options_in(answer)
            self._apply(folders)

    def _go_on(self, folders: list[Folder], pull: Future[Any]) -> None:
        """For a client that does not answer. A late answer still counts."""
        if pull is self._latest_pull and not pull.done():
            self._apply(folders)

    def _apply(self, folders: list[Folder]) -> None:
        for folder in folders:
            options = self._initial | self._pushed | folder.pulled
            root = folder.path or self.home
            settings, problems = read_settings(options, root, self._dialects)
            layers = self._initial, self._pushed, folder.pulled
            folder.build, build_problems = read_build_settings(layers, root)
            base = (settings.base or AUTOMATIC) if folder.build.trusted else None
            folder.workspace.overrides = settings.changed(base=base)
            folder.ready = True
            self._problems.update(folder, problems + build_problems)
        self._on_change()

    def _add(self, uri: str) -> None:
        if (path := file_path(uri)) and path not in self._folders:
            self._folders[path] = self._new(uri, path)

    def _new(self, uri: str | None, path: Path | None) -> Folder:
        workspace = Host(self._dialects)
        workspace.top = path
        workspace.files = self._files
        workspace.sources = self._sources
        workspace.on_base_problem = partial(self._base_failed, workspace)
        return Folder(uri, path, workspace)

    def _base_failed(self, workspace: Host, error: GitError) -> None:
        if not (isinstance(error, NotInGitError) and workspace.overrides.base == AUTOMATIC):
            problem = f"breaking changes are not checked: {error}"
            self._problems.update(problem, [problem])
