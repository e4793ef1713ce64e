"""Turns drafts of entries into repairs and edits."""

from __future__ import annotations

from collections.abc import Mapping

from oplens.engine.lint.diagnostics import Edit
from oplens.engine.lint.findings import Place, Repair
from oplens_grammar.text import BOM, Span
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.writing import Value, entry_lines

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


def edit_of(draft: Draft, document: ListDocument) -> Edit | None:
    """None if the draft has failed, or changes nothing."""
    change = draft.change
    return change and Edit(change[0].shifted(document.start_of(draft.block)), change[1])


def appended_entry(document: ListDocument, entry: Mapping[str, Value]) -> Edit | None:
    """After the last entry, in place of `[]`, or at the end of a file with nothing in it."""
    text, first = document.text, document.blocks[0]
    for block in reversed(document.blocks):
        if block.items or block.problems:
            last = Draft.of(block, block.items[-1] if block.items else None)
            return edit_of(last.follow_with(entry), document)
    lines, root = "\n".join(entry_lines(entry)), first.parsed.root
    if root and root.end > root.start:
        return Edit(root.span.shifted(document.starts[0]), lines) if root.kind == "list" else None
    opening = "\n" if text.removeprefix(BOM)[-1:] not in "\r\n" else ""
    return Edit(Span(len(text), len(text)), f"{opening}{lines}\n")
