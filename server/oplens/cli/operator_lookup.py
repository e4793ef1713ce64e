"""The `OP [FILE]` of the commands that are about one operator."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TypeVar

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import Source, dialect_of
from oplens.cli.terminal import tell
from oplens.cli.walking import YAML_SUFFIXES
from oplens.engine.errors import UserError
from oplens.engine.features import Features
from oplens.operator_file import FILE_HELP, declaring_file

_T = TypeVar("_T")


def add_operator_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("operator", metavar="OP", help="`glow` for all its overloads, or `glow.out` for one")
    add("file", nargs="?", metavar="FILE", help=f"where it is declared ({FILE_HELP})")
    add_common_options(parser)


def look_up(arguments: Namespace, ask: Callable[[Features, str], _T | None], offer: str) -> _T:
    """What a file's own form of `ask`, a method of Features, says about the operator.

    Raises UserError where that is nothing. `offer` names what is asked for.
    """
    if arguments.operator.endswith(YAML_SUFFIXES) and os.path.isfile(arguments.operator):
        raise UserError(f"{arguments.operator} is a file; the operator's name comes first")
    workspace = open_workspace(arguments)
    path = declaring_file(arguments.file, workspace)
    is_named = arguments.file is not None and not os.path.isdir(arguments.file)
    source = Source(path, arguments.file if is_named else str(path))
    dialect_of(source, workspace)
    features = workspace.features(path) or Features()
    own: Callable[[Features, str], _T | None] = getattr(type(features), ask.__name__)
    if own is ask:
        raise UserError(f"{source.name}: oplens has no {offer} for this kind of file")
    try:
        answer = own(features, arguments.operator)
    except UserError as error:
        raise UserError(f"{source.name}: {error}") from None
    if not answer:
        raise UserError(f"{source.name}: no operator `{arguments.operator}`")
    if not is_named:
        tell(f"From {path}")
    return answer
