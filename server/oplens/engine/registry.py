"""A list of dialects that imports each when it is first reached."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from oplens.engine.dialect import Dialect


class Registry(Sequence[Dialect]):
    """A check of one kind of file is spared the start-up of the dialects that follow its own."""

    def __init__(self, places: Mapping[str, str]) -> None:
        """For each dialect's name, `module:variable`."""
        self.names = tuple(places)
        self._places = tuple(places.values())

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int | slice) -> Any:
        found = self._places[index]
        return _load(found) if isinstance(found, str) else tuple(map(_load, found))


@cache
def _load(place: str) -> Dialect:
    module, _, variable = place.partition(":")
    dialect: Dialect = getattr(import_module(module), variable)
    return dialect
