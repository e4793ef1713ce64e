"""Plain data that one run leaves for the next, in the user's cache folder."""

from __future__ import annotations

import marshal
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import oplens
import oplens_codegen
import oplens_grammar
from oplens.engine.workspace.files import Stamp, cache_folder, repository_around, stamp_of

MOST_BYTES = 128 * 1024 * 1024
_CHECKSUM_BYTES = 4
_PARSERS = ("ruamel.yaml", "_ruamel_yaml", "lark", "pathspec")


class Cache:
    """Whatever goes wrong with it, a value is only missing. With no folder, all are."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder

    def load(self, *key: str) -> Any:
        """None if there is no such value, or if it is damaged or from another build of oplens."""
        if self.folder is None:
            return None
        path = self.folder / _name(key)
        try:
            data = memoryview(path.read_bytes())
        except OSError:
            return None
        checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, body):
            return None
        with suppress(OSError):
            # The values that have gone unused for longest make room first.
            os.utime(path)
        return marshal.loads(body)

    def store(self, value: Any, *key: str) -> None:
        """`value` is what `marshal` takes. Of two runs at once, the later one's stays."""
        if self.folder is None:
            return
        path, body = self.folder / _name(key), marshal.dumps(value)
        draft = path.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                draft.write_bytes(_checksum(path, body) + body)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            _trim(self.folder)


def users_cache(project: Path) -> Cache:
    """Unused if it lies in the project's repository, where a commit could fill it."""
    folder = cache_folder() / "checks"
    top = repository_around(project)
    if top and top != Path.home() and folder.resolve().is_relative_to(top.resolve()):
        return Cache()
    return Cache(folder)


def _name(key: tuple[str, ...]) -> str:
    return blake2b(ascii(key).encode(), digest_size=16).hexdigest()


def _checksum(path: Path, body: bytes | memoryview) -> bytes:
    """It also fails for a value that another build wrote, or that belongs to another key."""
    return zlib.crc32(body, zlib.crc32(path.name.encode(), _build())).to_bytes(4, "big")


@cache
def _build() -> int:
    """Stands for this interpreter, this code and its parsers, which a version number does not."""
    homes = (package.__path__[0] for package in (oplens, oplens_codegen, oplens_grammar))
    stamps = sorted(stamp for home in homes for stamp in _stamps_below(home))
    parsers = [_module_stamp(name) for name in _PARSERS]
    return zlib.crc32(ascii((sys.version, stamps, parsers)).encode())


def _module_stamp(module: str) -> Stamp:
    spec = find_spec(module)
    return stamp_of(spec.origin) if spec and spec.origin else None


def _stamps_below(folder: str) -> Iterator[tuple[str, int, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file():
                yield entry.name, entry.stat().st_mtime_ns, entry.stat().st_size
            elif entry.is_dir() and entry.name != "__pycache__":
                yield from _stamps_below(entry.path)


def _trim(folder: Path) -> None:
    with os.scandir(folder) as entries:
        newest_first = sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns)
    room = MOST_BYTES
    for entry in newest_first:
        # Counting small files as larger also bounds their number.
        room -= max(entry.stat().st_size, 64 * 1024)
        if room < 0:
            os.unlink(entry)
