"""How the operators of two versions of a file differ."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

ChangeKind = Literal["added", "removed", "signature", "metadata"]

_SIMILAR_NAME = 0.6


class Refusal(NamedTuple):
    """Why the project's build refuses a change until more is done."""

    messages: tuple[str, ...]
    """Each with its remedy."""
    breaks_abi: bool
    """Code that was compiled against the old version would stop working."""


class Change(NamedTuple):
    operator: str
    kind: ChangeKind
    old: str | None
    """The signature; None for an operator that was added. Likewise `new`."""
    new: str | None
    backward_compatible: bool
    """Programs written for the old version work with the new."""
    forward_compatible: bool
    details: tuple[str, ...] = ()
    """What breaks comes first."""
    counterpart: str | None = None
    """The operator that this was probably renamed to, or from."""
    refusal: Refusal | None = None

    @property
    def is_breaking(self) -> bool:
        return not self.backward_compatible or bool(self.refusal and self.refusal.breaks_abi)


def added(operator: str, signature: str) -> Change:
    return Change(operator, "added", None, signature, True, False)


def removed(operator: str, signature: str) -> Change:
    return Change(operator, "removed", signature, None, False, True)


def with_renames(changes: list[Change]) -> list[Change]:
    """Pairs a removal with an addition that has its arguments and a similar name."""
    arrivals: dict[str, list[str]] = {}
    for change in changes:
        if change.kind == "added" and change.new:
            arrivals.setdefault(change.new.partition("(")[2], []).append(change.operator)
    scored = [
        (SequenceMatcher(None, change.operator, name).ratio(), change.operator, name)
        for change in changes
        if change.kind == "removed" and change.old
        for name in arrivals.get(change.old.partition("(")[2], ())[:100]
    ]
    counterparts: dict[str, str] = {}
    for score, old, new in sorted(scored, reverse=True):
        is_alike = score >= _SIMILAR_NAME or old.partition(".")[0] == new.partition(".")[0]
        if is_alike and old not in counterparts and new not in counterparts:
            counterparts |= {old: new, new: old}
    return [each._replace(counterpart=counterparts.get(each.operator)) for each in changes]


def in_order(changes: list[Change]) -> list[Change]:
    """Those that the build refuses first, then the breaking ones."""
    rank: Mapping[ChangeKind, int] = {"removed": 0, "signature": 1, "added": 2, "metadata": 3}
    return sorted(
        changes, key=lambda c: (not c.refusal, c.backward_compatible, rank[c.kind], c.operator)
    )
