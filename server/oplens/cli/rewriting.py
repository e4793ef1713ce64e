"""Where a file's new text goes: over the file, to standard output, or into a diff."""

from __future__ import annotations

import difflib
import io
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from oplens.cli.sources import Source
from oplens.cli.terminal import emit_exactly, printable
from oplens.engine.errors import UserError


def deliver(source: Source, old: str, new: str, *, as_diff: bool) -> None:
    if as_diff:
        emit_exactly(unified_diff(source.name, old, new) if new != old else "")
    elif source.is_stdin:
        emit_exactly(new)
    elif new != old:
        replace_file(source, old, new)


def unified_diff(name: str, old: str, new: str) -> str:
    before, after = (io.StringIO(text, newline="\n").readlines() for text in (old, new))
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(before, after, printable(name), printable(name))
    )


def replace_file(source: Source, old: str, new: str) -> None:
    """At every moment the file holds all of `old` or all of `new`. Raises UserError."""
    try:
        _replace(Path(os.path.realpath(source.path)), old.encode(), new.encode())
    except OSError as error:
        raise UserError(f"{source.name}: not changed: {error.strerror or error}") from None


def _replace(path: Path, old: bytes, new: bytes) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    # Renaming over a file needs no right to write to it, so ask.
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError("it is read-only")
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".oplens-", suffix=".tmp")
    try:
        with open(handle, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(handle)
        with suppress(OSError, AttributeError):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)
        shutil.copymode(path, draft)
        if path.read_bytes() != old:
            raise OSError("something else changed it meanwhile; run the command again")
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
