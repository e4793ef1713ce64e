"""Tells the user of the places that an edit across files leaves as they are."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from oplens.engine.ide.features import Left
from oplens.engine.lint.diagnostics import Edit, Location
from oplens.engine.workspace.files import Files, decode_source
from oplens_grammar.text import LINE_END, Buffer

MOST_PLACES_NAMED = 8


def summary(lead: str, left: Iterable[Left], files: Files, edits: Sequence[Edit] = ()) -> str:
    """One sentence for each reason, as "`lead` in a/b.cpp:3 and 2 more: reason."."""
    by_reason: dict[str, list[Location]] = {}
    for location, reason in left:
        by_reason.setdefault(reason, []).append(location)
    sentences = []
    for reason, locations in by_reason.items():
        places = [
            f"{each.path.parent.name}/{each.path.name}{line_suffix(each, files, edits)}"
            for each in locations[:MOST_PLACES_NAMED]
        ]
        more = len(locations) - len(places)
        rest = f" and {more} more" if more else ""
        sentences.append(f"{lead} in {', '.join(places)}{rest}: {reason}.")
    return " ".join(sentences)


def numbered(left: Iterable[Left], files: Files) -> Iterator[tuple[Path, str, str]]:
    """The path, the `line_suffix` and the reason, once for each line, in order."""
    for path, places in groupby(sorted(left), key=lambda each: each.location.path):
        buffer, reasons = None, dict[str, str]()
        for (_, span), reason in places:
            if span.end:
                buffer = buffer or _buffer(path, files)
                reasons.setdefault(f":{buffer.line_number(span.start)}", reason)
            else:
                reasons.setdefault("", reason)
        yield from ((path, line, reason) for line, reason in reasons.items())


def _buffer(path: Path, files: Files) -> Buffer:
    """Any file can have a place that is left. The workspace need not keep or decode it."""
    try:
        return files.open.get(path) or Buffer(decode_source(path.read_bytes()))
    except OSError:
        return Buffer("")


def line_suffix(location: Location, files: Files, edits: Sequence[Edit]) -> str:
    """As `:12`, with the line that the place has after the edits. Empty for a whole file."""
    path, span = location
    if not span.end:
        return ""
    buffer = _buffer(path, files)
    line = buffer.line_number(span.start)
    for edit in edits:
        if edit.path == path and edit.span.end <= span.start:
            replaced = buffer.text[slice(*edit.span)]
            line += len(LINE_END.findall(edit.text)) - len(LINE_END.findall(replaced))
    return f":{line}"
