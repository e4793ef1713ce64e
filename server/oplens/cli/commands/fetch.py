"""`oplens fetch`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oplens.cli.interrupting import run_until_interrupted
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.progress import ProgressLine
from oplens.cli.terminal import tell
from oplens.engine.dialect.settings_reader import FILE_NAMES
from oplens.engine.fetch.storing import fetch


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "release",
        nargs="?",
        metavar="X.Y",
        help="default: the one that the project pins, or else the newest that oplens knows",
    )
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    here = Path.cwd() / FILE_NAMES[0]
    download = workspace.dialects.fallback.download(here, workspace, arguments.release)
    tell(f"Fetching {download.title}, {download.reason}")
    line = ProgressLine()
    try:
        outcome = run_until_interrupted(fetch(download, workspace.overrides.python, line.update))
    finally:
        line.clear()
    tell(outcome)
    return 0
