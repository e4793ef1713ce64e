"""Where an interpreter imports from, found by looking at its folders and never by running it."""

from __future__ import annotations

import json
import os
import re
import shutil
import site
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.workspace.files import Files


def import_folders(python: Path | None, files: Files) -> Iterator[Path]:
    """For `python`, else the active environment, else our own. Raises UserError."""
    for folder in _site_folders(python, files):
        yield folder
        yield from _editable_folders(folder, files)


def _site_folders(python: Path | None, files: Files) -> list[Path]:
    if python is not None:
        return _of_interpreter(python, files)
    if active := os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"):
        return _of_prefix(Path(active).absolute(), "", files)
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [Path(folder) for folder in user + site.getsitepackages()]


def _of_interpreter(python: Path, files: Files) -> list[Path]:
    if os.path.isdir(python):
        return _of_prefix(python.absolute(), "", files)
    found = python if files.exists(python) else shutil.which(python)
    if not found:
        raise UserError(f"{python}: no such Python interpreter")
    given, real = Path(os.path.abspath(found)), Path(os.path.realpath(found))
    # A virtual environment's interpreter is a link that leads out of it.
    program = given if files.exists(_prefix(given.parent) / "pyvenv.cfg") else real
    version = re.search(r"3\.\d+t?", real.name)
    return _of_prefix(_prefix(program.parent), version[0] if version else "", files)


def _prefix(programs: Path) -> Path:
    return programs.parent if programs.name in ("bin", "Scripts") else programs


def _of_prefix(prefix: Path, version: str, files: Files) -> list[Path]:
    lines = files.saved_or_empty(prefix / "pyvenv.cfg").splitlines()
    config = {key.strip(): value.strip() for key, _, value in (x.partition("=") for x in lines)}
    if not config:
        return _of_installation(prefix, version)
    folders = _under(prefix, "")
    if config.get("include-system-site-packages", "").lower() == "true" and "home" in config:
        version = ".".join(config.get("version", config.get("version_info", "")).split(".")[:2])
        folders += _of_installation(_prefix(Path(config["home"])), version)
    return folders


def _of_installation(prefix: Path, version: str) -> list[Path]:
    user = _under(Path(site.getuserbase()), version) if version else []
    # Debian's pip installs below /usr/local for the interpreter in /usr.
    return user + _under(prefix / "local", version) + _under(prefix, version)


def _under(prefix: Path, version: str) -> list[Path]:
    patterns = (
        f"lib*/python{version or '3.*'}/*-packages",
        "lib/python3/dist-packages",
        "Lib/site-packages",
    )
    return [folder for pattern in patterns for folder in _matching(prefix, pattern)]


def _editable_folders(folder: Path, files: Files) -> Iterator[Path]:
    for listing in _matching(folder, "*.pth"):
        for line in files.saved_or_empty(listing).splitlines():
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                yield Path(os.path.normpath(folder / line.rstrip()))
    # An editable install that works through an import hook names its checkout only here.
    for record in _matching(folder, "torch-*.dist-info/direct_url.json"):
        with suppress(LookupError, RecursionError, TypeError, ValueError):
            origin = json.loads(files.saved_or_empty(record))
            if origin["dir_info"]["editable"]:
                # Slow to import, and seldom needed.
                from urllib.parse import urlsplit
                from urllib.request import url2pathname

                yield Path(url2pathname(urlsplit(str(origin["url"])).path))


def _matching(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError, ValueError):
        return sorted(folder.glob(pattern))
    return []
