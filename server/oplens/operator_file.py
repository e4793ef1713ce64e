"""The file in which a command such as `show` looks for an operator."""

from __future__ import annotations

from pathlib import Path

from oplens.aten.dialects import ATEN
from oplens.aten.discovery import native_functions_for
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace

FILE_HELP = f"default: the {ATEN.file_name} of --aten, this folder, its checkout or torchgen"


def declaring_file(given: str | None, workspace: Workspace) -> Path:
    """Like `operator_file`, but a folder stands for its own file or its checkout's."""
    path = operator_file(given, workspace)
    if not path.is_dir():
        return path
    inside = (path / folder / ATEN.file_name for folder in (".", *ATEN.usual_folders))
    if found := next(filter(workspace.files.exists, inside), None):
        return found
    raise UserError(f"{given} is a folder with no {ATEN.file_name}; name one of its files")


def operator_file(given: str | None, workspace: Workspace) -> Path:
    """`given` is the command's FILE, if it has one. Raises UserError."""
    if given is None:
        if found := native_functions_for(Path.cwd(), workspace):
            return found
        raise UserError(
            f"found no {ATEN.file_name} in this folder, its checkout or a torchgen; "
            "give the path of the file that declares the operators as FILE"
        )
    path = Path(given).absolute()
    if not workspace.files.exists(path):
        raise UserError(f"{given}: no such file")
    # After a link, `..` leads somewhere else than the text suggests.
    return path.resolve() if ".." in path.parts else path
