"""The editor's `oplens` settings, as the engine's."""

from __future__ import annotations

import re
from pathlib import Path

from oplens.engine.dialect.registry import Registry
from oplens.engine.dialect.settings_reader import parse_settings
from oplens.engine.errors import UserError
from oplens.engine.workspace.settings import Settings

SECTION = "oplens"
Options = dict[str, object]

_SOURCE = "editor settings"
_KEYS = ("python", "base", "select", "ignore")
# Editors send these for a setting that was left alone, and they must not hide a settings file.
UNSET: tuple[object, ...] = (None, "", [], {})


def camel_case(key: str) -> str:
    return re.sub(r"-(.)", lambda found: found[1].upper(), key)


def options_in(value: object) -> Options:
    """Takes the section or an object that holds it."""
    if isinstance(value, dict):
        value = value.get(SECTION, value)
    return value if isinstance(value, dict) else {}


def read_settings(options: Options, folder: Path, dialects: Registry) -> tuple[Settings, list[str]]:
    """The settings that are valid, and what is wrong with each of the others."""
    valid: Options = {}
    problems = []
    # Other keys are for builds, or the editor extension's own.
    for key in (*(each.key for each in dialects.settings), *_KEYS):
        theirs = camel_case(key)
        if (value := options.get(theirs)) not in UNSET:
            try:
                parse_settings({key: value}, folder, _SOURCE, dialects)
            except UserError as error:
                problems.append(str(error).replace(f"`{key}`", f"`{theirs}`"))
            else:
                valid[key] = value
    return parse_settings(valid, folder, _SOURCE, dialects), problems
