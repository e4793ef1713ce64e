"""Which PyTorch a native_functions.yaml is checked against, for the editor's status bar."""

from __future__ import annotations

from pathlib import Path

from oplens.aten.profiles.locate import profile_for
from oplens.engine.dialect import Toolchain
from oplens.engine.workspace import Workspace


def toolchain_of(path: Path, workspace: Workspace) -> Toolchain:
    settings, files = workspace.settings(path), workspace.files
    found = profile_for(path, files, torchgen=settings.torchgen, python=settings.python)
    # A chosen version decides the rules, but a build still needs a real torchgen.
    chosen = settings.torch_version
    used = profile_for(path, files, torch_version=chosen) if chosen else found
    return Toolchain("PyTorch", used.version, used.torchgen, found.torchgen is not None)
