"""What a dialect asks to have fetched."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from oplens.engine.workspace.files import cache_folder

FETCH_ADVICE = "run `oplens fetch`"
"""An editor offers to do so beside each finding whose message says this."""

Progress = Callable[[str, float | None], None]
"""Takes a message, and the fraction that is done if that is known."""


class Download(NamedTuple):
    """The files to take from one release of a project on the package index."""

    title: str
    reason: str
    """Why this release, as a phrase."""
    requirement: str
    targets: tuple[tuple[str, str], ...]
    """Python versions and platforms whose wheels are tried before this machine's."""
    members: tuple[str, ...]
    """The files and folders to keep."""
    essentials: tuple[str, ...]
    """The files without which it is of no use."""
    folder: Path

    @property
    def is_stored(self) -> bool:
        return all((self.folder / name).is_file() for name in self.essentials)


def last_fetch_file() -> Path:
    """Each fetch rewrites it, so that a running server has one file to look at."""
    return cache_folder() / "last-fetch"
