"""The output formats of `diff`. Each takes the changes with the breaking ones first."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from oplens.cli.terminal import painted, printable
from oplens.engine.dialect.changes import Change
from oplens.engine.ide.markup import code_span, inline_markdown
from oplens_grammar.tokens import counted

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
    refused = sum(bool(each.refusal) for each in changes)
    return (
        f"{counted(kinds.count('added'), 'operator')} added, {kinds.count('removed')} removed,"
        f" {counted(kinds.count('signature'), 'changed signature')}"
        f" ({breaking} backward-incompatible), {kinds.count('metadata')} with other changes."
    ) + (f" The build refuses {counted(refused, 'change')}." if refused else "")


def _sections(changes: Sequence[Change]) -> Iterator[tuple[str, list[Change]]]:
    for heading, group in groupby(changes, _heading):
        members = list(group)
        yield f"{heading} ({len(members)})", members


def _heading(change: Change) -> str:
    if change.refusal:
        breaks = "Breaking, and refused" if not change.backward_compatible else "Refused"
        return f"{breaks} by the build"
    return _HEADINGS[change.kind, change.backward_compatible]


def _refusals(change: Change) -> tuple[str, ...]:
    return change.refusal.messages if change.refusal else ()


def _notes(change: Change) -> list[str]:
    notes = list(change.details)
    if change.counterpart:
        direction = "to" if change.kind == "removed" else "from"
        notes.append(f"probably renamed {direction} `{change.counterpart}`")
    if change.kind == "signature" and change.backward_compatible and not change.forward_compatible:
        notes.append("new programs may not run on the old version")
    return notes


def _text(changes: Sequence[Change]) -> str:
    def paint(style: int, text: str) -> str:
        return painted(str(style), printable(text))

    lines = []
    for heading, members in _sections(changes):
        lines += ["", paint(1, heading)]
        for change in members:
            notes = printable("; ".join(_notes(change)))
            if change.kind in ("added", "removed"):
                lines.append(
                    paint(32, f"  + {change.new}") if change.new else paint(31, f"  - {change.old}")
                )
                lines += [f"      {notes}"] if notes else []
            else:
                lines.append(f"  {paint(1, change.operator)}: {notes}")
            if change.kind == "signature":
                lines += [paint(31, f"    - {change.old}"), paint(32, f"    + {change.new}")]
            lines += [paint(33, f"    ! {each}") for each in _refusals(change)]
    return "".join(f"{line}\n" for line in lines[1:])


def _markdown(changes: Sequence[Change]) -> str:
    lines = [summary(changes)]
    for heading, members in _sections(changes):
        # The longest section is the least wanted, so it starts folded.
        is_folded = members[0].kind == "metadata" and len(members) > 20 and not members[0].refusal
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
            lines += [f"  - {inline_markdown(each)}" for each in _refusals(change)]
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
            "refusal": each.refusal and each.refusal._asdict(),
        }
        for each in changes
    ]
    return json.dumps(objects, indent=2) + "\n"


FORMATS: dict[str, Callable[[Sequence[Change]], str]] = {
    "text": _text,
    "json": _json,
    "markdown": _markdown,
}
