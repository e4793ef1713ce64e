"""Applying edits to a text, and finding the edits between two texts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from oplens.engine.lint.diagnostics import Edit
from oplens_grammar.text import LINE_END, Span, common_ends, line_at

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# difflib is quadratic; a longer stretch of changed lines becomes one edit.
_MOST_LINES_COMPARED = 2000


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, it breaks only where editors do."""
    return _LINE.findall(text)


def line_end_at(text: str, offset: int) -> str:
    """That of the line which holds the offset, or else of the line before."""
    line = line_at(text, offset)
    found = LINE_END.match(text, line.end) or LINE_END.search(text, max(0, line.start - 2))
    return found[0] if found else "\n"


def fitted(edit: Edit, text: str) -> Edit:
    """The edit, with the line ends of the text that it is for."""
    if not LINE_END.search(edit.text):
        return edit
    return edit._replace(text=LINE_END.sub(line_end_at(text, edit.span.start), edit.text))


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Insertions at one offset keep the order in which they were given."""
    return sorted(edits, key=lambda edit: edit.span)


def by_path(edits: Iterable[Edit], home: Path | None = None) -> dict[Path, list[Edit]]:
    """`home` is the file of those that name none."""
    found: dict[Path, list[Edit]] = {}
    for edit in edits:
        path = edit.path or home
        assert path
        found.setdefault(path, []).append(edit)
    return found


def overlap(edits: Iterable[Edit]) -> bool:
    return any(one.span.end > other.span.start for one, other in pairwise(in_order(edits)))


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """The edits' texts go in as they are. They must not overlap."""
    parts: list[str] = []
    done = 0
    for span, new, _ in in_order(edits):
        parts += text[done : span.start], new
        done = span.end
    return "".join([*parts, text[done:]])


def applied(text: str, edits: Iterable[Edit]) -> str:
    """The text after a fix's edits, which take on its line ends."""
    return spliced(text, (fitted(edit, text) for edit in edits))


def edits_between(old: str, new: str) -> list[Edit]:
    """Small edits for `spliced`, so that an editor keeps its cursor and marks."""
    before, after = lines_of(old), lines_of(new)
    starts = list(accumulate(map(len, before), initial=0))
    edits = []
    for gone, come in changed_lines(before, after):
        if len(gone) == len(come):
            pairs = zip(gone, come, strict=True)
            edits += [_trimmed(starts[i], before[i], after[j]) for i, j in pairs]
        else:
            span = Span(starts[gone.start], starts[gone.stop])
            edits.append(Edit(span, "".join(after[come.start : come.stop])))
    return [edit for edit in edits if edit.text or edit.span.end > edit.span.start]


def changed_lines(before: list[str], after: list[str]) -> Iterator[tuple[range, range]]:
    """Each run of lines that differs. Lines that both sides have just once keep them in step."""
    from difflib import SequenceMatcher

    counts, new_counts = Counter(before), Counter(after)
    places = {line: j for j, line in enumerate(after) if counts[line] == new_counts[line] == 1}
    anchors = [(i, places[line]) for i, line in enumerate(before) if line in places]
    i = j = 0
    for next_i, next_j in [*anchors, (len(before), len(after))]:
        if next_j < j:
            continue
        old, new = before[i:next_i], after[j:next_j]
        if old != new and max(len(old), len(new)) > _MOST_LINES_COMPARED:
            yield range(i, next_i), range(j, next_j)
        elif old != new:
            for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
                if kind != "equal":
                    yield range(i + a, i + b), range(j + c, j + d)
        i, j = next_i + 1, next_j + 1


def _trimmed(start: int, old: str, new: str) -> Edit:
    prefix, suffix = common_ends(old, new)
    if old.endswith("\r\n") != new.endswith("\r\n"):
        # No position lies between a CR and its LF.
        prefix, suffix = min(prefix, len(old.rstrip("\r\n"))), 0
    return Edit(Span(start + prefix, start + len(old) - suffix), new[prefix : len(new) - suffix])
