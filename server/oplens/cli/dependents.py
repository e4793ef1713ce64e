"""The files in which a change to others can cause a fault, for `check --changed`."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from oplens.cli.sources import Source, find_sources, ours_among
from oplens.engine.errors import UserError
from oplens.engine.files import Files
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Buffer


def dependents_of(changed: list[Source], workspace: Workspace) -> Iterator[Source]:
    """Those below the current folder whose check reads one of `changed`."""
    wanted = {os.path.realpath(source.path) for source in changed}
    workspace.files = files = _RecordingFiles(workspace.files)
    for source in _candidates(workspace):
        if os.path.realpath(source.path) in wanted:
            continue
        files.asked.clear()
        # A file that cannot be checked matters only if it got as far as a changed one.
        with suppress(UserError):
            workspace.check(source.path)
        if not wanted.isdisjoint(map(os.path.realpath, files.asked)):
            yield source


def _candidates(workspace: Workspace) -> list[Source]:
    """Git's list is quicker than a walk, and leaves out scratch files and submodules."""
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z"]
    try:
        listed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return find_sources(["."], None, workspace, lambda problem: None)
    names = os.fsdecode(listed.stdout).split("\0")
    return ours_among(filter(None, names), workspace, lambda problem: None)


class _RecordingFiles(Files):
    """Shares what `files` has read, so that no analysis is made twice."""

    def __init__(self, files: Files) -> None:
        vars(self).update(vars(files))
        self.asked: set[Path] = set()

    def buffer(self, path: Path) -> Buffer:
        self.asked.add(path)
        return super().buffer(path)

    def saved(self, path: Path) -> Buffer:
        self.asked.add(path)
        return super().saved(path)
