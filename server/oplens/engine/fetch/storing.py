"""The course of a fetch. A folder in the cache appears whole or not at all."""

from __future__ import annotations

import asyncio
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from oplens.engine.errors import UserError
from oplens.engine.fetch.download import Download, Progress, last_fetch_file
from oplens.engine.fetch.pip import download_wheel

_MAX_BYTES = 256 * 1024 * 1024
_MAX_FILES = 10_000


async def fetch(download: Download, python: Path | None, progress: Progress) -> str:
    """Says what came of it. Raises UserError."""
    if download.is_stored:
        return f"{download.title} is already stored in {download.folder}"
    try:
        with TemporaryDirectory(prefix="oplens-fetch-", ignore_cleanup_errors=True) as scratch:
            progress(f"Asking pip for {download.requirement}", None)
            wheel = await download_wheel(download, python, Path(scratch), progress)
            progress(f"Unpacking {wheel.name}", 1)
            await asyncio.to_thread(_store, wheel, download)
        last_fetch_file().write_text(f"{download.title}\n", "utf-8")
    except OSError as error:
        raise UserError(f"cannot store {download.title} in {download.folder}: {error}") from None
    return f"Stored {download.title} in {download.folder}"


def _store(wheel: Path, download: Download) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive:
            members = _wanted(archive, download, wheel.name)
            download.folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".", dir=download.folder.parent) as staging:
                unpacked = Path(staging, "unpacked")
                # It makes no links, and sets no permissions.
                archive.extractall(unpacked, members)
                _move_in(unpacked, download)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{wheel.name} is damaged: {error}") from None


def _wanted(archive: zipfile.ZipFile, download: Download, name: str) -> list[zipfile.ZipInfo]:
    members = [
        each
        for each in archive.infolist()
        if any(map(PurePosixPath(each.filename).is_relative_to, download.members))
    ]
    names = {each.filename for each in members}
    if missing := [each for each in download.essentials if each not in names]:
        raise UserError(f"{name} has no {missing[0]}")
    if any(".." in PurePosixPath(each).parts for each in names):
        raise UserError(f"{name} has a path that leads out of its folder")
    if len(members) > _MAX_FILES or sum(each.file_size for each in members) > _MAX_BYTES:
        limit = f"{_MAX_FILES:,} files or {_MAX_BYTES // 2**20} MiB"
        raise UserError(f"{name}: {download.title} is larger than the limit of {limit}")
    return members


def _move_in(unpacked: Path, download: Download) -> None:
    """Another fetch may get there first, with the same files."""
    if download.folder.exists() and not download.is_stored:
        # A cache cleaner has left a part of an earlier one. It goes with the staging folder.
        with suppress(FileNotFoundError):
            download.folder.rename(unpacked.with_name("damaged"))
    try:
        unpacked.rename(download.folder)
    except OSError:
        if not download.is_stored:
            raise
