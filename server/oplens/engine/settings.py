"""Settings, from a file near the checked one and from the command line or the editor."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from oplens.engine.errors import UserError
from oplens_grammar.text import BOM

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    from oplens.engine.diagnostics import Rule
    from oplens.engine.dialect import Dialect
    from oplens.engine.files import Files

FILE_NAMES = ("oplens.toml", "pyproject.toml")

# A repository must not be able to pick a program, nor make us claim every YAML file.
_NOT_FROM_A_FILE = ("python", "dialect", "base")


class Exclusions(NamedTuple):
    """Patterns in the syntax of .gitignore, relative to a folder."""

    folder: Path
    patterns: tuple[str, ...]

    def verdict(self, path: Path, is_folder: bool = False) -> bool | None:
        """True if excluded, False if let in again by a `!` pattern, None if no pattern applies."""
        if not self.patterns or self.folder not in path.parents:
            return None
        name = path.relative_to(self.folder).as_posix() + ("/" if is_folder else "")
        return _compiled(self.patterns).check_file(name).include


@dataclass(frozen=True)
class Settings:
    """None means that a setting was not given."""

    select: tuple[str, ...] | None = None
    """Rule codes; parsing expands prefixes and names. Likewise `ignore`."""
    ignore: tuple[str, ...] | None = None
    strict: bool | None = None
    exclude: Exclusions | None = None
    torch_version: str | None = None
    torchgen: Path | None = None
    python: Path | None = None
    aten: Path | None = None
    dialect: str | None = None
    base: str | None = None
    """The git commit that files are compared with."""

    def selects(self, rule: Rule) -> bool:
        selected = self.select is None or rule.code in self.select
        return selected and rule.code not in (self.ignore or ())

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        return bool(self.exclude and self.exclude.verdict(path, is_folder))

    def overridden(self, by: Settings) -> Settings:
        given = {name: value for name, value in vars(by).items() if value is not None}
        if by.select is not None:
            given["ignore"] = by.ignore
        elif by.ignore is not None:
            given["ignore"] = (*(self.ignore or ()), *by.ignore)
        if by.torchgen or by.torch_version:
            # Both answer the question of which torchgen to follow.
            given.update(torchgen=by.torchgen, torch_version=by.torch_version)
        return replace(self, **given)


def settings_for(
    path: Path, overrides: Settings, files: Files, dialects: Sequence[Dialect]
) -> Settings:
    """The nearest settings file above `path`, with `overrides` on top. Raises UserError."""

    def read(candidate: Path) -> Settings | None:
        return files.derived(
            ("settings file", candidate), lambda: _read(candidate, files, dialects)
        )

    for folder in path.parents:
        for name in FILE_NAMES:
            if files.exists(folder / name) and (found := read(folder / name)):
                return found.overridden(overrides)
    return overrides


def parse_settings(
    mapping: Mapping[str, object], base_dir: Path, source_name: str, dialects: Sequence[Dialect]
) -> Settings:
    """Keys are spelt as in the file (`torch-version`); None counts as unset. Raises UserError."""
    known = [name.replace("_", "-") for name in vars(Settings())]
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


def all_rules(dialects: Iterable[Dialect]) -> list[Rule]:
    """In the order of their codes, and each once, though dialects may share some."""
    by_code = {rule.code: rule for dialect in dialects for rule in dialect.rules}
    return [by_code[code] for code in sorted(by_code)]


def rules_matching(selector: str, dialects: Iterable[Dialect]) -> list[Rule]:
    """The rules that a code, a prefix of codes or a name stands for. Raises UserError."""
    rules = all_rules(dialects)
    found = [r for r in rules if r.name == selector or r.code.startswith(selector.upper())]
    if not found or not selector:
        hint = did_you_mean(selector, [word for r in rules for word in (r.code, r.name)])
        raise UserError(f"unknown rule `{selector}`{hint or '; `oplens rule` lists them'}")
    return found


def did_you_mean(word: str, candidates: Sequence[str]) -> str:
    from oplens.engine.spelling import closest

    found = closest(word, candidates)
    return f"; did you mean `{found}`?" if found else ""


def _read(path: Path, files: Files, dialects: Sequence[Dialect]) -> Settings | None:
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


def _value(key: str, value: object, base_dir: Path, dialects: Sequence[Dialect]) -> object:
    if key == "strict":
        if not isinstance(value, bool):
            raise UserError("`strict` must be true or false, without quotes")
        return value
    if key in ("select", "ignore", "exclude"):
        if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
            raise UserError(f'`{key}` must be a list of strings, as in ["..."]')
        return _exclusions(value, base_dir) if key == "exclude" else _codes(value, dialects)
    if key == "torch-version":
        return _release(value)
    if not isinstance(value, str) or not value or "\0" in value:
        raise UserError(
            f"`{key}` must be a {'name' if key in ('dialect', 'base') else 'path'}, in quotes"
        )
    if key == "base":
        return value
    if key == "dialect":
        names = [dialect.name for dialect in dialects]
        if value not in names:
            hint = did_you_mean(value, names) or f"; choose from {', '.join(names)}"
            raise UserError(f"unknown dialect `{value}`{hint}")
        return value
    if key == "python" and Path(value).name == value:
        from shutil import which

        value = which(value) or value
    # Links stay unresolved: a virtual environment's interpreter is one.
    return Path(os.path.abspath(base_dir / os.path.expanduser(value)))


def _release(value: object) -> str:
    if not isinstance(value, str):
        raise UserError('`torch-version` must be in quotes, as in "2.10": as a number, that is 2.1')
    found = re.fullmatch(r"v?([0-9]+\.[0-9]+)(\.[0-9]\S*)?", value.strip())
    if not found:
        raise UserError(f"`torch-version` must be a release such as 2.10, not `{value}`")
    return found[1]


def _codes(selectors: Iterable[str], dialects: Sequence[Dialect]) -> dict[str, int]:
    """Each code that is meant, with the length of the narrowest selector that means it."""
    lengths: dict[str, int] = {}
    for selector in selectors:
        for rule in rules_matching(selector, dialects):
            length = len(rule.code if selector == rule.name else selector)
            lengths[rule.code] = max(length, lengths.get(rule.code, 0))
    return lengths


def _exclusions(patterns: Sequence[str], folder: Path) -> Exclusions:
    for pattern in patterns:
        if not _is_pattern(pattern):
            raise UserError(f"`{pattern}` in `exclude` is not a valid .gitignore pattern")
    # `./build` matches nothing in git's syntax, but what it means is plain.
    return Exclusions(folder, tuple(re.sub(r"^(!?)\./", r"\1/", each) for each in patterns))


def _is_pattern(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    # Like git, pass over a line that is no pattern.
    return GitIgnoreSpec.from_lines(filter(_is_pattern, patterns))
