"""Turns drafts of entries into repairs."""

from __future__ import annotations

from oplens.engine.lint.findings import Place, Repair
from oplens_grammar.yaml.draft import Draft

Repairs = tuple[Repair, ...]
"""Best first. They add up with `+`, and one that cannot be made is simply absent."""


def mend(title: str, *drafts: Draft, safe: bool = False) -> Repairs:
    """One draft for each entry that changes."""
    edits = []
    for draft in drafts:
        if draft.entry is None:
            return ()
        if change := draft.change:
            edits.append((Place(draft.block, change[0]), change[1]))
    return (Repair(title, tuple(edits), safe),) if edits else ()


def offer(title: str, *drafts: Draft) -> Repairs:
    """For a choice that only the author can make."""
    return by_hand(mend(title, *drafts))


def by_hand(repairs: Repairs, when: bool = True) -> Repairs:
    """Keeps repairs out of bulk fixing, where they are one guess among several."""
    return tuple(each._replace(automatic=False) for each in repairs) if when else repairs
