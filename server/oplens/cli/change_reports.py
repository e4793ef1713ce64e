"""The output formats of `diff`. Each takes the changes with the breaking ones first."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from oplens.cli.terminal import counted, printable, wants_colour
from oplens.engine.changes import Change
from oplens.engine.markup import code_span, inline_markdown

_HEADINGS = {
    ("removed", False): "Breaking: removed",
    ("signature", False): "Breaking: changed signatures",
    ("signature", True): "Changed signatures that old callers survive",
    ("added", True): "Added",
    ("metadata", True): "Other changes",
    ("metadata", False): "Breaking: other changes",
}


def summary(changes: Sequence[Change]) -> str:
    if not changes:
        return "No operator has changed."
    kinds = [each.kind for each in changes]
    breaking = sum(each.kind == "signature" and not each.backward_compatible for each in changes)
    return (
        f"{counted(kinds.count('added'), 'operator')} added, {kinds.count('removed')} removed,"
        f" {counted(kinds.count('signature'), 'changed signature')}"
        f" ({breaking} backward-incompatible), {kinds.count('metadata')} with other changes."
    )


def _sections(changes: Sequence[Change]) -> Iterator[tuple[str, list[Change]]]:
    for key, group in groupby(changes, lambda each: (each.kind, each.backward_compatible)):
        members = list(group)
        yield f"{_HEADINGS[key]} ({len(members)})", members


def _notes(change: Change) -> list[str]:
    notes = list(change.details)
    if change.counterpart:
        direction = "to" if change.kind == "removed" else "from"
        notes.append(f"probably renamed {direction} `{change.counterpart}`")
    if change.kind == "signature" and change.backward_compatible and not change.forward_compatible:
        notes.append("new programs may not run on the old version")
    return notes


def _text(changes: Sequence[Change]) -> str:
    colour = wants_colour()

    def painted(code: int, text: str) -> str:
        return f"\x1b[{code}m{printable(text)}\x1b[0m" if colour else printable(text)

    lines = []
    for heading, members in _sections(changes):
        lines += ["", painted(1, heading)]
        for change in members:
            notes = printable("; ".join(_notes(change)))
            if change.kind in ("added", "removed"):
                lines.append(
                    painted(32, f"  + {change.new}")
                    if change.new
                    else painted(31, f"  - {change.old}")
                )
                lines += [f"      {notes}"] if notes else []
                continue
            lines.append(f"  {painted(1, change.operator)}: {notes}")
            if change.kind == "signature":
                lines += [painted(31, f"    - {change.old}"), painted(32, f"    + {change.new}")]
    return "".join(f"{line}\n" for line in lines[1:])


def _markdown(changes: Sequence[Change]) -> str:
    lines = [summary(changes)]
    for heading, members in _sections(changes):
        # The longest section is the least wanted, so it starts folded.
        is_folded = members[0].kind == "metadata" and len(members) > 20
        lines += [
            "",
            f"<details><summary>{heading}</summary>" if is_folded else f"### {heading}",
            "",
        ]
        for change in members:
            is_whole = change.kind in ("added", "removed")
            subject = (change.new or change.old or "") if is_whole else change.operator
            notes = inline_markdown("; ".join(_notes(change)))
            lines.append(f"- {code_span(subject)}{notes and f': {notes}'}")
            if change.kind == "signature":
                lines += [
                    f"  - was {code_span(change.old or '')}",
                    f"  - now {code_span(change.new or '')}",
                ]
        lines += ["", "</details>"] if is_folded else []
    return "".join(f"{printable(line)}\n" for line in lines)


def _json(changes: Sequence[Change]) -> str:
    objects = [
        {
            "operator": each.operator,
            "change": each.kind,
            "backward_compatible": each.backward_compatible,
            "forward_compatible": each.forward_compatible,
            "old": each.old,
            "new": each.new,
            "details": each.details,
            "counterpart": each.counterpart,
        }
        for each in changes
    ]
    return json.dumps(objects, indent=2) + "\n"


FORMATS: dict[str, Callable[[Sequence[Change]], str]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
}
