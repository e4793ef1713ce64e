"""The only way in which the analysis sees the disk, with editors' unsaved buffers on top."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar, cast

from oplens.engine.errors import UserError
from oplens_grammar.text import Buffer

MAX_FILE_BYTES = 32 * 1024 * 1024
CPP_SUFFIXES = (
    *(".cpp", ".cc", ".cxx", ".c", ".cu", ".hip", ".mm", ".sycl", ".kps"),
    *(".h", ".hpp", ".hh", ".hxx", ".cuh", ".inl", ".inc", ".ipp"),
)

_T = TypeVar("_T")
_Stamp = tuple[int, ...] | None


class Files:
    """Gives one stable answer for each path until `refresh` finds that the disk has changed."""

    def __init__(self) -> None:
        self.open: dict[Path, Buffer] = {}
        self._stamps: dict[Path, _Stamp] = {}
        self._read: dict[Path, Buffer] = {}
        self._derived: dict[Hashable, Any] = {}

    def exists(self, path: Path) -> bool:
        if path not in self._stamps:
            self._stamps[path] = stamp_of(path)
        return self._stamps[path] is not None or path in self.open

    def spellings(self, path: Path) -> tuple[Path, ...]:
        """The path and, for a link to a file, its target. Neighbours may lie beside either."""

        def follow() -> tuple[Path, ...]:
            is_link = os.path.islink(path) and self.exists(path)
            return (path, Path(os.path.realpath(path))) if is_link else (path,)

        return self.derived(("spellings", path), follow)

    def buffer(self, path: Path) -> Buffer:
        """The editor's text if the file is open, else the disk's. Raises UserError."""
        return self.open.get(path) or self.saved(path)

    def saved(self, path: Path) -> Buffer:
        """The text on disk, with its line ends and any byte-order mark. Raises UserError."""
        if path not in self._read:
            # An earlier stamp stays, so that `refresh` still sees a change made since then.
            self.exists(path)
            self._read[path] = Buffer(_read(path))
        return self._read[path]

    def derived(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Remembers something that was worked out from `exists` and `saved` alone."""
        if key not in self._derived:
            self._derived[key] = compute()
        return cast(_T, self._derived[key])

    def seen(self) -> list[Path]:
        """Every path that an answer depended on, including those that were missing."""
        return list(self._stamps)

    def refresh(self) -> bool:
        """Forgets what has changed on disk, and says whether anything has."""
        changed = [path for path, stamp in self._stamps.items() if stamp_of(path) != stamp]
        for path in changed:
            del self._stamps[path]
            self._read.pop(path, None)
        if changed:
            self._derived.clear()
        return bool(changed)


def decode(data: bytes, name: object) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{name}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}: line {line} is not UTF-8; save the file as UTF-8") from None


def decode_cpp(data: bytes) -> str:
    """Compilers take any bytes in a comment, so we do too."""
    return data.decode("utf-8", "replace")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
    lenient = path.suffix in CPP_SUFFIXES and len(data) <= MAX_FILE_BYTES
    return decode_cpp(data) if lenient else decode(data, path)


def stamp_of(path: Path | str) -> _Stamp:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return () if stat.S_ISDIR(found.st_mode) else (found.st_mtime_ns, found.st_size, found.st_ino)
