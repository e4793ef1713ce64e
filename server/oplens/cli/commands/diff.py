"""`oplens diff`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from oplens.cli.change_reports import FORMATS, summary
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import (
    declaring_file,
    declaring_source,
    dialect_of,
    is_own,
    projects_at,
    source_named,
)
from oplens.cli.terminal import emit, tell
from oplens.cli.walking import Source
from oplens.engine.dialect.changes import Change, in_order
from oplens.engine.dialect.host import Host
from oplens.engine.edit.occurrences import CODE_SUFFIXES
from oplens.engine.errors import UserError
from oplens.engine.lint.new_findings import workspace_at
from oplens.engine.workspace.git import text_at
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
    has_own_file = _has_own_file(names[-1] if names else None, workspace)
    changes = _in_code(names, base, workspace, has_own_file)
    if changes is None or has_own_file:
        changes = [*(changes or ()), *_in_file(names, base, workspace)]
    emit(FORMATS[arguments.format](in_order(changes)))
    tell(summary(changes))
    return int(any(each.is_breaking for each in changes))


def _in_code(
    names: list[str], base: str | None, workspace: Host, has_own_file: bool
) -> list[Change] | None:
    """None if neither version is code that defines operators."""
    paths = [source_named(name).path for name in names or ["."]]
    old, new = paths[0], paths[-1]
    if not old.exists() or old.is_dir() != new.is_dir():
        return None
    projects, earlier = projects_at(new, workspace), workspace
    if projects and base is not None:
        earlier = workspace_at(base, new, workspace)
        # Without a file to compare, only reading the code shows whether there are operators.
        if has_own_file and not earlier.files.has_changes_in(CODE_SUFFIXES, new):
            return []
    found = [each.changes_since(old, earlier) for each in projects]
    if all(each is None for each in found):
        return None
    return [change for each in found for change in each or ()]


def _has_own_file(name: str | None, workspace: Host) -> bool:
    if name is None:
        found = declaring_file(None, workspace)
        return bool(found and is_own(found, Path.cwd()))
    return any(workspace.dialects.usual_files([source_named(name).path]))


def _in_file(names: list[str], base: str | None, workspace: Host) -> list[Change]:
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
        kind = "this code" if dialect.is_ordinary_code else f"a {dialect.title}"
        raise UserError(f"{new.name}: {kind} declares no operators to compare")
    return changes


def _source(name: str | None, workspace: Host) -> Source:
    """A folder stands for the first file of any dialect that it has."""
    if name is None or not os.path.isdir(name):
        return declaring_source(name, workspace)
    path = source_named(name).path
    return Source(next(workspace.dialects.usual_files([path]), path), name)
