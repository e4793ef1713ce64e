"""`oplens stub`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from oplens.cli.operator_lookup import add_operator_arguments, look_up
from oplens.cli.terminal import emit_exactly
from oplens.engine.ide.features import Features


def add_arguments(parser: ArgumentParser) -> None:
    add_operator_arguments(parser)


def run(arguments: Namespace) -> int:
    emit_exactly(look_up(arguments, Features.stub, "stubs").text)
    return 0
