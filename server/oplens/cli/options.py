"""The options that every command which analyses files has, and the workspace they describe."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.dialect.settings_reader import parse_settings
from oplens.engine.errors import UserError
from oplens.engine.workspace.cache import users_cache

_COMMON = {
    **{each.key: (each.placeholder, each.summary) for each in DIALECTS.settings},
    "python": ("FILE", "the interpreter in whose environment to look for torchgen"),
    "dialect": ("NAME", f"read the files as: {', '.join(DIALECTS.names)}"),
}


def add_common_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("common options")
    for key, (placeholder, summary) in _COMMON.items():
        group.add_argument(f"--{key}", dest=key, metavar=placeholder, help=summary)
    group.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def open_workspace(arguments: Namespace, **settings: object) -> Host:
    """`settings` are those that come from the command's own options."""
    settings |= {key: getattr(arguments, key) for key in _COMMON}
    overrides = parse_settings(settings, Path.cwd(), "command line", DIALECTS)
    workspace = Host(DIALECTS, overrides)
    workspace.top = Path.cwd()
    if not arguments.no_cache:
        workspace.sources.scans.cache = users_cache(Path.cwd())
    for key in _COMMON:
        path = overrides.value_of(key)
        if isinstance(path, Path) and not workspace.files.exists(path):
            raise UserError(f"--{key} {settings[key]}: no such file or folder")
    return workspace
