"""The stored torchgens: a folder for each release, laid out as in its wheel."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.fetch.download import Download, last_fetch_file
from oplens.engine.workspace.files import Files, cache_folder
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.profiles.builtin import VERSIONS, numbers_of, release_of
from oplens.pytorch.profiles.pins import Pin, pin_for
from oplens.pytorch.settings import TORCH_VERSION

_FIRST_WITH_TORCHGEN = "1.12"
_MEMBERS = ("torchgen", "torch/version.py")
_ESSENTIALS = (
    "torchgen/gen_backend_stubs.py",
    "torchgen/packaged/ATen/native/native_functions.yaml",
)
# The smallest wheels. pip takes those for any earlier macOS too.
_PLATFORM = "macosx_26_0_arm64"


def stored_torchgens(files: Files) -> dict[str, Path]:
    """The folder of each release, oldest first."""

    def look() -> dict[str, Path]:
        # This makes `files` see the next fetch as a change.
        files.exists(last_fetch_file())
        names = []
        with suppress(OSError):
            names = os.listdir(_store())
        return {
            name: _store() / name
            for name in sorted((each for each in names if release_of(each) == each), key=numbers_of)
            if all(files.exists(_store() / name / each) for each in _ESSENTIALS)
        }

    return files.derived("stored torchgens", look)


def stored_for(path: Path, files: Files) -> Path | None:
    """The pinned release, else the nearest that is not too old. Without a pin, the newest."""
    stored = stored_torchgens(files)
    releases = list(reversed(stored))
    if stored and (pin := pin_for(path, files)):
        usable = [each for each in stored if not _is_too_old(each, pin)]
        allowed = [each for each in usable if numbers_of(each) <= numbers_of(pin.release)]
        releases = allowed[-1:] or usable
    return stored[releases[0]] if releases else None


def _is_too_old(release: str, pin: Pin) -> bool:
    """It would lack operators that the project names. A pinned nightly may have no wheel yet."""
    oldest = min(numbers_of(pin.range_start or pin.release), numbers_of(VERSIONS[-1]))
    return numbers_of(release) < oldest


def torchgen_download(path: Path, workspace: Workspace, asked: str | None) -> Download:
    """`asked` is the command's argument. Raises UserError."""
    chosen = TORCH_VERSION.of(workspace.settings(path))
    version, reason = _wanted(path, workspace.files, asked, chosen)
    release = release_of(version)
    if not release:
        raise UserError(f"`{version}` is not a release; give one such as {VERSIONS[-1]}")
    numbers = numbers_of(release)
    release = ".".join(map(str, numbers))
    if numbers < numbers_of(_FIRST_WITH_TORCHGEN):
        raise UserError(f"torch {release} has no torchgen; name {_FIRST_WITH_TORCHGEN} or later")
    pythons = ("3.10",) if numbers < [2, 1] else ("3.11", "3.14")
    return Download(
        f"torchgen {release}",
        reason,
        f"torch=={release}.*",
        tuple((python, _PLATFORM) for python in pythons),
        _MEMBERS,
        _ESSENTIALS,
        _store() / release,
    )


def _wanted(path: Path, files: Files, asked: str | None, chosen: str | None) -> tuple[str, str]:
    pin = pin_for(path, files)
    if asked is not None:
        if pin and (release := release_of(asked)) and _is_too_old(release, pin):
            option = f"`--torch-version {release}`"
            return asked, f"as asked; {pin.path.name} wants a later one, so check with {option}"
        return asked, "as asked"
    if chosen:
        return chosen, "as `torch-version` is set"
    if pin is None:
        return VERSIONS[-1], "the newest that oplens knows, as the project pins none"
    name = os.path.relpath(pin.path, path.parent)
    return pin.release, f"the newest that {name} allows" if pin.range_start else f"pinned in {name}"


def _store() -> Path:
    return cache_folder() / "torchgen"
