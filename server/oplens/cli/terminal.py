"""Writing to standard output and error, with nothing in users' text acting on the terminal."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from oplens.engine.errors import UserError


def emit(text: str) -> None:
    """Writes results. A reader that stops early, like `head`, does not change the exit status."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        pass
    except OSError as error:
        raise UserError(f"cannot write the output: {error.strerror or error}") from None


def emit_exactly(text: str) -> None:
    """Writes a file's content, whatever the locale and the platform's line ends."""
    if os.isatty(1):
        lines = text.replace("\r\n", "\n").split("\n")
        emit("\n".join(printable(line.expandtabs()) for line in lines))
        return
    try:
        sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        pass
    except OSError as error:
        raise UserError(f"cannot write the output: {error.strerror or error}") from None


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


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


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "0") not in ("", "0"):
        return True
    return os.isatty(1) and os.environ.get("TERM") != "dumb"


def describe_crash(error: BaseException, with_text: bool = True) -> str:
    """One line with enough in it for a bug report."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    where = "".join(f" at {os.path.basename(f.filename)}:{f.lineno}" for f in frames[-1:])
    text = f": {error}" if with_text else ""
    return f"internal error, please report it: {type(error).__name__}{where}{text}"
