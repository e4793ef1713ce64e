"""Where a file's new text goes: over the file, to standard output, or into a diff."""

from __future__ import annotations

import difflib
import io
import os
import shutil
import signal
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oplens.cli.sources import Source
from oplens.cli.terminal import complain, emit_exactly, printable
from oplens.engine.errors import UserError


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """A signal to end unwinds the stack, which removes any draft, and says how things stand."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under `nohup`, a signal is meant to be ignored.
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        complain("interrupted; each file is either finished or untouched")
        raise
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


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
    try:
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".oplens-", suffix=".tmp")
    except OSError as error:
        raise OSError(f"cannot create a file in its folder: {error.strerror or error}") from None
    try:
        with open(handle, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(handle)
        with suppress(OSError, AttributeError):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)
        # Unlike `copymode`, it keeps access lists. It also keeps the time, which must move on.
        shutil.copystat(path, draft)
        os.utime(draft)
        if path.read_bytes() != old:
            raise OSError("something else changed it meanwhile; run the command again")
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
