"""The editor's `oplens.build` settings. No file in a repository is ever read for them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from oplens.engine.build.builder import FLAGS, BuildOptions
from oplens.lsp.state.editor_settings import UNSET, Options, camel_case

_FLAGS = {camel_case(flag): flag for flag in FLAGS}
_KEYS = ("onSave", "out", "command", *_FLAGS)


class BuildSettings(NamedTuple):
    trusted: bool = True
    on_save: bool = False
    """Never true without trust."""
    command: tuple[str, ...] = ()
    options: BuildOptions = BuildOptions()
    declared_trusted: bool = False
    """The client has said so itself, and has not merely left `trusted` out."""


def read_build_settings(layers: Sequence[Options], root: Path) -> tuple[BuildSettings, list[str]]:
    """The settings that are valid, and what is wrong with the others. Later layers win."""
    problems = []
    given: dict[str, Any] = {}
    for layer in layers:
        if isinstance(section := layer.get("build"), dict):
            given |= section
        elif section not in UNSET:
            problems.append('`build` must be an object, such as {"onSave": true}')
    valid: dict[str, Any] = {}
    for key, value in given.items():
        if key in _KEYS and value not in UNSET:
            if demand := _unmet_demand(key, value):
                problems.append(f"`build.{key}` must be {demand}")
            else:
                valid[key] = value

    # An editor may take later layers from the repository, so none of them can grant trust.
    answers = [layer["trusted"] for layer in layers if layer.get("trusted") is not None]
    if not all(isinstance(answer, bool) for answer in answers):
        problems.append("`trusted` must be true or false; nothing is built until it is")
    trusted = all(answer is True for answer in answers)

    usual = BuildOptions().flags
    flags = frozenset(flag for key, flag in _FLAGS.items() if valid.get(key, flag in usual))
    out = Path(os.path.abspath(root / os.path.expanduser(valid["out"]))) if "out" in valid else None
    on_save = trusted and valid.get("onSave", False)
    command = tuple(valid.get("command", ()))
    declared = trusted and layers[0].get("trusted") is True
    settings = BuildSettings(trusted, on_save, command, BuildOptions(out, flags), declared)
    return settings, [f"editor settings: {problem}" for problem in problems]


def _unmet_demand(key: str, value: object) -> str | None:
    if key == "out":
        return None if _is_argument(value) else "the path of a folder"
    if key == "command":
        fits = isinstance(value, list) and all(map(_is_argument, value)) and value[0]
        return None if fits else 'a list of arguments, such as ["ninja", "-C", "build"]'
    return None if isinstance(value, bool) else "true or false"


def _is_argument(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value
