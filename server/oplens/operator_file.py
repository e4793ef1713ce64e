"""The file in which a command such as `show` looks for an operator."""

from __future__ import annotations

from pathlib import Path

from oplens.aten.dialects import ATEN
from oplens.aten.discovery import native_functions_for
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace

FILE_HELP = f"default: the {ATEN.file_name} of --aten, this folder, its checkout or torchgen"


def operator_file(given: str | None, workspace: Workspace) -> Path:
    """`given` is the command's FILE, if it has one. Raises UserError."""
    if given is None:
        if found := native_functions_for(Path.cwd(), workspace):
            return found
        raise UserError(
            f"found no {ATEN.file_name} in this folder, its checkout or a torchgen; "
            "name the file after the operator"
        )
    path = Path(given).absolute()
    if not workspace.files.exists(path):
        raise UserError(f"{given}: no such file")
    # After a link, `..` leads somewhere else than the text suggests.
    return path.resolve() if ".." in path.parts else path
