"""The editor's `oplens` settings, as the engine's."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from oplens.engine.dialect import Dialect
from oplens.engine.errors import UserError
from oplens.engine.settings import Settings, parse_settings

SECTION = "oplens"
Options = dict[str, object]

_SOURCE = "editor settings"
_KEYS = {
    "torchVersion": "torch-version",
    "torchgen": "torchgen",
    "python": "python",
    "aten": "aten",
    "base": "base",
    "select": "select",
    "ignore": "ignore",
}
# Editors send these for a setting that was left alone, and they must not hide a settings file.
UNSET: tuple[object, ...] = (None, "", [], {})


def options_in(value: object) -> Options:
    """Takes the section or an object that holds it."""
    if isinstance(value, dict):
        value = value.get(SECTION, value)
    return value if isinstance(value, dict) else {}


def read_settings(
    options: Options, folder: Path, dialects: Sequence[Dialect]
) -> tuple[Settings, list[str]]:
    """The settings that are valid, and what is wrong with each of the others."""
    valid: Options = {}
    problems = []
    # Other keys are for builds, or the editor extension's own.
    for theirs, key in _KEYS.items():
        if (value := options.get(theirs)) not in UNSET:
            try:
                parse_settings({key: value}, folder, _SOURCE, dialects)
            except UserError as error:
                problems.append(str(error).replace("`torch-version`", "`torchVersion`"))
            else:
                valid[key] = value
    return parse_settings(valid, folder, _SOURCE, dialects), problems
