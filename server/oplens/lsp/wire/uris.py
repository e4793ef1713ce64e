"""From URIs to the absolute paths that the analysis works with."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from zlib import crc32

from pygls.uris import to_fs_path

_DRIVE = re.compile(r"/?[A-Za-z]:")


def file_path(uri: str) -> Path | None:
    """None unless the URI names a file. Symbolic links stay, as they do on the command line."""
    try:
        name = to_fs_path(uri.replace("file://localhost/", "file:///", 1))
    except ValueError:
        return None
    if name and _DRIVE.match(name):
        name = name.replace("\\", "/")
    # Joining makes `c:/ops` absolute on a system that has no drives.
    return Path(os.path.abspath(os.path.join(os.sep, name))) if name else None


def stand_in_path(uri: str, folder: Path) -> Path:
    """For a document that is not a file: alone in a made-up subfolder, under its own name."""
    name = PurePosixPath(unquote(uri.partition(":")[2].partition("?")[0])).name
    return folder / f"unsaved-{crc32(ascii(uri).encode()):08x}" / (name.strip(".") or "untitled")


def real_path(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError):
        return path
