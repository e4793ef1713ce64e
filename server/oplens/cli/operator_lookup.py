"""The `OP [FILE]` of the commands that are about one operator."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TypeVar

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import Source, dialect_of
from oplens.cli.terminal import tell
from oplens.engine.errors import UserError
from oplens.engine.features import Features
from oplens.operator_file import FILE_HELP, operator_file

_T = TypeVar("_T")


def add_operator_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("operator", metavar="OP", help="`glow` for all its overloads, or `glow.out` for one")
    add("file", nargs="?", metavar="FILE", help=f"where it is declared ({FILE_HELP})")
    add_common_options(parser)


def look_up(arguments: Namespace, ask: Callable[[Features, str], _T | None]) -> _T:
    """What `ask` says about the operator. Raises UserError where that is nothing."""
    workspace = open_workspace(arguments)
    path = operator_file(arguments.file, workspace)
    source = Source(path, arguments.file or str(path))
    dialect_of(source, workspace)
    features = workspace.features(path) or Features()
    try:
        answer = ask(features, arguments.operator)
    except UserError as error:
        raise UserError(f"{source.name}: {error}") from None
    if not answer:
        raise UserError(f"{source.name}: no operator `{arguments.operator}`")
    if arguments.file is None:
        tell(f"From {path}")
    return answer
