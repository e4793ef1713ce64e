"""Fits stubs into a C++ file that exists: into its namespaces, and beside its includes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from oplens_codegen.stubs import PER_OPERATOR, Includes, Source, in_namespace, paragraphs
from oplens_grammar.cpp.layout import Gap, layout_of
from oplens_grammar.cpp.lexical import without_comments
from oplens_grammar.text import BOM

_INCLUDE = re.compile(r'#[ \t]*include[ \t]*[<"]([^>"\r\n]*)')
_PER_OPERATOR_BLOCK = re.compile(
    rf"#[ \t]*ifndef[ \t]+{PER_OPERATOR}\b(?:\s*#[ \t]*include.*)*"
    r"\s*(?P<else>#[ \t]*else)\b(?:\s*#[ \t]*include.*)*\s*(?P<endif>#[ \t]*endif)"
)


def insertions(source: Source, text: str, cursor: int) -> list[tuple[int, str]]:
    """Offsets in order, each with what to insert there. Line ends are `\\n`.

    A definition goes to the cursor if the namespaces that are open there lead to its own. Otherwise
    it goes to the next place where they do or, in a file with unclosed braces, to the last.
    """
    gaps, top = layout_of(text)
    blocks: dict[int, list[str]] = {}
    headers, branch_lines = _missing(source.includes, text)
    if headers:
        blocks[top] = ["\n".join(headers)]
    cursor = max(cursor, top, *(offset for offset, _ in branch_lines))
    notes = source.comments
    for name, members in groupby(source.definitions, lambda each: each.namespace):
        namespace = tuple(name.split("::"))
        offset, opened = _place(gaps, namespace, cursor, top)
        rest = "::".join(namespace[len(opened) :])
        blocks.setdefault(offset, []).append(paragraphs([notes, *in_namespace(rest, members)]))
        notes = []
    found = list(branch_lines)
    line_above = text[:top].rpartition("\n")[2].lstrip(f"{BOM} \t")
    for offset, parts in blocks.items():
        # New includes join the old ones, with no blank line between.
        joins = bool(headers) and offset == top and _INCLUDE.match(line_above)
        found.append((offset, _set_apart("\n\n".join(parts), text, offset, 1 if joins else 2)))
    return sorted(found)


def end_of_namespace(text: str, namespace: str) -> int:
    """The last place with room in that namespace, or else the end of the text."""
    wanted = tuple(namespace.split("::"))
    ends = (gap.span.end for gap in layout_of(text).gaps if gap.namespace == wanted)
    return max(ends, default=len(text))


def _place(
    gaps: Sequence[Gap], namespace: tuple[str, ...], cursor: int, top: int
) -> tuple[int, tuple[str, ...]]:
    """An offset, and the namespaces that are open there."""
    place: tuple[int, tuple[str, ...]] = top, ()
    for (start, end), opened in gaps:
        if end >= top and namespace[: len(opened)] == opened:
            place = max(start, min(cursor, end)), opened
            if end >= cursor:
                break
    return place


def _missing(includes: Includes, text: str) -> tuple[list[str], list[tuple[int, str]]]:
    """The lines for the top, and those for the branches of the file's own per-operator `#if`."""
    code = without_comments(text)
    present = set(_INCLUDE.findall(code))

    def absent(headers: Sequence[str]) -> list[str]:
        return [each for each in headers if each[1:-1] not in present]

    always, whole, per_operator = map(absent, includes)
    if block := _PER_OPERATOR_BLOCK.search(code):
        branches = ((block.start("else"), whole), (block.start("endif"), per_operator))
        added = [(at, Includes(headers).lines) for at, headers in branches if headers]
        return Includes(always).lines, [(at, "\n".join(lines) + "\n") for at, lines in added]
    is_declared = not whole or not per_operator
    return (Includes(always) if is_declared else Includes(always, whole, per_operator)).lines, []


def _set_apart(block: str, text: str, offset: int, line_ends_before: int) -> str:
    """The block, with the line ends that leave a blank line on either side of it."""
    before, after = text[:offset].removeprefix(BOM), text[offset:]
    above = before[len(before.rstrip()) :].count("\n") if before.strip() else 2
    below = after[: len(after) - len(after.lstrip())].count("\n")
    wanted_below = 2 if after.strip() else 1
    return "\n" * (line_ends_before - above) + block + "\n" * (wanted_below - below)
