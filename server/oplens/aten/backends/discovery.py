"""The backend files that an edit to a native_functions.yaml can affect."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from oplens.aten.backends.analysis import BackendAnalysis
from oplens.aten.backends.dialect import BACKEND
from oplens.aten.discovery import native_functions_for
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace


def backend_files(native_path: Path, workspace: Workspace) -> list[tuple[Path, BackendAnalysis]]:
    """Those that refer to it, among the open files and the files in its folder."""
    found = []
    for path in sorted({*workspace.files.open, *native_path.parent.glob("*.yaml")}):
        # A neighbour that cannot be read is no backend file.
        with suppress(UserError):
            if workspace.dialect(path) is not BACKEND:
                continue
            if native_functions_for(path.parent, workspace) == native_path:
                analysis = workspace.analysis(path, BACKEND)
                assert isinstance(analysis, BackendAnalysis)
                found.append((path, analysis))
    return found
