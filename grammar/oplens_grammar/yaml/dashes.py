"""Finds the items of a list whose `- ` is missing or out of line, and reads them as meant."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem
from oplens_grammar.yaml import nodes
from oplens_grammar.yaml.faults import NOT_A_LIST, REPEATED_KEY, SYNTAX
from oplens_grammar.yaml.parser import Parsed, parse

_LINE = re.compile(r"(?<![^\r\n])( *(?:- +)?)([^\s#][^\r\n]*)")
_KEY = re.compile(r"(\w+) *:(?!\S)")
_NAME = re.compile(r"""["']?[\w.]+["']?""")
_BLANK_LINE = re.compile(r"\n[ \t]*\r?\n")


class _Line(NamedTuple):
    start: int
    lead: str
    """The indent, with the dash if there is one."""
    content: str
    key: str

    @property
    def span(self) -> Span:
        start = self.start + len(self.lead)
        return Span(start, start + len(self.key or self.content))

    @property
    def indent(self) -> int:
        return len(self.lead) - len(self.lead.lstrip())

    @property
    def value(self) -> str:
        return self.content.partition(":")[2].strip()


class _Stray(NamedTuple):
    line: _Line
    lead: str
    """The one that it should have."""
    problem: Problem


def parse_entries(text: str, indent: int, anchors: Mapping[str, nodes.Node] | None) -> Parsed:
    """For one block of a list whose dashes stand `indent` columns in."""
    parsed = parse(text, anchors)
    if not parsed.problems and not isinstance(parsed.root, nodes.Mapping):
        return parsed
    return _as_meant(text, list(_entries_without_dash(text, indent, parsed)), anchors) or parsed


def parse_lists(text: str, lists: Container[str], strict: Container[str]) -> Parsed:
    """For a mapping with lists under the keys in `lists`.

    YAML may take a stray item for the rest of the one above. That is a fault under `strict` only.
    """
    parsed = parse(text)
    lines = _lines(text)
    # A list's key counts even without its colon; `func` only ever opens an item.
    keys = [
        at
        for at, line in enumerate(lines)
        if not line.lead and (line.key not in ("", "func") or line.content in lists)
    ]
    strays = [
        stray
        for first, end in pairwise([*keys, len(lines)])
        if lines[first].key in (lists if parsed.salvaged else strict) and not lines[first].value
        for stray in _stray_items(lines[first + 1 : end])
    ]
    return _as_meant(text, strays, None) or parsed


def _lines(text: str) -> list[_Line]:
    lines = []
    for found in _LINE.finditer(text):
        content = found[2].partition(" #")[0].rstrip()
        key = _KEY.match(content)
        if content != "---":
            lines.append(_Line(found.start(), found[1], content, key[1] if key else ""))
    return lines


def _entries_without_dash(text: str, indent: int, parsed: Parsed) -> Iterator[_Stray]:
    lines = _lines(text)
    if not lines or not lines[0].key:
        return
    opener = lines[0]
    lead = opener.lead
    if "-" not in lead:
        if not opener.value:
            return
        column = min((each.indent for each in lines[1:] if each.indent > indent), default=0)
        lead = (" " * indent + "- ").ljust(column)
        yield _without_dash(opener, lead, SYNTAX if parsed.salvaged else NOT_A_LIST)
    seen = {opener.key}
    keyed = [line for line in lines[1:] if line.key and len(line.lead) <= len(lead)]
    for index, line in enumerate(keyed):
        at_margin = len(line.lead) < len(lead)
        above = keyed[index - 1] if index else lines[0]
        stands_apart = bool(_BLANK_LINE.search(text, above.start, line.start))
        if line.key == opener.key:
            # Right under the first, it is more likely a true repeat.
            is_entry = at_margin or (line.value != opener.value and (stands_apart or len(seen) > 1))
        else:
            # Entries may open with different keys, so no one sign is enough.
            repeats_next = any(each.key in seen for each in keyed[index + 1 : index + 2])
            is_entry = line.key not in seen and at_margin + stands_apart + repeats_next >= 2
        if is_entry and line.value and "-" not in line.lead:
            yield _without_dash(line, lead, SYNTAX if at_margin else REPEATED_KEY)
            opener, seen = line, set()
        seen.add(line.key)


def _without_dash(line: _Line, lead: str, kind: str) -> _Stray:
    message = "this entry lacks its `- `"
    if kind == REPEATED_KEY:
        message += ", so its keys are read as part of the entry above"
    return _Stray(line, lead, Problem(kind, line.span, message))


def _stray_items(lines: list[_Line]) -> Iterator[_Stray]:
    """The items whose dash is not where most of the list has it."""
    items: list[_Line] = []
    for line in lines:
        is_inside = items and items[-1].key and line.indent > items[-1].indent
        if is_inside and not (line.key == items[-1].key and "-" in line.lead):
            continue
        if "-" in line.lead or line.key == "func" or _NAME.fullmatch(line.content):
            items.append(line)
    leads = Counter(line.lead for line in items if "-" in line.lead)
    if not leads:
        return
    lead = max(leads, key=lambda each: (leads[each], each.startswith("  -")))
    column = lead.index("-")
    for line in items:
        if "-" not in line.lead:
            yield _Stray(line, lead, Problem(SYNTAX, line.span, "this item lacks its `- `"))
        elif line.indent != column:
            message = f"the other items of this list have their `-` in column {column + 1}"
            yield _Stray(line, lead, Problem(SYNTAX, line.span, message))


def _as_meant(
    text: str, strays: list[_Stray], anchors: Mapping[str, nodes.Node] | None
) -> Parsed | None:
    """The tree of the mended text, with the spans of `text`. None if that is not YAML either."""
    if not strays:
        return None
    pieces, done = [], 0
    for line, lead, _ in strays:
        pieces.append(text[done : line.start] + lead)
        done = line.span.start
    parsed = parse("".join(pieces) + text[done:], anchors)
    if parsed.salvaged or parsed.root is None:
        return None
    ends = list(accumulate(map(len, pieces)))
    starts = [end - len(stray.lead) for end, stray in zip(ends, strays, strict=True)]

    def original(offset: int) -> int:
        index = bisect_right(starts, offset) - 1
        if index < 0:
            return offset
        line = strays[index].line
        return max(line.start, line.span.start + offset - ends[index])

    for node in nodes.walk(parsed.root):
        node.start, node.end = original(node.start), original(node.end)
    parsed.anchors = [
        (name._replace(span=Span(*map(original, name.span))), node) for name, node in parsed.anchors
    ]
    parsed.problems, parsed.salvaged = [stray.problem for stray in strays], True
    parsed.leads = {stray.problem.span: stray.lead for stray in strays}
    return parsed
