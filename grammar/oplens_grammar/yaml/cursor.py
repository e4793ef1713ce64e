"""Where the cursor stands in a half-typed file: a list of mappings, or a mapping of lists."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from oplens_grammar.text import Span, line_at, match_end
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import Kind, Mapping, Node, Pair, Scalar, Sequence
from oplens_grammar.yaml.parser import WORD_KINDS
from oplens_grammar.yaml.sketch import Branch, Leaf, Sketch

# A key or value that is longer than this gets no cursor.
MAX_SCALAR_LENGTH = 8192

_NEARBY = 4000
_ENTRY = re.compile(r"^\ufeff? *(- +)\w+ ?:", re.MULTILINE)
_NESTED = re.compile(r"^( *)\w+ ?: *\r?\n\1( +)\w", re.MULTILINE)
_CONTENT = re.compile(r"[\r\n] *[^\s#]")
_FIRST_KEY = re.compile(r"^( *)[^\s#%-]", re.MULTILINE)
_ITEM = re.compile(r"^( *)-(?!\S)", re.MULTILINE)
_WORD = re.compile(r"\w*")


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

    @property
    def at_scalar(self) -> bool:
        """Whether this is the one value of a key, and neither a key nor an item of a list."""
        return not (self.at_key or self.in_list)

    def word(self, characters: re.Pattern[str] = _WORD) -> Span:
        """The run of these characters around the cursor, which a completion replaces."""
        return Span(
            self.offset - match_end(characters, self.before[::-1]),
            self.offset + match_end(characters, self.after),
        )

    def around(self, span: Span) -> tuple[str, str]:
        """The parts of the key or value before and after a span around the cursor."""
        kept = len(self.before) - (self.offset - span.start)
        return self.before[:kept], self.after[span.end - self.offset :]


def cursor_at(document: ListDocument, offset: int, mappings: Container[str] = ()) -> Cursor | None:
    """The cursor in a list of entries. None in a comment, and wherever nothing can be typed.

    `mappings` are the keys that hold mappings: below them a word without a colon is a key.
    """
    block = document.block_at(offset)
    sketch = Sketch(block.text, offset - document.start_of(block), mappings)
    leaf = _leaf_at_cursor(sketch)
    if leaf is None or (entry := leaf.parent.entry) is None:
        return None
    lacks_dash = entry.parent is sketch.root and not entry.is_flow
    if lacks_dash and _CONTENT.search(block.text, line_at(block.text, sketch.cursor).end):
        return None
    indentation = _indentation(document, offset, entry, lacks_dash)
    return _cursor(sketch, leaf, entry, offset, indentation, lacks_dash)


def cursor_in_mapping(text: str, offset: int, mappings: Container[str] = ()) -> Cursor | None:
    """The cursor in a file whose top level is a mapping of lists, which counts as one entry.

    The lists may be long, so of their items only the one at the cursor is read.
    """
    sketch = Sketch(*_without_other_items(text, offset), mappings)
    leaf = _leaf_at_cursor(sketch)
    if leaf is None or (top := leaf.parent.entry) is None:
        return None
    indentation = Indentation(top.column, top.column, 2)
    return _cursor(sketch, leaf, top, offset, indentation, lacks_dash=False)


def _without_other_items(text: str, offset: int) -> tuple[str, int]:
    """The lines of the top-level keys and of the item at the offset, and the offset in them."""
    lines = text.replace("\r", "\n").replace("\ufeff", "\n")  # So that `^` finds every line.
    first = _FIRST_KEY.search(lines)
    key_line = re.compile(rf"^{first[1] if first else ''}[^\s#%-].*", re.MULTILINE)
    keys = list(key_line.finditer(lines))
    starts = [key.start() for key in keys]
    section = _part_at(offset, starts, Span(line_at(lines, offset).start, len(text)))
    above = "".join(f"{key[0]}\n" for key in keys if key.start() < section.start)
    below = "".join(f"{key[0]}\n" for key in keys if key.start() >= section.end)
    kept = section
    dashes = list(_ITEM.finditer(lines, *section))
    if dashes and dashes[0].start() <= offset:
        above += text[section.start : dashes[0].start()]
        kept = _part_at(offset, [dash.start() for dash in dashes if dash[1] == dashes[0][1]], kept)
    return above + text[kept.start : kept.end] + below, len(above) + offset - kept.start


def _part_at(offset: int, starts: list[int], default: Span) -> Span:
    """From the last of the starts up to the offset, to the next one."""
    return Span(
        max((start for start in starts if start <= offset), default=default.start),
        min((start for start in starts if start > offset), default=default.end),
    )


def _leaf_at_cursor(sketch: Sketch) -> Leaf | None:
    text, at = sketch.text, sketch.cursor
    if not 0 <= at <= len(text) or (at and text.startswith("\r\n", at - 1)):
        return None
    leaf = next((each for each in reversed(sketch.leaves) if each.span.touches(at)), None)
    if leaf is None or leaf.span.end - leaf.span.start > MAX_SCALAR_LENGTH:
        return None
    # An empty place in brackets also takes in the comments around it.
    is_gap = leaf.parent.is_flow and leaf.span.start == leaf.span.end and not leaf.quote
    if is_gap and re.search(r"(?<!\S)#", text[line_at(text, at).start : at]):
        return None
    return leaf


def _cursor(
    sketch: Sketch,
    leaf: Leaf,
    entry: Branch,
    offset: int,
    indentation: Indentation,
    lacks_dash: bool,
) -> Cursor:
    text, at, parent = sketch.text, sketch.cursor, leaf.parent
    line = line_at(text, at)
    before = _folded(text[leaf.span.start : at])
    word_start = at - match_end(_WORD, before[::-1])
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
        indentation=indentation,
    )


def _folded(text: str) -> str:
    *above, last = re.split(r"[\r\n]", text)
    return " ".join([*filter(None, map(str.strip, above)), last.lstrip()])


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
        kind: Kind = "string" if node.quote else WORD_KINDS.get(text.lower(), "string")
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
