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
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from oplens.cli.terminal import complain, emit_exactly, printable
from oplens.cli.walking import Source
from oplens.engine.errors import UserError
from oplens_codegen.drivers.signals import ending_signals, signals_held


class Change(NamedTuple):
    source: Source
    old: str
    new: str


@contextmanager
def stopping_cleanly(state: str = "each file is either finished or untouched") -> Iterator[None]:
    """A signal to end unwinds the stack, and says how things stand."""
    fatal = [number for number in ending_signals() if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        complain(f"interrupted; {state}")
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
        with signals_held(), ExitStack() as drafts:
            _put(_draft(source.path, new, drafts), source.path, old)
    except OSError as error:
        raise UserError(f"{source.name}: not changed: {error.strerror or error}") from None


def replace_files(changes: Sequence[Change]) -> None:
    """Changes all or none. Raises UserError.

    The old texts are staged too, so that going back needs no room on the disk.
    """
    replaced: list[tuple[Change, str]] = []
    with signals_held(), ExitStack() as drafts:
        try:
            staged = []
            for change in changes:
                path = change.source.path
                staged.append((_draft(path, change.new, drafts), _draft(path, change.old, drafts)))
            for change, (draft, backup) in zip(changes, staged, strict=True):
                _put(draft, change.source.path, change.old)
                replaced.append((change, backup))
        except OSError as error:
            stuck = [each.source.name for each, backup in replaced if not _restore(each, backup)]
            outcome = f"could not undo {', '.join(stuck)}" if stuck else "no file was changed"
            raise UserError(f"{change.source.name}: {error.strerror or error}; {outcome}") from None


def _restore(change: Change, backup: str) -> bool:
    try:
        _put(backup, change.source.path, change.new)
    except OSError:
        return False
    return True


def _draft(target: Path, text: str, drafts: ExitStack) -> str:
    """A file with the text, beside the target and with its rights. `drafts` deletes it."""
    path = Path(os.path.realpath(target))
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
    drafts.callback(_discard, draft)
    with open(handle, "wb") as file:
        file.write(text.encode("utf-8", "surrogateescape"))
        file.flush()
        os.fsync(handle)
    with suppress(OSError, AttributeError):
        os.chown(draft, -1, status.st_gid)
        os.chown(draft, status.st_uid, -1)
    # Unlike `copymode`, it keeps access lists. It also keeps the time, which must move on.
    shutil.copystat(path, draft)
    os.utime(draft)
    return draft


def _put(draft: str, target: Path, expected: str) -> None:
    if target.read_bytes() != expected.encode("utf-8", "surrogateescape"):
        raise OSError("something else changed it meanwhile; run the command again")
    os.replace(draft, os.path.realpath(target))


def _discard(draft: str) -> None:
    with suppress(OSError):
        os.unlink(draft)
