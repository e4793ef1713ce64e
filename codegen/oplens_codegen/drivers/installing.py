"""Moves generated files into the output folder.

A signal or a lack of room leaves all the old files or all the new. After a kill each file is
whole, and the next build mends the folder.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from oplens_codegen.drivers.signals import signals_held

_MANIFEST, _LOCK, _PART = ".oplens-manifest", ".oplens-lock", ".oplens-part"


class Manifest(NamedTuple):
    owned: list[str]
    """The files that we wrote, or were about to write. No other is ever removed."""
    fingerprint: str
    """Of the inputs of the last full run; empty if the folder has changed since."""
    stamps: dict[str, Any]
    """The size and time of each file of that run."""


def is_current(folder: Path, fingerprint: str) -> bool:
    try:
        records = list(folder.glob(_MANIFEST + "*"))
    except OSError:
        return False
    return any(
        manifest.fingerprint == fingerprint
        and all(_stamp(folder, name) == stamp for name, stamp in manifest.stamps.items())
        for manifest in map(_read_manifest, records)
    )


def owned_files(folder: Path, owner: str) -> list[Path]:
    """Those that the owner's last full run left directly in the folder."""
    names = _read_manifest(folder / (_MANIFEST + owner)).stamps
    return sorted(path for path in folder.glob("*") if path.name in names)


def install(
    staged: Path,
    folder: Path,
    scope: list[str] | None,
    fingerprint: str,
    owner: str,
    places: Mapping[str, str],
) -> dict[str, object]:
    """With a `scope`, files of other names are neither installed nor removed."""
    if scope is None:
        files = filter(Path.is_file, staged.rglob("*"))
        sources = {_name_of(path.relative_to(staged), places): path for path in files}
    else:
        sources = {name: staged / name for name in scope if (staged / name).is_file()}
    record = folder / (_MANIFEST + owner)
    owned = set(_read_manifest(record).owned)
    changed = sorted(name for name in sources if not _same(sources[name], folder / name))
    stale = (owned if scope is None else owned.intersection(scope)).difference(sources)
    owned.update(changed)
    with signals_held() as signals, ExitStack() as afterwards:
        _remove_parts(folder)  # Those that a killed build left.
        afterwards.callback(_remove_parts, folder)
        # Whatever takes time or room comes first. The cache may be on another disk.
        parts = {name: folder / f"{_PART}{index}" for index, name in enumerate(changed)}
        for name, part in parts.items():
            if signals:
                raise InterruptedError("interrupted")
            shutil.move(sources[name], part, shutil.copyfile)
        if changed or stale:
            _write_manifest(record, Manifest(sorted(owned), "", {}))
        for parent in {(folder / name).parent for name in changed}:
            parent.mkdir(parents=True, exist_ok=True)
        for name, part in parts.items():
            # It must be newer than whatever was compiled from the old file meanwhile.
            os.utime(part)
            os.replace(part, folder / name)
        removed = [name for name in sorted(stale) if _remove(folder, name)]
        if scope is None:
            stamps = {name: _stamp(folder, name) for name in sources}
            _write_manifest(record, Manifest(sorted(owned - stale), fingerprint, stamps))
        elif stale:
            _write_manifest(record, Manifest(sorted(owned - stale), "", {}))
    return {"changed": changed, "removed": removed, "unchanged": len(sources) - len(changed)}


def _name_of(staged: Path, places: Mapping[str, str]) -> str:
    first, *rest = staged.parts
    return "/".join([places.get(first, first), *rest])


def _remove_parts(folder: Path) -> None:
    for part in folder.glob(_PART + "*"):
        part.unlink()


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


def _same(new: Path, old: Path) -> bool:
    return old.is_file() and old.read_bytes() == new.read_bytes()


def _stamp(folder: Path, name: str) -> list[int] | None:
    try:
        found = os.stat(os.path.join(folder, name))
    except (OSError, ValueError):
        return None
    return [found.st_size, found.st_mtime_ns]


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
    part = path.with_name(_PART)
    part.write_bytes(json.dumps(manifest._asdict()).encode())
    os.replace(part, path)
