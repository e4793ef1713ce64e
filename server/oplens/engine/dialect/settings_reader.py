"""Reads settings from a file, the command line or the editor, and validates them."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oplens.engine.errors import UserError
from oplens.engine.spelling import did_you_mean
from oplens.engine.workspace.exclusions import Exclusions, is_pattern
from oplens.engine.workspace.settings import Settings, parse_path
from oplens_grammar.text import BOM

if TYPE_CHECKING:
    from oplens.engine.dialect.dialect import AnyDialect
    from oplens.engine.dialect.registry import Registry
    from oplens.engine.lint.diagnostics import Rule
    from oplens.engine.workspace.files import Files

FILE_NAMES = ("oplens.toml", "pyproject.toml")

_KEYS = ("select", "ignore", "strict", "exclude", "python", "dialect", "base")
# A repository must not be able to pick a program, nor make us claim every YAML file.
_NOT_FROM_A_FILE = ("python", "dialect", "base")


def settings_in(folder: Path, overrides: Settings, files: Files, dialects: Registry) -> Settings:
    """The nearest settings file at or above the folder, under `overrides`. Raises UserError."""

    def read(path: Path) -> Settings | None:
        return files.derived(("settings file", path), lambda: _read(path, files, dialects))

    for each in (folder, *folder.parents):
        for name in FILE_NAMES:
            if files.exists(each / name) and (found := read(each / name)):
                return found.overridden(overrides, dialects.settings)
    return overrides


def parse_settings(
    mapping: Mapping[str, object], base_dir: Path, source_name: str, dialects: Registry
) -> Settings:
    """Keys are spelt as in the file; None counts as unset. Raises UserError."""
    known = [*_KEYS, *(each.key for each in dialects.settings)]
    values: dict[str, Any] = {}
    try:
        for key, value in mapping.items():
            if key not in known:
                raise UserError(f"unknown setting `{key}`{did_you_mean(key, known)}")
            if value is not None:
                values[key.replace("-", "_")] = _value(key, value, base_dir, dialects)
    except UserError as error:
        raise UserError(f"{source_name}: {error}") from None
    select, ignore = values.get("select"), values.get("ignore")
    if select is not None:
        values["select"] = tuple(select)
    if ignore is not None:
        # The narrower selector wins, so that one rule can be picked out of an ignored group.
        values["ignore"] = tuple(
            code for code, length in ignore.items() if length >= (select or {}).get(code, 0)
        )
    return Settings(**values)


def all_rules(dialects: Iterable[AnyDialect]) -> list[Rule]:
    """In the order of their codes, and each once, though dialects may share some."""
    by_code = {rule.code: rule for dialect in dialects for rule in dialect.rules}
    return [by_code[code] for code in sorted(by_code)]


def rules_matching(selector: str, dialects: Iterable[AnyDialect]) -> list[Rule]:
    """The rules that a code, a prefix of codes or a name stands for. Raises UserError."""
    rules = all_rules(dialects)
    found = [r for r in rules if r.name == selector or r.code.startswith(selector.upper())]
    if not found or not selector:
        hint = did_you_mean(selector, [word for r in rules for word in (r.code, r.name)])
        raise UserError(f"unknown rule `{selector}`{hint or '; `oplens rule` lists them'}")
    return found


def _read(path: Path, files: Files, dialects: Registry) -> Settings | None:
    text = files.saved(path).text.removeprefix(BOM)
    shared = path.name == "pyproject.toml"
    if shared and "oplens" not in text:
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        table: Any = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid TOML: {error}") from None
    tools = table.get("tool")
    nested = tools.get("oplens") if isinstance(tools, dict) else None
    if shared:
        if nested is None:
            return None
        if not isinstance(nested, dict):
            raise UserError(f"{path}: `tool.oplens` must be a table")
        table = nested
    elif nested is not None:
        raise UserError(f"{path}: remove `[tool.oplens]`; in this file, settings need no heading")
    for key in _NOT_FROM_A_FILE:
        if key in table:
            raise UserError(f"{path}: `{key}` can only be set on the command line or in the editor")
    return parse_settings(table, path.parent, str(path), dialects)


def _value(key: str, value: object, base_dir: Path, dialects: Registry) -> object:
    if key == "strict":
        if not isinstance(value, bool):
            raise UserError("`strict` must be true or false, without quotes")
        return value
    if key in ("select", "ignore", "exclude"):
        if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
            raise UserError(f'`{key}` must be a list of strings, as in ["..."]')
        return _exclusions(value, base_dir) if key == "exclude" else _codes(value, dialects)
    for setting in dialects.settings:
        if key == setting.key:
            return setting.parse(key, value, base_dir)
    if key == "python":
        if isinstance(value, str) and Path(value).name == value and "\0" not in value:
            from shutil import which

            value = which(value) or value
        return parse_path(key, value, base_dir)
    if not isinstance(value, str) or not value or "\0" in value:
        raise UserError(f"`{key}` must be a name, in quotes")
    if key == "dialect" and value not in dialects.names:
        hint = did_you_mean(value, dialects.names) or f"; choose from {', '.join(dialects.names)}"
        raise UserError(f"unknown dialect `{value}`{hint}")
    return value


def _codes(selectors: Iterable[str], dialects: Registry) -> dict[str, int]:
    """Each code that is meant, with the length of the narrowest selector that means it."""
    lengths: dict[str, int] = {}
    for selector in selectors:
        for rule in rules_matching(selector, dialects):
            length = len(rule.code if selector == rule.name else selector)
            lengths[rule.code] = max(length, lengths.get(rule.code, 0))
    return lengths


def _exclusions(patterns: Sequence[str], folder: Path) -> Exclusions:
    for pattern in patterns:
        if not is_pattern(pattern):
            raise UserError(f"`{pattern}` in `exclude` is not a valid .gitignore pattern")
    # `./build` matches nothing in git's syntax, but what it means is plain.
    return Exclusions(folder, tuple(re.sub(r"^(!?)\./", r"\1/", each) for each in patterns))
