"""The `OP [FILE]` of the commands that are about one operator."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, TypeVar, cast

from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.sources import (
    declaring_file,
    declaring_source,
    dialect_of,
    is_own,
    no_file,
    projects_at,
    source_named,
)
from oplens.cli.terminal import tell
from oplens.cli.walking import YAML_SUFFIXES
from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Features

_T = TypeVar("_T")


def add_operator_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("operator", metavar="OP", help="`glow` for all its overloads, or `glow.out` for one")
    fallback = DIALECTS.fallback
    default = f"this project's code, and the {fallback.file_name} of {fallback.file_help}"
    add("file", nargs="?", metavar="FILE", help=f"where it is declared (default: {default})")
    add_common_options(parser)


def look_up(
    arguments: Namespace,
    ask: Callable[..., _T | None],
    offer: str,
    *more: object,
    workspace: Host | None = None,
) -> _T:
    """What `ask`, a method of Features, says about the operator, in its file or its project.

    Raises UserError where that is nothing. `offer` names what is asked for. `ask` is given
    the operator's name, and then `more`.
    """
    if arguments.operator.endswith(YAML_SUFFIXES) and os.path.isfile(arguments.operator):
        raise UserError(f"{arguments.operator} is a file; the operator's name comes first")
    workspace = workspace or open_workspace(arguments)
    given, name = arguments.file, arguments.operator
    place = source_named(given or ".").path
    projects = [each for each in projects_at(place, workspace) if _has(each, ask)]
    if not projects:
        return _from_file(arguments, ask, offer, more, workspace)
    found: list[Any] = []
    problem = UserError(f"{given}: no operator `{name}`")
    declaring = declaring_file(given, workspace) if place.is_dir() else None
    is_at_home = declaring and is_own(declaring, place)
    if declaring:
        try:
            found += cast("list[Any]", _from_file(arguments, ask, offer, more, workspace))
        except UserError as error:
            problem = error
    elif place.is_dir():
        problem = UserError(f"no custom operator `{name}` here, and {no_file(given, workspace)}")
    # A project's own operator comes before its namesake in the framework that it depends on.
    for project in [] if found and is_at_home else projects:
        try:
            found[:0] = getattr(project, ask.__name__)(name, *more)
        except UserError as error:
            problem = problem if is_at_home else error
    if not found:
        raise problem
    return cast(_T, found)


def _has(features: Features, ask: Callable[..., object]) -> bool:
    return getattr(type(features), ask.__name__) is not ask


def _from_file(
    arguments: Namespace,
    ask: Callable[..., _T | None],
    offer: str,
    more: tuple[object, ...],
    workspace: Host,
) -> _T:
    source = declaring_source(arguments.file, workspace)
    dialect_of(source, workspace)
    features = workspace.features(source.path) or Features()
    if not _has(features, ask):
        raise UserError(f"{source.name}: oplens has no {offer} for this kind of file")
    try:
        answer: _T | None = getattr(features, ask.__name__)(arguments.operator, *more)
    except UserError as error:
        raise UserError(f"{source.name}: {error}") from None
    if not answer:
        raise UserError(f"{source.name}: no operator `{arguments.operator}`")
    if source.name != arguments.file:
        tell(f"From {source.path}")
    return answer
