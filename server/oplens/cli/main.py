"""Picks the command, imports only that one, and turns every way of ending into an exit status."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

from oplens import __version__
from oplens.cli.terminal import complain, describe_crash, emit, prepare_streams
from oplens.engine.errors import UserError

COMMANDS = {
    "check": "Lint files, folders or standard input",
    "format": "Normalise the layout of files",
    "show": "Describe an operator: its variants, C++ signatures and kernels",
    "refs": "List every place that names an operator, by kind",
    "stub": "Write the C++ definitions that an operator demands",
    "rename": "Rename an operator wherever it is certain, and list the other places",
    "build": "Run the framework's generator",
    "diff": "List the operators that differ between two versions, and what that breaks",
    "coverage": "Tabulate which operators of a tag have a kernel, a sample and a spec",
    "fetch": "Store a PyTorch release's torchgen in the cache, to check against without torch",
    "rule": "Explain a rule, or list them all",
    "server": "Run the language server on standard input and output",
}

_COULD_NOT_RUN = 2
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `{self.prog} --help`")

    def _print_message(self, message: str, file: object = None) -> None:
        # argparse's own passes over a failed write.
        emit(message, to_stderr=file is not sys.stdout)


def run() -> NoReturn:
    # Collecting cycles, and freeing every entry at exit, would be much of a short run's time.
    # A command that stays running turns the collector on again.
    gc.disable()
    prepare_streams()
    status = _status(sys.argv[1:])
    if gc.isenabled():
        sys.exit(status)
    os._exit(status)


def _status(words: list[str]) -> int:
    try:
        return _dispatch(words)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else _COULD_NOT_RUN
    except KeyboardInterrupt:
        return _INTERRUPTED
    except UserError as error:
        complain(str(error))
    except Exception as error:
        complain(describe_crash(error))
    return _COULD_NOT_RUN


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    if not words or words[0] not in COMMANDS:
        _answer_without_command(words)
    name, *rest = words
    command = import_module(f"oplens.cli.commands.{name}")
    parser = _Parser(prog=f"oplens {name}", description=f"{COMMANDS[name]}.", allow_abbrev=False)
    command.add_arguments(parser)
    # Options may stand between paths, but argparse's way to allow that loses a `--`.
    parse = parser.parse_args if "--" in rest else parser.parse_intermixed_args
    status: int = command.run(parse(rest))
    return status


def _answer_without_command(words: list[str]) -> NoReturn:
    parser = _Parser(
        prog="oplens",
        description="Language server and linter for the YAML that declares operators, "
        "and for the Python and C++ around it.",
        allow_abbrev=False,
    )
    parser.add_argument("-V", "--version", action="version", version=f"oplens {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if not words:
        parser.exit(_COULD_NOT_RUN, parser.format_help())
    if words[0].startswith("-"):
        parser.parse_known_args(words[:1])
        parser.error(f"expected a command before `{words[0]}`")
    from oplens.engine.spelling import did_you_mean

    if os.path.exists(words[0]):
        raise UserError(f"expected a command before the path, as in `oplens check {words[0]}`")
    hint = did_you_mean(words[0], list(COMMANDS)) or f"; choose from {', '.join(COMMANDS)}"
    raise UserError(f"unknown command `{words[0]}`{hint}")
