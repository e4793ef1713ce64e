"""Reads the PyTorch release that a project is written for from its files, which are never run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from oplens.engine.workspace.files import Files
from oplens.pytorch.profiles.builtin import VERSIONS, numbers_of, release_of

_RELEASE = r"v?([0-9]{1,4}\.[0-9]{1,4})"
_PLAIN = rf"{_RELEASE}(\.[0-9]+)?"
_CLAUSE = r"[ \t]*(?:[=~!<>]=|===|[<>])[ \t]*[0-9][\w.*+]*"

# TORCH_VERSION = "2.13.0", or PYTORCH_TAG=v2.7.1
_VARIABLE = re.compile(
    rf"""^(?:export\ )? _?(?:py)?torch_(?:version|tag|pin) (?::\ *str)? \ *=\ * ["']? {_RELEASE}""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_REQUIREMENT = re.compile(
    rf"""(?:^|["'=])[ \t]*torch(?:\[[\w, ]*\])?[ (]*({_CLAUSE}(?:[ \t]*,{_CLAUSE})*)""",
    re.IGNORECASE | re.MULTILINE,
)
# Poetry's and Pipenv's `torch = "^2.5"`, and conda's `- pytorch=2.5`.
_TABLE_ROW = re.compile(
    rf"""^(?:torch *= *(?:\{{ *version *= *)?["'][=^~ ]*| *- *(?:py)?torch *==? *){_RELEASE}""",
    re.MULTILINE,
)
# Cambricon's "version": "1.22.2-torch2.1.0"
_VERSION_SUFFIX = re.compile(rf'"version": *"[0-9.]+[-+]torch{_RELEASE}')
# These backends number their releases as PyTorch does. Other projects have numbers of their own.
_BACKENDS = ("torch_xla", "torch_npu", "torch_musa")
_OWN_VERSION = re.compile(rf"""(?:^|_VERSION["'], *["']){_RELEASE}""", re.MULTILINE)

_FILES = (
    *("torch_pin.py", "requirements.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile"),
    *("environment.yml", "environment.yaml", "build.sh", "scripts/release/build.property"),
)
_MORE_REQUIREMENTS = ("*requirements*.txt", "requirements*.in", "requirements/*.txt")


class Pin(NamedTuple):
    release: str
    path: Path
    range_start: str | None = None
    """For a range, the oldest release that it allows. `release` is then the newest."""


def pin_for(path: Path, files: Files) -> Pin | None:
    """That of the nearest folder which has one, up to the root of the repository."""
    for folder in path.parents:
        pins = list(_pins_in(folder, files))
        if pins or files.exists(folder / ".git"):
            return max(pins, key=lambda pin: pin.range_start is None, default=None)
    return None


def _pins_in(folder: Path, files: Files) -> Iterator[Pin]:
    paths = [folder / name for name in _FILES]
    with suppress(OSError):
        paths += [each for pattern in _MORE_REQUIREMENTS for each in sorted(folder.glob(pattern))]
    for path in paths:
        text = _without_comments(path, files)
        for pattern in (_VARIABLE, _TABLE_ROW, _VERSION_SUFFIX):
            yield from (Pin(release, path) for release in pattern.findall(text))
        yield from filter(None, (_required(each, path) for each in _REQUIREMENT.findall(text)))
    if any(files.exists(folder / name) for name in _BACKENDS):
        for path in (folder / "version.txt", folder / "setup.py"):
            text = _without_comments(path, files)
            yield from (Pin(release, path) for release in _OWN_VERSION.findall(text))


def _required(clauses: str, path: Path) -> Pin | None:
    # Slow to import, and seldom needed.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    if exact := re.search(rf"==[ \t]*{_RELEASE}", clauses):
        return Pin(exact[1], path)
    try:
        allowed = SpecifierSet(clauses, prereleases=True)
    except InvalidSpecifier:
        return None
    candidates = [f"{release}.{patch}" for release in VERSIONS for patch in (0, 99)]
    # A range may lie beyond the profiles.
    candidates += [each.version for each in allowed if re.fullmatch(_PLAIN, each.version)]
    releases = sorted(map(release_of, filter(allowed.contains, candidates)), key=numbers_of)
    return Pin(releases[-1], path, releases[0]) if releases else None


def _without_comments(path: Path, files: Files) -> str:
    text = files.saved_or_empty(path) if files.exists(path) and path.is_file() else ""
    return "\n".join(line.partition("#")[0] for line in text.splitlines())
