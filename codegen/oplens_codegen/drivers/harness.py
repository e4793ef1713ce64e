"""The life of a child: load the generator, wait for one job, generate, install.

The job is JSON on stdin. Messages are JSON after `MARK` on stdout, among the generator's output.
Tasks that name different `owner`s can share a folder, and leave each other's files alone.
A task's `places` give, for each output folder that belongs elsewhere, the way there.
"""

from __future__ import annotations

import errno
import gc
import importlib
import json
import os
import shutil
import sys
import tempfile
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from oplens_codegen.drivers.installing import install, locked

MARK = "\x1eoplens "
_ABANDONED_SECONDS = 24 * 60 * 60
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_get_code = SourceFileLoader.get_code


class BaseDriver(ABC):
    """Making one imports the generator."""

    needs: tuple[tuple[str, str], ...] = ()
    """The modules that the generator imports, each with the name that pip knows it by."""

    @abstractmethod
    def __init__(self, setup: dict[str, Any]) -> None: ...

    @abstractmethod
    def generate(self, task: dict[str, Any], scratch: Path, out: Path) -> None:
        """Writes the output into `out`, and anything else into `scratch`."""

    def blame(self, error: BaseException) -> tuple[str, int] | None:
        """The name of the input at fault and a line in it, counted from 1, if the error says."""
        return None

    def operators_in(self, frame: FrameType) -> Iterable[str]:
        """The names of those that a function of the generator may have been working on."""
        return ()


def frames_of(error: BaseException) -> list[FrameType]:
    """The innermost comes first."""
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)][::-1]


def arguments_of(frame: FrameType) -> list[Any]:
    """The values of a function's parameters; its other variables may be left over from a loop."""
    code = frame.f_code
    return [frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount]]


def progress(message: str, fraction: float | None = None) -> None:
    _send("progress", message=message, fraction=fraction)


def _send(kind: str, **fields: object) -> None:
    sys.stderr.flush()
    print(MARK + json.dumps({"kind": kind, **fields}), file=sys.__stdout__, flush=True)


def serve(module: str, setup: dict[str, Any]) -> None:
    # Generators make millions of objects and hardly any cycles.
    gc.set_threshold(200_000)
    driver = _load(importlib.import_module(module).Driver, setup)
    if driver and (request := sys.stdin.buffer.read()):
        try:
            _work(driver, json.loads(request))
        except OSError as error:
            place = error.filename2 or error.filename
            _send("unable", message=f"{place}: {error.strerror}" if place else str(error))
    # Freeing the generator's objects one by one would only keep the user waiting.
    os._exit(0)


def _load(kind: type[BaseDriver], setup: dict[str, Any]) -> BaseDriver | None:
    missing = []
    for module, distribution in kind.needs:
        try:
            importlib.import_module(module)
        except ImportError:
            missing.append(distribution)
    if missing:
        _send("missing", names=missing)
        return None
    _cache_bytecode_in(setup["bytecode"])
    try:
        driver = kind(setup)
    except ModuleNotFoundError as error:
        _send("missing", names=[error.name])
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        _send("unable", message=f"the generator does not load: {_describe(error)}")
    else:
        _send("ready")
        return driver
    return None


def _work(driver: BaseDriver, job: dict[str, Any]) -> None:
    folder, staging = Path(job["folder"]), Path(job["staging"])
    with locked(folder, lambda: progress("Waiting for another build of the same folder")):
        staging.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=staging))
        try:
            os.chdir(scratch)
            _generate(driver, job, scratch)
        finally:
            os.chdir(staging.parent)
            _clean(staging)


def _generate(driver: BaseDriver, job: dict[str, Any], scratch: Path) -> None:
    out = scratch / "out"
    out.mkdir()
    try:
        driver.generate(job["task"], scratch, out)
    except (Exception, SystemExit) as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise OSError(error.errno, error.strerror, job["staging"]) from None
        traceback.print_exc()
        frame = traceback.extract_tb(error.__traceback__)[-1]
        _send(
            "failed",
            message=_describe(error).replace(f"{scratch}{os.sep}", ""),
            origin=f"{os.path.basename(frame.filename)}:{frame.lineno}",
            place=driver.blame(error),
            operators=[name for each in frames_of(error) for name in driver.operators_in(each)],
        )
        return
    if job["trial"]:
        _send("installed", changed=[], removed=[], unchanged=0)
    else:
        folder, owner = Path(job["folder"]), job["task"].get("owner", "")
        places = job["task"].get("places", {})
        _send("installed", **install(out, folder, job["scope"], job["fingerprint"], owner, places))


def _describe(error: BaseException) -> str:
    # A KeyError would print its text in quotes, with the line ends escaped.
    text = str(error.args[0]) if isinstance(error, KeyError) and error.args else str(error)
    return f"{type(error).__name__}: {text.strip()}" if text.strip() else type(error).__name__


def _clean(staging: Path) -> None:
    """Also removes what killed builds left: of this folder at once, of others when it is old."""
    shutil.rmtree(staging, ignore_errors=True)
    for other in staging.parent.iterdir():
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(other)


def _cache_bytecode_in(folder: str) -> None:
    """Applies to all later imports, and so keeps their bytecode out of the checkout.

    Python's own loader keeps a file that a full disk or a size limit has cut short, and then fails
    on it in every later run.
    """
    sys.pycache_prefix, sys.dont_write_bytecode = folder, False
    SourceFileLoader.get_code = _load_bytecode  # type: ignore[method-assign, assignment]
    SourceFileLoader.set_data = _store_bytecode  # type: ignore[method-assign, assignment]


def _load_bytecode(loader: SourceFileLoader, name: str) -> CodeType | None:
    try:
        return _get_code(loader, name)
    except (EOFError, ValueError, TypeError, ImportError):
        with suppress(OSError):
            os.unlink(cache_from_source(loader.path))
        return loader.source_to_code(loader.get_data(loader.path), loader.path)


def _store_bytecode(loader: SourceFileLoader, path: str, data: bytes, **_: object) -> None:
    draft = Path(f"{path}.{os.getpid()}")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
