"""`oplens show`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from oplens.cli.operator_lookup import add_operator_arguments, look_up
from oplens.cli.pages import render
from oplens.cli.terminal import emit
from oplens.engine.ide.features import Features


def add_arguments(parser: ArgumentParser) -> None:
    add_operator_arguments(parser)


def run(arguments: Namespace) -> int:
    pages = look_up(arguments, Features.describe, "operator pages")
    emit(f"\n{'-' * 80}\n\n".join(map(render, pages)))
    return 0
