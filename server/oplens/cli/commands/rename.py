"""`oplens rename`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.rewriting import Change, replace_files, stopping_cleanly, unified_diff
from oplens.cli.sources import declaring_source, dialect_of
from oplens.cli.terminal import emit, emit_exactly, printable, tell
from oplens.cli.walking import Source
from oplens.dialects import DIALECTS
from oplens.engine.edit.edits import by_path, spliced
from oplens.engine.edit.left import numbered
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Features, Renaming
from oplens.engine.lint.diagnostics import Edit
from oplens.engine.workspace.files import Files
from oplens_grammar.text import Span
from oplens_grammar.tokens import counted, quoted


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="`glow` for an operator, or `glow.dim` for an overload's name")
    add("new", metavar="NEW", help="as `shine`, or `glow.axis`")
    default = f"the {DIALECTS.fallback.file_name} of the current folder or its checkout"
    add("file", nargs="?", metavar="FILE", help=f"where it is declared (default: {default})")
    add("--diff", action="store_true", help="print the changes as a diff, and change nothing")
    add_common_options(parser)


@stopping_cleanly("either all files are renamed, or none")
def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    source = declaring_source(arguments.file, workspace)
    dialect_of(source, workspace)
    features = workspace.features(source.path) or Features()
    try:
        text = workspace.files.buffer(source.path).text
        edits, left = _renaming(features, text, arguments.old, arguments.new)
    except UserError as error:
        raise UserError(f"cannot rename {quoted(arguments.old)}: {error}") from None
    changes = _changes(edits, workspace.files)
    listing = [
        printable(f"{_shown(path)}{line}: {reason}") + "\n"
        for path, line, reason in numbered(left, workspace.files)
    ]
    if arguments.diff:
        emit_exactly(
            "".join(unified_diff(each.source.name, each.old, each.new) for each in changes)
        )
    else:
        replace_files(changes)
    verb = "Would change" if arguments.diff else "Changed"
    done = f"{verb} {counted(len(edits), 'place')} in {counted(len(changes), 'file')}"
    try:
        emit("".join(listing), to_stderr=arguments.diff)
    finally:
        tell(f"{done}; {counted(len(listing), 'line')} left to you.")
    return int(arguments.diff and bool(changes))


def _renaming(features: Features, text: str, old: str, new: str) -> Renaming:
    stem, dot, _ = old.partition(".")
    if dot:
        new_stem, _, new = new.partition(".")
        if new_stem != stem or not new:
            raise UserError(
                f"name the operator alone, as {quoted(stem)}, or give its overload a new name, "
                f"as {quoted(stem + '.other')}"
            )
    span = _declaration(features, text, old)
    offset = span.end if dot else span.start
    if features.renamable(offset) is None:
        raise UserError("oplens has no rename for this kind of file")
    return features.rename(offset, new)


def _declaration(features: Features, text: str, name: str) -> Span:
    for entry in features.symbols():
        for item in (entry, *entry.children):
            written = text[slice(*item.name_span)]
            if item.kind == "operator" and name in (written, written.partition(".")[0]):
                return item.name_span
    # This raises for a near miss.
    features.describe(name)
    raise UserError("the file has no entry of that name")


def _changes(edits: list[Edit], files: Files) -> list[Change]:
    changes = []
    for path, own in sorted(by_path(edits).items()):
        text = files.buffer(path).text
        changes.append(Change(Source(path, _shown(path)), text, spliced(text, own)))
    return changes


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.drive == Path.cwd().drive else str(path)
