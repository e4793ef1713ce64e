"""Compares a file, as it is being edited, with its text in a git commit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.compatibility.allow_list import allow_list_for
from oplens.aten.compatibility.catalogue import Catalogue, operators_of
from oplens.aten.compatibility.rules import Edited, Removed, breaking_change, removed_operator
from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens.engine.checks import Found, Place
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.git import NotInGitError, text_at
from oplens.engine.versions import Version
from oplens.engine.workspace import Workspace
from oplens_grammar.text import Buffer, Span


class _Break(NamedTuple):
    old: Operator
    new: Operator | None
    found: Found


class _Baseline:
    def __init__(self, text: Buffer, analysis: NativeAnalysis) -> None:
        self.catalogue = Catalogue(text, analysis.context, analysis)
        self._known: dict[str, tuple[Family, list[_Break]]] = {}
        self._version: Version | None = None
        self._differing: set[str] = set()

    def breaks(self, analysis: NativeAnalysis) -> Iterator[_Break]:
        old, new = self.catalogue.families, analysis.families
        changed = analysis.version.changed_since(self._version)
        keys = old.keys() if changed is None else self._differing | changed
        self._differing = {key for key in keys if key in old and new.get(key) is not old[key]}
        self._version = analysis.version
        for key in sorted(self._differing):
            before, family = old[key], new.get(key)
            if family is None:
                yield from self._family_gone(before, analysis)
            else:
                if key not in self._known or self._known[key][0] is not family:
                    self._known[key] = family, list(_within_family(before, family))
                yield from self._known[key][1]

    def _family_gone(self, before: Family, analysis: NativeAnalysis) -> Iterator[_Break]:
        place = self._stand_in(before.written[0], analysis)
        # While an entry there cannot be read, it may well be the same operator.
        is_unread = place and (op := analysis.operator_in(place)) and "func" in op.faults
        for name, old in operators_of(before).items() if place and not is_unread else ():
            if place and not old.source:
                yield from _removal(Removed(name, old, place))

    def _stand_in(self, gone: Operator, analysis: NativeAnalysis) -> Place | None:
        """The entry that now follows the last one before it that is still there."""
        blocks = self.catalogue.document.blocks
        index = blocks.index(gone.entry.block)
        earlier = (
            op
            for b in reversed(blocks[max(0, index - 50) : index])
            for op in self.catalogue.entries[b]
        )
        kept = next(filter(None, (analysis.entry_named(each.name) for each in earlier)), None)
        document = analysis.document
        start = document.start_of(kept.entry.block) + len(kept.entry.block.text) if kept else 0
        following = analysis.entries[document.block_at(start)] or list(analysis.all_entries())[:1]
        return following[0].at_name if following else Place(document.blocks[0], Span(0, 0))


def _within_family(before: Family, family: Family) -> Iterator[_Break]:
    if family.has_unread_signature:
        return
    was, now = operators_of(before), operators_of(family)
    reported: set[Operator] = set()
    for name, old in was.items():
        new = now.get(name)
        # A generated operator follows its source, and an error can keep it from being made.
        if old.source in reported or not old.schema.complete:
            continue
        if new is None and not any(group.faults for group in family.groups):
            arrivals = [each for key, each in now.items() if key not in was] or family.written
            reported.add(old)
            yield from _removal(Removed(name, old, arrivals[0].at_name))
        elif new and new.schema.text != old.schema.text:
            group = family.group_of(new)
            variants = [
                (was[key], op)
                for key, op in now.items()
                if key in was and group and op in group.written
            ]
            for finding in breaking_change.run(Edited(old, new, variants)):
                reported.add(old)
                yield _Break(old, new, (breaking_change.rule, finding))


def _removal(removed: Removed) -> Iterator[_Break]:
    for finding in removed_operator.run(removed):
        yield _Break(removed.old, None, (removed_operator.rule, finding))


def breaks_since(
    base: str, analysis: NativeAnalysis, path: Path, workspace: Workspace
) -> Iterator[Diagnostic]:
    """Raises UserError for a base that git does not know."""
    files, text = workspace.files, None
    with suppress(NotInGitError):
        text = text_at(base, path, files)
    if text is None:
        return
    baseline = files.derived(
        ("baseline", text, analysis.context), lambda: _Baseline(text, analysis)
    )
    breaks = list(baseline.breaks(analysis))
    allowed, today = allow_list_for(path, files) if breaks else None, date.today()
    for old, new, (rule, finding) in breaks:
        if not (allowed and allowed.allows(old, new, today)):
            found = finding.resolve(rule, analysis.document)
            addition = allowed.addition(old, new, today) if allowed else None
            yield found._replace(fixes=(*found.fixes, addition)) if addition else found
