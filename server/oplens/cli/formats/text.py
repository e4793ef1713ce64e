"""For people: each finding with its source line, and carets under the token."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from oplens.cli.outcome import Outcome, Region, Reported
from oplens.cli.terminal import painted, printable
from oplens.engine.lint.diagnostics import Severity

_BOLD, _GUTTER, _NOTE = "1", "1;34", "1;36"
_STYLES = {Severity.ERROR: "1;31", Severity.WARNING: "1;33"}
_CUT = "..."
_TAB = "    "
_WIDTH_OFF_TERMINAL = 140
_NARROWEST = 40


def render(outcome: Outcome) -> str:
    columns = _WIDTH_OFF_TERMINAL
    with suppress(OSError):
        columns = os.get_terminal_size(1).columns or columns
    return "".join(_finding(each, max(columns, _NARROWEST)) for each in outcome.findings)


def _finding(finding: Reported, columns: int) -> str:
    rule, place, message, notes, remedies = finding
    digits = max(len(str(each.line)) for each in (place, *(note.place for note in notes)))
    margin = painted(_GUTTER, f"{'':{digits + 1}} |")

    def block(place: Region, label: str, message: str, style: str, marker: str) -> list[str]:
        source, indent, length = _window(place, columns - len(f"{'':{digits + 1}} | "))
        heading = painted(style, f"{label}:")
        return [
            f"{painted(_BOLD, printable(f'{place}:'))} {heading} {printable(message)}",
            f"{painted(_GUTTER, f'{place.line:{digits + 1}} |')} {source}".rstrip(),
            f"{margin} {' ' * indent}{painted(style, marker * length)}",
        ]

    label = f"{rule.severity.value}[{rule.code}]"
    lines = block(place, label, message, _STYLES[rule.severity], "^")
    for note in notes:
        lines += block(note.place, "note", note.message, _NOTE, "-")
    for remedy in remedies[:1]:
        how = "--fix" if remedy.safe else "--fix --unsafe-fixes"
        how = how if remedy.automatic else "in an editor"
        lines.append(f"{painted(_NOTE, 'help:')} {printable(remedy.title)} ({how})")
    return "\n".join(lines) + "\n\n"


def _window(place: Region, room: int) -> tuple[str, int, int]:
    """The part of the line that fits in `room` cells, and the token's indent and length in it."""
    line, start = place.source, place.column - 1
    end = place.end_column - 1 if place.end_line == place.line else len(line)
    # Nothing further off can be shown, and a line can be a whole file long.
    before = _glyphs(line[max(0, start - room - 1) : start])
    token = _glyphs(line[start:end][: room + 1])
    after = _glyphs(line[end : end + room + 1].rstrip(" "))

    wanted_on_right = min(_cells(token) + min(_cells(after), room // 4), room * 3 // 4)
    room_on_left = max(room - wanted_on_right, room - _cells(token + after))
    left = "".join(reversed(_fitted(before[::-1], room_on_left)))
    right = "".join(_fitted(token + after, room - _cells(left)))
    return left + right, _cells(left), max(1, min(_cells(token), _cells(right)))


def _fitted(glyphs: list[str], room: int) -> list[str]:
    if _cells(glyphs) <= room:
        return glyphs
    kept = []
    room -= len(_CUT)
    for glyph in glyphs:
        room -= _cells(glyph)
        if room < 0:
            break
        kept.append(glyph)
    return [*kept, _CUT]


def _glyphs(text: str) -> list[str]:
    return [_TAB if character == "\t" else printable(character) for character in text]


def _cells(glyphs: Iterable[str]) -> int:
    text = "".join(glyphs)
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me")
    )
