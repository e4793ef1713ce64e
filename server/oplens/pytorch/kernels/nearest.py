"""The kernels that a name may be a slip for, found quickly enough for a keystroke."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable

from oplens.engine.spelling import is_slip

_REACH = 16
_NUMBER = re.compile(r"\d+")
_DEVICES = frozenset(
    {"cpu", "cuda", "gpu", "hip", "hpu", "ipu", "meta", "mlu", "mps", "mtia", "npu", "xla", "xpu"}
)


class Names:
    """A slip leaves the start or the end of a name whole, so only such neighbours are compared."""

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(names)
        self._backwards = sorted([name[::-1] for name in self._forwards])

    def slips(self, word: str, keys: Iterable[str] = ()) -> list[str]:
        """The names that the kernel of these dispatch keys may be a slip for."""
        near: set[str] = set()
        for spelling in {word, word.lower()}:
            for names, step in ((self._forwards, 1), (self._backwards, -1)):
                at = bisect_left(names, spelling[::step])
                near.update(name[::step] for name in names[max(0, at - _REACH) : at + _REACH])
        # A composite kernel, or one without keys, is for no device: only its own name can tell.
        served = " ".join(keys).lower()
        devices = {each for each in _DEVICES if each in served} or _devices_in(word) or _DEVICES
        return sorted(
            name
            for name in near - {word}
            if is_slip(word.lower(), name.lower())
            and not _differs_in_number(word, name)
            and _devices_in(name) <= devices | _devices_in(word)
        )


def _devices_in(name: str) -> frozenset[str]:
    return _DEVICES.intersection(name.lower().split("_"))


def _differs_in_number(word: str, name: str) -> bool:
    """As `blur2d` does from `blur3d`, which is another operator."""
    return _NUMBER.findall(word) != _NUMBER.findall(name)
