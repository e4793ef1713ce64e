"""What lets an analysis follow the last one at a cost that does not grow with the file."""

from __future__ import annotations

from collections.abc import Collection
from typing import Generic, TypeVar, overload

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_Default = TypeVar("_Default")

_MOST_CHANGES = 256
_MOST_STEPS = 16


class Table(Generic[_Key, _Value]):
    """A look-up table whose copies share all but their latest changes."""

    __slots__ = ("_changes", "_shared")

    def __init__(self, previous: Table[_Key, _Value] | None = None) -> None:
        self._shared: dict[_Key, _Value] = previous._shared if previous else {}
        self._changes: dict[_Key, _Value | None] = previous._changes.copy() if previous else {}

    def __getitem__(self, key: _Key) -> _Value:
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: _Key, value: _Value) -> None:
        self._changes[key] = value

    def __delitem__(self, key: _Key) -> None:
        if key in self._shared:
            self._changes[key] = None
        else:
            del self._changes[key]

    @overload
    def get(self, key: _Key) -> _Value | None: ...

    @overload
    def get(self, key: _Key, default: _Default) -> _Value | _Default: ...

    def get(self, key: _Key, default: object = None) -> object:
        value = self._changes[key] if key in self._changes else self._shared.get(key)
        return default if value is None else value

    def settle(self) -> None:
        """Keeps the next copy cheap."""
        if len(self._changes) > _MOST_CHANGES:
            shared = self._shared.copy()
            for key, value in self._changes.items():
                if value is None:
                    del shared[key]
                else:
                    shared[key] = value
            self._shared, self._changes = shared, {}


class Version:
    """Stands for one analysis without keeping it alive, and knows the steps that led to it."""

    __slots__ = ("_name", "_steps")

    def __init__(self, previous: Version | None, changed: Collection[str]) -> None:
        self._name = object()
        self._steps: list[tuple[object, Collection[str]]] = (
            [(previous._name, changed), *previous._steps[:_MOST_STEPS]] if previous else []
        )

    def changed_since(self, earlier: Version | None) -> set[str] | None:
        """The keys of the families that may differ. None if any of them may."""
        changed: set[str] = set()
        if earlier is self:
            return changed
        for name, keys in self._steps:
            changed.update(keys)
            if earlier and name is earlier._name:
                return changed
        return None
