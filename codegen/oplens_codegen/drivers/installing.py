"""Moves generated files into the output folder, so that a kill at any moment does no harm."""

from __future__ import annotations

import errno
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

_MANIFEST, _LOCK, _PART = ".oplens-manifest", ".oplens-lock", ".oplens-part"


class Manifest(NamedTuple):
    owned: list[str]
    """The files that we wrote, or were about to write. No other is ever removed."""
    fingerprint: str
    """Of the inputs of the last full run; empty if the folder has changed since."""
    stamps: dict[str, Any]
    """The size and time of each file of that run."""


def is_current(folder: Path, fingerprint: str) -> bool:
    return any(
        manifest.fingerprint == fingerprint
        and all(_stamp(folder, name) == stamp for name, stamp in manifest.stamps.items())
        for manifest in map(_read_manifest, _manifests(folder))
    )


def owned_files(folder: Path, owner: str) -> list[Path]:
    """Those that the owner's last full run left directly in the folder."""
    names = _read_manifest(folder / (_MANIFEST + owner)).stamps
    return sorted(path for path in folder.glob("*") if path.name in names)


def _manifests(folder: Path) -> list[Path]:
    try:
        return list(folder.glob(_MANIFEST + "*"))
    except OSError:
        return []


def install(
    staged: Path, folder: Path, scope: list[str] | None, fingerprint: str, owner: str = ""
) -> dict[str, object]:
    """With a `scope`, files of other names are neither installed nor removed."""
    if scope is None:
        names = {path.relative_to(staged).as_posix() for path in _files(staged)}
    else:
        names = {name for name in scope if (staged / name).is_file()}
    record = folder / (_MANIFEST + owner)
    owned = set(_read_manifest(record).owned)
    changed = sorted(name for name in names if not _same(staged / name, folder / name))
    stale = (owned if scope is None else owned.intersection(scope)) - names
    owned.update(changed)
    if changed or stale:
        _write_manifest(record, Manifest(sorted(owned), "", {}))
    for name in changed:
        _move(staged / name, folder / name, folder)
    removed = [name for name in sorted(stale) if _remove(folder, name)]
    if scope is None:
        stamps = {name: _stamp(folder, name) for name in names}
        _write_manifest(record, Manifest(sorted(owned - stale), fingerprint, stamps))
    elif stale:
        _write_manifest(record, Manifest(sorted(owned - stale), "", {}))
    return {"changed": changed, "removed": removed, "unchanged": len(names) - len(changed)}


@contextmanager
def locked(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """The system frees the lock when its holder dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder / _LOCK, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
    try:
        if not _try_lock(lock):
            on_wait()
            while not _try_lock(lock):
                time.sleep(0.02)
        yield
    finally:
        os.close(lock)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _files(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names)


def _same(new: Path, old: Path) -> bool:
    return old.is_file() and old.read_bytes() == new.read_bytes()


def _stamp(folder: Path, name: str) -> list[int] | None:
    try:
        found = os.stat(os.path.join(folder, name))
    except (OSError, ValueError):
        return None
    return [found.st_size, found.st_mtime_ns]


def _move(source: Path, target: Path, folder: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # It must be newer than whatever was compiled from the old file while the generator ran.
    os.utime(source)
    try:
        os.replace(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _write(target, source.read_bytes(), folder)


def _write(target: Path, data: bytes, folder: Path) -> None:
    part = folder / _PART
    part.unlink(missing_ok=True)
    part.write_bytes(data)
    os.replace(part, target)


def _remove(folder: Path, name: str) -> bool:
    """A manifest may have been edited, so neither `..` nor a link may lead out of the folder."""
    root = Path(os.path.realpath(folder))
    path = root / name
    with suppress(FileNotFoundError, ValueError):
        parent = Path(os.path.realpath(path.parent))
        if root in (parent, *parent.parents) and path.is_file():
            path.unlink()
            with suppress(OSError):
                parent.rmdir()
            return True
    return False


def _read_manifest(path: Path) -> Manifest:
    with suppress(OSError, ValueError, TypeError, RecursionError):
        found = Manifest(**json.loads(path.read_bytes()))
        if isinstance(found.owned, list) and isinstance(found.stamps, dict):
            return found._replace(owned=[name for name in found.owned if isinstance(name, str)])
    return Manifest([], "", {})


def _write_manifest(path: Path, manifest: Manifest) -> None:
    _write(path, json.dumps(manifest._asdict()).encode(), path.parent)
