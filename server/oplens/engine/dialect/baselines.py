"""A list of entries as a git commit has it, for comparing with the file that is being edited."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Generic, TypeVar

from oplens.engine.dialect.list_analysis import Entry, Family, ListAnalysis
from oplens.engine.errors import NotInGitError
from oplens.engine.lint.findings import Place
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.git import AUTOMATIC, text_at
from oplens_grammar.text import Buffer, Span

_Verdict = TypeVar("_Verdict")


def base_text(base: str, path: Path, files: Files) -> Buffer | None:
    """None for a new file, or an automatic base outside git. Raises UserError."""
    try:
        return text_at(base, path, files)
    except NotInGitError:
        if base == AUTOMATIC:
            return None
        raise


class Baseline(Generic[Entry, Family, _Verdict]):
    """Follows the edits of a file, and keeps none of its analyses alive.

    `old` should be made from an analysis of the file, so that the two share their unchanged
    families. `judge` compares the old and the new form of any other, once for each edit of it.
    """

    def __init__(
        self, old: ListAnalysis[Entry, Family], judge: Callable[[Family, Family], _Verdict]
    ) -> None:
        self.old = old
        self._judge = judge
        self._differences: ByFamily[tuple[Family, _Verdict | None]] = ByFamily()
        self._anchors: dict[Entry, Entry | None] = {}
        self._anchored_on: set[str] = set()
        """The families whose edits can move an anchor."""
        self._after_anchor: dict[Entry | None, tuple[Entry | None, Place]] = {}

    def differences(
        self, analysis: ListAnalysis[Entry, Family]
    ) -> list[tuple[Family, _Verdict | None]]:
        """Each old family that may have changed, with its verdict, or None if it is gone."""

        def difference(key: str) -> tuple[Family, _Verdict | None] | None:
            old, new = self.old.families.get(key), analysis.families.get(key)
            if old is None or new is old:
                return None
            return old, None if new is None else self._judge(old, new)

        changed = self._differences.follow(difference, self.old, analysis)
        if not self._anchored_on.isdisjoint(changed):
            self._anchors, self._anchored_on = {}, set()
        self._after_anchor = {}
        results = self._differences.results
        return [results[key] for key in sorted(results)]

    def stand_in(
        self,
        gone: Entry,
        analysis: ListAnalysis[Entry, Family],
        successor: Callable[[Entry], Entry | None],
    ) -> tuple[Entry | None, Place]:
        """The entry that now stands where `gone` was, if any is left, and the empty gap there.

        Both follow the last entry before `gone` that has a `successor` in `analysis`, which
        is the one last given to `differences`.
        """
        anchor = self._anchor(gone, successor)
        if anchor not in self._after_anchor:
            kept = successor(anchor) if anchor else None
            self._after_anchor[anchor] = self._after(kept, analysis)
        return self._after_anchor[anchor]

    def _anchor(self, gone: Entry, successor: Callable[[Entry], Entry | None]) -> Entry | None:
        """The last old entry before `gone` that has a successor. A run of gone ones shares it."""
        passed, entry = [], gone
        while entry not in self._anchors:
            passed.append(entry)
            earlier = self._earlier.get(entry)
            if earlier is not None:
                self._anchored_on.add(self.old.family_key(earlier))
            if earlier is None or successor(earlier):
                self._anchors[entry] = earlier
            else:
                entry = earlier
        self._anchors.update(dict.fromkeys(passed, self._anchors[entry]))
        return self._anchors[gone]

    @cached_property
    def _earlier(self) -> dict[Entry, Entry]:
        return {entry: earlier for earlier, entry in pairwise(self.old.all_entries())}

    def _after(
        self, kept: Entry | None, analysis: ListAnalysis[Entry, Family]
    ) -> tuple[Entry | None, Place]:
        document, start = analysis.document, 0
        if kept:
            block = kept.block
            start = document.start_of(block) + len(block.text)
        block = document.block_at(start)
        near = next(iter(analysis.entries[block] or analysis.all_entries()), None)
        block = block if near is None else near.block
        at = len(block.text.rstrip()) if kept and start == len(document.text) else 0
        return near, Place(block, Span(at, at))

    def is_new(self, entry: Entry) -> bool:
        """No operator of its family is in the base, so it may be a renamed one."""
        return self.old.family_key(entry) not in self.old.families
