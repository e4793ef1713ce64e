"""The nearest of tens of thousands of names, quickly enough for a keystroke."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable

from oplens.engine.spelling import closest

_REACH = 16


class Names:
    """A slip leaves the start or the end of a name whole, so only such neighbours are compared."""

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(names)
        self._backwards = sorted([name[::-1] for name in self._forwards])

    def nearest(self, word: str, fits: Callable[[str], bool]) -> str | None:
        near: set[str] = set()
        for spelling in {word, word.lower()}:
            for names, step in ((self._forwards, 1), (self._backwards, -1)):
                at = bisect_left(names, spelling[::step])
                near.update(name[::step] for name in names[max(0, at - _REACH) : at + _REACH])
        near.discard(word)
        slips = [name for name in near if is_slip(word, name) and fits(name)]
        return closest(word, slips or filter(fits, near))


def is_slip(word: str, name: str) -> bool:
    """Whether one character was added, dropped, changed or swapped with the next."""
    start = 0
    while start < min(len(word), len(name)) and word[start] == name[start]:
        start += 1
    a, b = word[start:], name[start:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
