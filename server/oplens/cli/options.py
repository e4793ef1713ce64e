"""The options that every command which analyses files has, and the workspace they describe."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.errors import UserError
from oplens.engine.settings import parse_settings
from oplens.engine.workspace import Workspace

_COMMON = {
    "torchgen": ("DIR", "the folder that holds the torchgen package to follow"),
    "torch-version": ("X.Y", "follow this release's built-in profile; look for no torchgen"),
    "python": ("FILE", "the interpreter in whose environment to look for torchgen"),
    "aten": ("FILE", "the native_functions.yaml that dependent files refer to"),
    "dialect": ("NAME", f"read the files as: {', '.join(DIALECTS.names)}"),
}


def add_common_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("common options")
    for key, (placeholder, summary) in _COMMON.items():
        group.add_argument(f"--{key}", dest=key, metavar=placeholder, help=summary)


def open_workspace(arguments: Namespace, **settings: object) -> Workspace:
    """`settings` are those that come from the command's own options."""
    settings |= {key: getattr(arguments, key) for key in _COMMON}
    overrides = parse_settings(settings, Path.cwd(), "command line", DIALECTS)
    workspace = Workspace(DIALECTS, overrides)
    for key in ("torchgen", "python", "aten"):
        if (path := getattr(overrides, key)) and not workspace.files.exists(path):
            raise UserError(f"--{key} {settings[key]}: no such file or folder")
    return workspace
