"""Where the pieces of a text start, kept up through edits without moving each start."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import overload


class Offsets(Sequence[int]):
    """The start of each piece, and then the end of the last. Immutable.

    Those from `_gap` on are stored `_lag` too low, so typing in one place rewrites none of them.
    """

    __slots__ = ("_gap", "_lag", "_stored")

    def __init__(self, origin: int, lengths: Iterable[int] = ()) -> None:
        self._stored = array("q", accumulate(lengths, initial=origin))
        self._gap = self._lag = 0

    def __len__(self) -> int:
        return len(self._stored)

    @overload
    def __getitem__(self, index: int) -> int: ...

    @overload
    def __getitem__(self, index: slice) -> list[int]: ...

    def __getitem__(self, index: int | slice) -> int | list[int]:
        if isinstance(index, slice):
            return [self[each] for each in range(*index.indices(len(self)))]
        stored = self._stored[index]
        return stored + self._lag if index % len(self._stored) >= self._gap else stored

    def __iter__(self) -> Iterator[int]:
        return chain(self._stored[: self._gap], map(self._lag.__add__, self._stored[self._gap :]))

    def replaced(self, first: int, last: int, start: int, lengths: Iterable[int]) -> Offsets:
        """With other pieces, the first at `start`, in place of those from `first` up to `last`."""
        made = Offsets(start, lengths)
        stored, gap, lag = self._stored, self._gap, self._lag
        end = made._stored.pop()
        before, after = stored[:first], stored[last:]
        if lag and gap < first:
            before[gap:] = array("q", map(lag.__add__, before[gap:]))
        if lag and gap > last:
            after[: gap - last] = array("q", map(lag.__rsub__, after[: gap - last]))
        made._gap, made._lag = first + len(made._stored), end - after[0]
        made._stored = before + made._stored + after
        return made
