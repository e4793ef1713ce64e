"""Where the cursor stands in a half-typed file whose top level is a list of mappings."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from oplens_grammar.text import Span, line_at
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import Kind, Mapping, Node, Pair, Scalar, Sequence
from oplens_grammar.yaml.sketch import Branch, Leaf, Sketch

# A key or value that is longer than this gets no cursor.
MAX_SCALAR_LENGTH = 8192

_NEARBY = 4000
_ENTRY = re.compile(r"^\ufeff? *(- +)\w+ ?:", re.MULTILINE)
_NESTED = re.compile(r"^( *)\w+ ?: *\r?\n\1( +)\w", re.MULTILINE)
_CONTENT = re.compile(r"[\r\n] *[^\s#]")
_WORD = re.compile(r"\w*")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("true", "false", "yes", "no", "on", "off"), "boolean"),
    **dict.fromkeys(("", "~", "null"), "null"),
}


class Indentation(NamedTuple):
    dash: int
    """The column of an entry's dash."""
    key: int
    """The column of an entry's keys."""
    step: int
    """How much further a nested mapping stands."""


@dataclass(frozen=True)
class Cursor:
    offset: int
    path: tuple[str, ...]
    """The keys that lead here from the entry; at a value, its own key comes last."""
    at_key: bool
    has_colon: bool
    """The key under the cursor already has one."""
    in_list: bool
    in_flow: bool
    """Directly inside brackets or braces."""
    lacks_dash: bool
    """On a line where only a new entry could start."""
    column: int
    """Of the keys of this mapping, or of the dashes of this list."""
    starts_line: bool
    """Nothing but indentation stands before this key or value."""
    quote: str
    before: str
    """The key or value up to the cursor, with each line break folded to a space."""
    after: str
    """The rest of it on this line."""
    follows_mark: bool
    """No space parts the word under the cursor from the colon, comma or dash before it."""
    siblings: tuple[str, ...]
    """The other keys of this mapping, or the other items of this list."""
    entry: Mapping
    """All else that the entry says. Its spans mean nothing."""
    indentation: Indentation

    def word(self, characters: re.Pattern[str] = _WORD) -> Span:
        """The run of these characters around the cursor, which a completion replaces."""
        return Span(
            self.offset - _run(characters, self.before[::-1]),
            self.offset + _run(characters, self.after),
        )

    def around(self, span: Span) -> tuple[str, str]:
        """The parts of the key or value before and after a span around the cursor."""
        kept = len(self.before) - (self.offset - span.start)
        return self.before[:kept], self.after[span.end - self.offset :]


def cursor_at(document: ListDocument, offset: int, mappings: Container[str] = ()) -> Cursor | None:
    """None in a comment, and wherever no key or value can be typed.

    `mappings` are the keys that hold mappings: below them a word without a colon is a key.
    """
    block = document.block_at(offset)
    origin, text = document.start_of(block), block.text
    at = offset - origin
    if not 0 <= at <= len(text) or (at and text.startswith("\r\n", at - 1)):
        return None
    sketch = Sketch(text, at, mappings)
    leaf = next((each for each in reversed(sketch.leaves) if each.span.touches(at)), None)
    line = line_at(text, at)
    if leaf is None or leaf.span.end - leaf.span.start > MAX_SCALAR_LENGTH:
        return None
    if _in_flow_comment(text, leaf, line, at):
        return None
    parent, entry = leaf.parent, _entry_of(leaf)
    lacks_dash = entry is not None and entry.parent is sketch.root and not entry.is_flow
    if entry is None or (lacks_dash and _CONTENT.search(text, line.end)):
        return None
    before = _folded(text[leaf.span.start : at])
    word_start = at - _run(_WORD, before[::-1])
    others = [each for each in parent.members if isinstance(each, Leaf) and each is not leaf]
    return Cursor(
        offset=offset,
        path=(*parent.path, sketch.text_of(leaf.key)) if leaf.key else parent.path,
        at_key=leaf.is_key,
        has_colon=leaf.has_colon,
        in_list=parent.is_list,
        in_flow=parent.is_flow,
        lacks_dash=lacks_dash,
        column=parent.column,
        starts_line=not text[line.start : max(line.start, leaf.span.start)].strip(),
        quote=leaf.quote,
        before=before,
        after=text[at : min(leaf.span.end, line.end)].rstrip(),
        follows_mark=text[:word_start].endswith((":", ",", "-")),
        siblings=tuple(sketch.text_of(each) for each in others if each is not leaf.key),
        entry=_mapping(sketch, entry, leaf),
        indentation=_indentation(document, offset, entry, lacks_dash),
    )


def _run(characters: re.Pattern[str], text: str) -> int:
    found = characters.match(text)
    return found.end() if found else 0


def _folded(text: str) -> str:
    *above, last = re.split(r"[\r\n]", text)
    return " ".join([*filter(None, map(str.strip, above)), last.lstrip()])


def _in_flow_comment(text: str, leaf: Leaf, line: Span, at: int) -> bool:
    """An empty place in brackets also takes in the comments around it."""
    is_gap = leaf.parent.is_flow and leaf.span.start == leaf.span.end and not leaf.quote
    return is_gap and bool(re.search(r"(?<!\S)#", text[line.start : at]))


def _entry_of(leaf: Leaf) -> Branch | None:
    branch: Branch | None = leaf.parent
    while branch and (branch.path or branch.is_list):
        branch = branch.parent
    return branch


def _mapping(sketch: Sketch, branch: Branch, without: Leaf) -> Mapping:
    pairs: list[Pair] = []
    named: dict[str, Pair] = {}
    for key in branch.members:
        if isinstance(key, Leaf) and key is not without and key.has_colon:
            name = sketch.text_of(key)
            pair = Pair(Scalar(0, 0, "string", name, None), _node(sketch, key.value, without))
            pairs.append(pair)
            named.setdefault(name, pair)
    return Mapping(0, 0, pairs, named, branch.is_flow)


def _node(sketch: Sketch, node: Leaf | Branch | None, without: Leaf) -> Node:
    if node is None or node is without:
        return Scalar(0, 0, "null", "", None)
    if isinstance(node, Leaf):
        text = sketch.text_of(node)
        kind: Kind = "string" if node.quote else _KINDS.get(text.lower(), "string")
        return Scalar(0, 0, kind, text, None)
    if not node.is_list:
        return _mapping(sketch, node, without)
    items = [_node(sketch, each, without) for each in node.members if each is not without]
    return Sequence(0, 0, items, node.is_flow)


def _indentation(document: ListDocument, offset: int, entry: Branch, is_new: bool) -> Indentation:
    nearby = document.text[max(0, offset - _NEARBY) : offset + _NEARBY]
    first, nested = _ENTRY.search(nearby), _NESTED.search(nearby)
    step = len(nested[2]) if nested else 2
    if entry.parent and not is_new:
        return Indentation(entry.parent.column, entry.column, step)
    dash = document.indent if first else entry.column
    return Indentation(dash, dash + (len(first[1]) if first else 2), step)
