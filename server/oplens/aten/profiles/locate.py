"""Chooses the torchgen that a file is checked against."""

from __future__ import annotations

import json
import os
from functools import lru_cache
from pathlib import Path

from oplens.aten.profiles.builtin import VERSIONS, builtin, nearest, release_of
from oplens.aten.profiles.environment import import_folders
from oplens.aten.profiles.facts import to_profile
from oplens.aten.profiles.model import Profile
from oplens.aten.profiles.reader import Source
from oplens.engine.errors import UserError
from oplens.engine.files import Files


def profile_for(
    path: Path,
    files: Files,
    *,
    torchgen: Path | None = None,
    torch_version: str | None = None,
    python: Path | None = None,
) -> Profile:
    """The same object for as long as the facts stay the same. Raises UserError."""
    if torch_version is not None:
        return builtin(torch_version)
    key = ("torchgen folder", path.parent, torchgen, python)
    root = files.derived(key, lambda: _search(path, files, torchgen, python))
    return read_profile(root, files) if root else builtin(VERSIONS[-1])


def read_profile(root: Path, files: Files) -> Profile:
    """The profile of the torchgen in a folder. What it does not say comes from a release."""
    return files.derived(("profile", root), lambda: _read(Source(root, files)))


def _read(source: Source) -> Profile:
    release, facts, behaviours = (
        release_of(source.version_text()),
        source.facts(),
        source.behaviours(),
    )
    fallback = nearest(release, facts)
    behaviours = dict.fromkeys(fallback["behaviours"], True) | behaviours
    facts = fallback | facts | {"behaviours": sorted(filter(behaviours.get, behaviours))}
    return _shared(json.dumps(facts), release, source.root, source.tags_file())


@lru_cache(maxsize=32)
def _shared(facts: str, release: str, root: Path, tags_file: Path | None) -> Profile:
    """Results are cached by profile, so reading the same facts again must not make a new one."""
    return to_profile(json.loads(facts), release, root, tags_file)


def _search(path: Path, files: Files, torchgen: Path | None, python: Path | None) -> Path | None:
    def holds_torchgen(folder: Path) -> bool:
        # PyPI's unrelated `torchgen` has neither module.
        return any(
            files.exists(folder / "torchgen" / name)
            for name in ("gen_backend_stubs.py", "native_function_generation.py")
        )

    if torchgen is not None:
        root = Path(os.path.abspath(torchgen))
        if holds_torchgen(root):
            return root
        if root.name == "torchgen" and holds_torchgen(root.parent):
            return root.parent
        problem = "does not hold PyTorch's torchgen package" if files.exists(root) else "not found"
        raise UserError(f"{torchgen}: {problem}; give a PyTorch checkout or a site-packages folder")
    above = [*Path(os.path.abspath(path)).parents, *Path(os.path.realpath(path)).parents]
    return next(filter(holds_torchgen, above), None) or next(
        filter(holds_torchgen, import_folders(python, files)), None
    )
