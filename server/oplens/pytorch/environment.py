"""The profile and the tags that a file is checked against."""

from __future__ import annotations

import os
from pathlib import Path

from oplens.engine.errors import UserError
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.operators import Environment
from oplens.pytorch.profiles.builtin import VERSIONS, builtin, release_of
from oplens.pytorch.profiles.environment import import_folders
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.profiles.reader import read_profile
from oplens.pytorch.profiles.stored import stored_for, stored_torchgens
from oplens.pytorch.recognition import TAGS_FILE
from oplens.pytorch.settings import TORCH_VERSION, TORCHGEN
from oplens.pytorch.tags import TagsAnalysis

USUAL_FOLDERS = ("", "aten/src/ATen/native", "torchgen/packaged/ATen/native")
"""Of native_functions.yaml and tags.yaml, in a workspace folder."""


def profile_of(path: Path, workspace: Workspace) -> Profile:
    """The same object for as long as the facts stay the same. Raises UserError."""
    if version := TORCH_VERSION.of(workspace.settings(path)):
        root = stored_torchgens(workspace.files).get(release_of(version))
    else:
        root = found_torchgen(path, workspace)
    if root is None:
        return builtin(version or VERSIONS[-1])
    return read_profile(root, workspace.files, workspace.cache)


def found_torchgen(path: Path, workspace: Workspace) -> Path | None:
    """The folder that holds the torchgen which is at hand, whatever `torch-version` says."""
    settings, files = workspace.settings(path), workspace.files
    torchgen, python = TORCHGEN.of(settings), settings.python
    return files.derived(
        ("torchgen folder", path.parent, torchgen, python),
        lambda: _search(path, files, torchgen, python) or stored_for(path, files),
    )


def belongs_to(path: Path, profile: Profile, workspace: Workspace) -> bool:
    """Whether the user chose the profile, or its checkout or wheel holds the file."""
    settings = workspace.settings(path)
    if TORCHGEN.of(settings) or TORCH_VERSION.of(settings):
        return True
    root = profile.torchgen
    return root is not None and workspace.files.derived(
        ("holds", root, path),
        lambda: path.is_relative_to(root) or path.resolve().is_relative_to(root),
    )


def environment_of(path: Path, profile: Profile, workspace: Workspace) -> Environment:
    tags = tags_of(path, profile, workspace)
    return Environment(profile, tags[1].names if tags else profile.tags)


def tags_of(path: Path, profile: Profile, workspace: Workspace) -> tuple[Path, TagsAnalysis] | None:
    """The tags.yaml beside the file, or else torchgen's own."""
    beside = (each.with_name(TAGS_FILE) for each in workspace.files.spellings(path))
    for candidate in (*beside, profile.tags_file):
        if candidate and candidate != path and workspace.files.exists(candidate):
            return candidate, workspace.read(candidate, TagsAnalysis)
    return None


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
