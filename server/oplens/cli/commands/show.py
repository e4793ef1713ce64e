"""`oplens show`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.pages import render
from oplens.cli.terminal import emit, tell, wants_colour
from oplens.engine.errors import UserError
from oplens.operator_file import FILE_HELP, operator_file


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("operator", metavar="OP", help="`glow` for all its overloads, or `glow.out` for one")
    add("file", nargs="?", metavar="FILE", help=f"where it is declared ({FILE_HELP})")
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    path = operator_file(arguments.file, workspace)
    name = arguments.file or path
    features = workspace.features(path)
    if features is None:
        dialects = "|".join(dialect.name for dialect in workspace.dialects)
        raise UserError(
            f"{name}: not recognised as operator YAML; if it is, pass --dialect {dialects}"
        )
    try:
        pages = features.describe(arguments.operator)
    except UserError as error:
        raise UserError(f"{name}: {error}") from None
    if not pages:
        raise UserError(f"{name}: no operator `{arguments.operator}`")
    if arguments.file is None:
        tell(f"From {path}")
    colour = wants_colour()
    emit(f"\n{'-' * 80}\n\n".join(render(page, colour) for page in pages))
    return 0
