"""`oplens diff`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from oplens.cli.change_reports import FORMATS, summary
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import Source, dialect_of
from oplens.cli.terminal import emit, tell
from oplens.engine.changes import in_order
from oplens.engine.errors import UserError
from oplens.engine.git import text_at
from oplens.engine.workspace import Workspace
from oplens.operator_file import operator_file
from oplens_grammar.text import Buffer


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="OLD and NEW; with --base, at most NEW")
    add("--base", metavar="REF", help="take OLD from this git commit; REF... for its merge base")
    add("--format", choices=FORMATS, default="text", help="how to print (default: text)")
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    names, base = arguments.files, arguments.base
    if len(names) not in ((2,) if base is None else (0, 1)):
        raise UserError("give two files, or --base and at most one; see `oplens diff --help`")
    workspace = open_workspace(arguments)
    new = _source(names[-1] if names else None, workspace)
    dialect = dialect_of(new, workspace)
    if base is None:
        old = _source(names[0], workspace)
        if (other := dialect_of(old, workspace)) is not dialect:
            raise UserError(f"cannot compare a {other.title} with a {dialect.title}")
        before = old.name, workspace.files.buffer(old.path)
    else:
        before = f"{base}:{new.name}", text_at(base, new.path, workspace.files) or Buffer("[]")
    changes = dialect.changes(
        before, (new.name, workspace.files.buffer(new.path)), new.path, workspace
    )
    if changes is None:
        raise UserError(f"{new.name}: a {dialect.title} declares no operators to compare")
    emit(FORMATS[arguments.format](in_order(changes)))
    tell(summary(changes))
    return int(not all(each.backward_compatible for each in changes))


def _source(name: str | None, workspace: Workspace) -> Source:
    path = operator_file(name, workspace)
    if path.is_dir():
        inside = (
            path / folder / d.file_name for d in workspace.dialects for folder in d.usual_folders
        )
        path = next(filter(workspace.files.exists, inside), path)
    return Source(path, name or str(path))
