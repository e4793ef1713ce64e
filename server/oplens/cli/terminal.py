"""Writing to standard output and error, with nothing in users' text acting on the terminal."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TextIO

from oplens.engine.errors import UserError


def prepare_streams() -> None:
    """Unbuffered, as under PYTHONUNBUFFERED, a stream drops the rest of a short write."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if isinstance(stream.buffer, io.RawIOBase):
            buffered = io.BufferedWriter(stream.buffer)
            stream = io.TextIOWrapper(buffered, stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
        stream.reconfigure(errors="backslashreplace")


def emit(text: str, *, to_stderr: bool = False) -> None:
    """Writes results whole, or raises UserError."""
    if text:
        with _writing(sys.stderr if to_stderr else sys.stdout) as stream:
            stream.write(text)


def emit_exactly(text: str) -> None:
    """Writes a file's content, whatever the locale and the platform's line ends."""
    if os.isatty(1):
        lines = text.replace("\r\n", "\n").split("\n")
        emit("\n".join(printable(line.expandtabs()) for line in lines))
        return
    if text:
        with _writing(sys.stdout) as stream:
            stream.buffer.write(text.encode("utf-8", "surrogateescape"))


@contextmanager
def _writing(stream: TextIO | None) -> Iterator[TextIO]:
    """A reader that stops early, like `head`, does not change the exit status."""
    if stream is None:
        raise UserError("cannot write the output: it is closed")
    try:
        yield stream
        stream.flush()
    except BrokenPipeError:
        # Python would try the rest again at exit, and complain.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
    except OSError as error:
        raise UserError(f"cannot write the output: {error.strerror or error}") from None


def tell(line: str) -> None:
    with suppress(OSError):
        print(printable(line), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    tell(f"oplens: {message}")


def printable(text: str) -> str:
    """Spells out control, direction-changing and invisible characters, as in `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


@cache
def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "0") not in ("", "0"):
        return True
    return os.isatty(1) and os.environ.get("TERM") != "dumb"


def painted(style: str, text: str) -> str:
    """`style` is what goes into an escape sequence, such as "1;31" for bold red."""
    return f"\x1b[{style}m{text}\x1b[0m" if wants_colour() else text


def describe_crash(error: BaseException, with_text: bool = True) -> str:
    """One line with enough in it for a bug report."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    where = "".join(f" at {os.path.basename(f.filename)}:{f.lineno}" for f in frames[-1:])
    text = f": {error}" if with_text else ""
    return f"internal error, please report it: {type(error).__name__}{where}{text}"
