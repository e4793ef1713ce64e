"""What lets an analysis follow the last one at a cost that does not grow with the file."""

from __future__ import annotations

from collections.abc import Collection, ItemsView, Iterator, Mapping, ValuesView
from typing import Any, TypeVar, overload

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_Default = TypeVar("_Default")

_MOST_CHANGES = 256
_MOST_STEPS = 16


class Table(Mapping[_Key, _Value]):
    """A mapping whose copies share all but their latest changes. No value is None."""

    __slots__ = ("_changes", "_shared")

    def __init__(self, previous: Table[_Key, _Value] | None = None) -> None:
        self._shared: dict[_Key, _Value] = {}
        self._changes: dict[_Key, _Value | None] = {}
        if previous is not None:
            self._shared, self._changes = previous._shared, previous._changes.copy()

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

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[_Key]:
        return iter(self._merged())

    def __len__(self) -> int:
        return len(self._merged())

    def values(self) -> ValuesView[_Value]:
        return self._merged().values()

    def items(self) -> ItemsView[_Key, _Value]:
        return self._merged().items()

    def settle(self) -> None:
        """Keeps the next copy cheap."""
        if len(self._changes) > _MOST_CHANGES:
            self._merged()

    def _merged(self) -> dict[_Key, _Value]:
        if self._changes:
            shared = self._shared.copy()
            for key, value in self._changes.items():
                if value is None:
                    del shared[key]
                else:
                    shared[key] = value
            self._shared, self._changes = shared, {}
        return self._shared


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
