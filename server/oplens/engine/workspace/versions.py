"""What lets an analysis follow the last one at a cost that does not grow with the file."""

from __future__ import annotations

from collections.abc import Callable, Collection, ItemsView, Iterator, Mapping, ValuesView
from typing import TypeVar, cast

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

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
        value = self._changes[key] if key in self._changes else self._shared[key]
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


class LazyTable(Table[_Key, _Value]):
    """Some values are only promised. No other value may be a string."""

    __slots__ = ("_read",)

    def __init__(self, read: Callable[[str], None]) -> None:
        super().__init__()
        self._read = read

    def promise(self, key: _Key, family: str) -> None:
        """Reading that family will set the value."""
        self[key] = cast(_Value, family)

    def __getitem__(self, key: _Key) -> _Value:
        if isinstance(family := super().__getitem__(key), str):
            self._read(family)
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        """Nothing is ever deleted from it."""
        return key in self._shared or key in self._changes

    def values(self) -> ValuesView[_Value]:
        return ValuesView(self)

    def items(self) -> ItemsView[_Key, _Value]:
        return ItemsView(self)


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
