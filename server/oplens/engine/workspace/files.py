"""The only way in which the analysis sees the disk, with editors' unsaved buffers on top."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from oplens.engine.errors import UserError
from oplens_grammar.text import BOM, Buffer

MAX_FILE_BYTES = 32 * 1024 * 1024
CPP_SUFFIXES = (
    *(".cpp", ".cc", ".cxx", ".c", ".cu", ".hip", ".mm", ".sycl", ".kps"),
    *(".h", ".hpp", ".hh", ".hxx", ".cuh", ".inl", ".inc", ".ipp"),
    *(".CPP", ".C", ".CU", ".H", ".HPP"),
)

_T = TypeVar("_T")
Stamp = tuple[int, ...] | None
"""What changes when a file does. Empty for a folder, and None for nothing."""
Question = tuple[str, str, str]
"""About which paths there are: one of `_ANSWERS`, a path, and a pattern if it takes one."""
_SECOND = 10**9
# A file may lie in a home or download folder, which is no project.
_MOST_ENTRIES = 2000


class Files:
    """Gives one stable answer for each path until `refresh` finds that the disk has changed."""

    def __init__(self) -> None:
        self.open: dict[Path, Buffer] = {}
        self._stamps: dict[Path, Stamp] = {}
        self._read: dict[Path, Buffer] = {}
        self._derived: dict[Hashable, tuple[object, Any, set[Path]]] = {}
        self._asked: set[Path] | None = None
        self._answers: dict[Question, object] = {}
        self.lookups = 0
        """Grows with each question, so it shows whether some work depended on the disk."""

    def exists(self, path: Path) -> bool:
        self.lookups += 1
        return self.stamp(path) is not None or path in self.open

    def stamp(self, path: Path) -> Stamp:
        """From when the path was first asked about."""
        if path not in self._stamps:
            self._stamps[path] = stamp_of(path)
        return self._stamps[path]

    def is_folder(self, path: Path) -> bool:
        return bool(self._ask("is_folder", path))

    def is_small(self, folder: Path) -> bool:
        """Whether it holds so little that reading it all is cheap."""
        return bool(self._ask("is_small", folder))

    def listing(self, folder: Path, pattern: str) -> list[Path]:
        """The saved files in the folder whose names match."""
        return [Path(each) for each in self._ask("listing", folder, pattern)]

    def answers(self) -> dict[Question, object]:
        """All that has been asked about which paths there are, as plain data."""
        exist = {("exists", str(path), ""): each is not None for path, each in self._stamps.items()}
        return {**exist, **self._answers}

    def would_give(self, answers: Mapping[Question, object]) -> bool:
        return all(_ANSWERS[kind](*given) == each for (kind, *given), each in answers.items())

    def spellings(self, path: Path) -> tuple[Path, ...]:
        """The path and, for a link to a file, its target. Neighbours may lie beside either."""

        def follow() -> tuple[Path, ...]:
            is_link = os.path.islink(path) and self.exists(path)
            return (path, Path(os.path.realpath(path))) if is_link else (path,)

        return self.derived(("spellings", path), follow)

    def buffer(self, path: Path) -> Buffer:
        """The editor's text if the file is open, else the disk's. Raises UserError."""
        self._note(path)
        return self.open.get(path) or self.saved(path)

    def saved(self, path: Path) -> Buffer:
        """The text on disk, with its line ends and any byte-order mark. Raises UserError."""
        self._note(path)
        if path not in self._read:
            # An earlier stamp stays, so that `refresh` still sees a change made since then.
            self.exists(path)
            self._read[path] = Buffer(_read(path))
        return self._read[path]

    def glance(self, path: Path) -> Buffer | None:
        """As `buffer`, but the file is neither kept nor watched. None if it cannot be read."""
        try:
            return self.open.get(path) or self._read.get(path) or Buffer(_read(path))
        except UserError:
            return None

    def saved_or_empty(self, path: Path) -> str:
        """The text on disk without a byte-order mark, or "" if it cannot be read."""
        try:
            return self.saved(path).text.removeprefix(BOM)
        except UserError:
            return ""

    def derived(self, key: Hashable, compute: Callable[[], _T], basis: object = None) -> _T:
        """Remembers something that was worked out from `exists`, `saved` and `basis` alone.

        What typing can change belongs in `basis`, not in the key: only the latest is kept.
        """
        if key not in self._derived or self._derived[key][0] != basis:
            with self.recording() as read:
                self._derived[key] = basis, compute(), read
        _, value, read = self._derived[key]
        if self._asked is not None:
            self._asked |= read
        return cast(_T, value)

    @contextmanager
    def recording(self) -> Iterator[set[Path]]:
        """Collects the paths whose text is used meanwhile, even by way of `derived`."""
        outer, asked = self._asked, set[Path]()
        self._asked = asked
        try:
            yield asked
        finally:
            self._asked = outer
            if outer is not None:
                outer |= asked

    @contextmanager
    def standing_in(self, buffers: Mapping[Path, Buffer]) -> Iterator[None]:
        """Shows other texts at these paths for a while."""
        really_open = self.open
        self.open = {**really_open, **buffers}
        try:
            yield
        finally:
            self.open = really_open

    def seen(self) -> list[Path]:
        """Every path that an answer depended on, including those that were missing."""
        return list(self._stamps)

    def is_outdated(self, path: Path) -> bool:
        """Whether `buffer` gives a text that the disk may no longer have."""
        return path not in self.open and self._stamps.get(path) != stamp_of(path)

    def refresh(self) -> bool:
        """Forgets what has changed on disk, and says whether anything has."""
        changed = [path for path, stamp in self._stamps.items() if stamp_of(path) != stamp]
        for path in changed:
            del self._stamps[path]
            self._read.pop(path, None)
        if changed:
            self._derived.clear()
        return bool(changed)

    def _note(self, path: Path) -> None:
        self.lookups += 1
        if self._asked is not None:
            self._asked.add(path)

    def _ask(self, kind: str, path: Path, pattern: str = "") -> Any:
        answer = self._answers[kind, str(path), pattern] = _ANSWERS[kind](str(path), pattern)
        return answer


def _is_small(folder: str) -> bool:
    left = _MOST_ENTRIES
    for _, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        left -= len(folders) + len(files)
        if left < 0:
            return False
    return True


_ANSWERS: dict[str, Callable[[str, str], object]] = {
    "exists": lambda path, _: os.path.exists(path),
    "is_folder": lambda path, _: os.path.isdir(path),
    "is_small": lambda path, _: _is_small(path),
    "listing": lambda path, pattern: list(map(str, sorted(Path(path).glob(pattern)))),
}


def cache_folder() -> Path:
    """Where oplens keeps what it has built or fetched."""
    # Slow to import, and a check inside a checkout never asks.
    from platformdirs import user_cache_path

    return user_cache_path("oplens", appauthor=False).absolute()


def decode(data: bytes, name: object) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{name}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}: line {line} is not UTF-8; save the file as UTF-8") from None


def decode_source(data: bytes) -> str:
    """Compilers take any bytes in a comment, so we do too."""
    return data.decode("utf-8", "replace")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
    return text_of(data, path)


def text_of(data: bytes, path: Path) -> str:
    lenient = path.suffix in CPP_SUFFIXES and len(data) <= MAX_FILE_BYTES
    return decode_source(data) if lenient else decode(data, path)


def stamp_of(path: Path | str) -> Stamp:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return () if stat.S_ISDIR(found.st_mode) else stamp_from(found)


def stamp_from(found: os.stat_result) -> tuple[int, ...]:
    # A tool can restore the time of modification, but not that of the last change.
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino


def size_in(stamp: Stamp) -> int:
    return stamp[2] if stamp else 0


def is_settled(stamp: Stamp, now: int) -> bool:
    """Whether any change after `now` gives another stamp. One in the same clock tick would not."""
    if not stamp:
        return False
    # Some file systems count in seconds, or in pairs of them.
    tick = 2 * _SECOND if stamp[0] % _SECOND == 0 else _SECOND // 20
    return max(stamp[:2]) + tick < now


def repository_around(folder: Path) -> Path | None:
    """The top of the git working tree that holds the folder, or is that folder."""
    return next((up for up in (folder, *folder.parents) if os.path.exists(up / ".git")), None)
