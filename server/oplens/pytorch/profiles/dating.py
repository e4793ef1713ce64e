"""Dates a whole native_functions.yaml by the operators that each release added and dropped."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from oplens.pytorch.profiles.builtin import VERSIONS, builtin

LANDMARKS = Path(__file__).with_name("landmarks.json")
"""For each release but the oldest, some operators that it added and some that it dropped."""

_FUNC = re.compile(r"""func["']?:[\s>|"'-]{1,200}([\w.]+)""")
_MOST_LACKING = 0.25


class Dating(NamedTuple):
    is_whole: bool
    """Whether the file is all of ATen, as opposed to an excerpt or a library's own operators."""
    releases: Sequence[str]
    """All that have a profile, the likeliest first."""
    between: Sequence[str] = ()
    """For a development snapshot, the releases on either side of it."""


def operator_names(text: str) -> set[str]:
    return set(_FUNC.findall(text))


def dating_of(text: str) -> Dating:
    names = operator_names(text)
    if not _is_whole(names):
        return Dating(False, VERSIONS[::-1])
    # For each step from one release to the next, which of its changes the file has.
    steps = [
        [name in names for name in each["add"]] + [name not in names for name in each["drop"]]
        for each in _landmarks()
    ]
    scores = list(accumulate((each.count(True) - each.count(False) for each in steps), initial=0))
    likeliest = scores.index(max(scores))
    between = [
        release
        for pair, changes in zip(pairwise(VERSIONS), steps, strict=True)
        if VERSIONS[likeliest] in pair and any(changes) and not all(changes)
        for release in pair
    ]
    nearest_first = sorted(VERSIONS, key=lambda each: abs(VERSIONS.index(each) - likeliest))
    return Dating(True, nearest_first, between)


def _is_whole(names: set[str]) -> bool:
    oldest = builtin(VERSIONS[0])
    usual = oldest.view_functions | oldest.no_derivative_needed
    return len(usual - {name.partition(".")[0] for name in names}) <= _MOST_LACKING * len(usual)


@cache
def _landmarks() -> list[dict[str, list[str]]]:
    changes = json.loads(LANDMARKS.read_bytes())
    return [changes[release] for release in VERSIONS[1:]]
