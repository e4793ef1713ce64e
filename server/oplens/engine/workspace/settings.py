"""Settings, from a file near the checked one and from the command line or the editor."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from oplens.engine.errors import UserError

if TYPE_CHECKING:
    from oplens.engine.lint.diagnostics import Rule
    from oplens.engine.workspace.exclusions import Exclusions


_T = TypeVar("_T")


@dataclass(frozen=True)
class Setting(Generic[_T]):
    """One that a framework adds, as a key of settings files, an option and an editor's setting."""

    key: str
    placeholder: str
    summary: str
    parse: Callable[[str, object, Path], _T]
    """Takes the key, the value and the folder that paths start from. Raises UserError."""
    rival: str = ""
    """The key of a setting that answers the same question, and that overriding this one unsets."""

    def of(self, settings: Settings) -> _T | None:
        return cast("_T | None", settings.value_of(self.key))


class Settings:
    """Never changed once made. None means that a setting was not given."""

    select: tuple[str, ...] | None = None
    """Rule codes; parsing expands prefixes and names. Likewise `ignore`."""
    ignore: tuple[str, ...] | None = None
    strict: bool | None = None
    exclude: Exclusions | None = None
    python: Path | None = None
    dialect: str | None = None
    base: str | None = None
    """The git commit that files are compared with."""

    def __init__(self, **given: object) -> None:
        """Takes the settings above, and those that frameworks add, with `_` for `-`."""
        vars(self).update((name, value) for name, value in given.items() if value is not None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def value_of(self, key: str) -> object:
        return vars(self).get(key.replace("-", "_"))

    def changed(self, **given: object) -> Settings:
        return Settings(**(vars(self) | given))

    def selects(self, rule: Rule) -> bool:
        selected = self.select is None or rule.code in self.select
        return selected and rule.code not in (self.ignore or ())

    def excludes(self, path: Path, is_folder: bool = False) -> bool:
        return bool(self.exclude and self.exclude.verdict(path, is_folder))

    def overridden(self, by: Settings, added: Iterable[Setting[Any]]) -> Settings:
        given = {each.rival.replace("-", "_"): None for each in added if each.of(by)} | vars(by)
        if by.select is not None:
            given["ignore"] = by.ignore
        elif by.ignore is not None:
            given["ignore"] = (*(self.ignore or ()), *by.ignore)
        return self.changed(**given)


def parse_path(key: str, value: object, folder: Path) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise UserError(f"`{key}` must be a path, in quotes")
    # Links stay unresolved: a virtual environment's interpreter is one.
    return Path(os.path.abspath(folder / os.path.expanduser(value)))
