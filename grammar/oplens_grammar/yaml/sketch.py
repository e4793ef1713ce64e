"""A forgiving reading of one half-typed list entry, which the real parser would refuse.

Indentation settles what YAML cannot: a quote or bracket that is never closed ends where the next
key starts, and a word without its colon is a key wherever a key is due.
"""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, field

from oplens_grammar.text import Span, match_end

MAX_DEPTH = 32

_LINE = re.compile(r"( *)([^\r\n]*)(?:\r\n?|\n|\Z)")
_GAP = re.compile(r"[ \t]*(?:[&!][^\s,\[\]{}]*[ \t]+)*")
_DASH = re.compile(r"-(?!\S)")
_QUOTED = {
    '"': re.compile(r'(?:[^"\\]|\\.)*', re.DOTALL),
    "'": re.compile(r"(?:[^']|'')*"),
}
_COLON = re.compile(r"[ \t]*:(?!\S)")
_PLAIN_END = re.compile(r":(?!\S)|(?<!\S)#|[\r\n]|\Z")
_VALUE_END = re.compile(r"(?<!\S)#|[\r\n]|\Z")
_FLOW_END = re.compile(r":(?![^\s,\[\]{}])|(?<!\S)#|[,\[\]{}\r\n]|\Z")
_FLOW_GAP = re.compile(r"(?:\s|#[^\r\n]*)*")
_COMMENT = re.compile(r"(?<!\S)#")
_BLANK = re.compile(r"[ \t]*(?:[\r\n#]|\Z)")


@dataclass(eq=False)
class Leaf:
    """A key or a value, inside any quotes, and with the blanks after it. It may be empty."""

    span: Span
    parent: Branch
    is_key: bool
    key: Leaf | None = None
    """Whose value it is."""
    quote: str = ""
    has_colon: bool = False
    value: Leaf | Branch | None = None


@dataclass(eq=False)
class Branch:
    """A mapping, whose members are its keys, or a list."""

    is_list: bool
    is_flow: bool
    column: int
    path: tuple[str, ...]
    parent: Branch | None
    members: list[Leaf | Branch] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.depth: int = self.parent.depth + 1 if self.parent else 0
        outer = self.parent.entry if self.parent else None
        self.entry: Branch | None = outer if self.path or self.is_list else self
        """The mapping of the entry that holds it."""


class Sketch:
    """`leaves` has an empty one at `cursor` if something could be typed there."""

    def __init__(self, text: str, cursor: int, mappings: Container[str]) -> None:
        self.text, self.cursor, self.mappings = text, cursor, mappings
        self.leaves: list[Leaf] = []
        self.root = Branch(True, False, -1, (), None)
        self._open = self.root
        self._waiting: Leaf | None = None
        at = 0
        while at <= len(text) and self._open.depth < MAX_DEPTH:
            line = self._line(at)
            end = max(self._read_line(line), line.end(2))
            rest = self._line(end)
            at = rest.end() if rest.end() > rest.end(2) else len(text) + 1

    def text_of(self, leaf: Leaf) -> str:
        return " ".join(self.text[leaf.span.start : leaf.span.end].split())

    def _line(self, at: int) -> re.Match[str]:
        found = _LINE.match(self.text, at)
        assert found
        return found

    def _start(self, line: re.Match[str]) -> int | None:
        """Where the line's content starts. A blank line has some only at the cursor."""
        content = line[2].strip()
        if not content and line.start() <= self.cursor <= line.end(2):
            return self.cursor
        return line.start(2) if content and not content.startswith("#") else None

    def _read_line(self, line: re.Match[str]) -> int:
        at = self._start(line)
        if at is None:
            return 0
        column, is_item = at - line.start(), bool(_DASH.match(self.text, at))
        # A list may stand in the same column as its key.
        key = self._waiting if self._waiting and column + is_item > self._open.column else None
        self._waiting = None
        while self._open.parent and not key:
            ends_list = self._open.is_list and not is_item
            if column >= self._open.column + ends_list:
                break
            self._open = self._open.parent
        if not key and self._open.parent and column != self._open.column:
            # Below a bare dash stands its item; anything else here is misaligned.
            if not self._open.is_list or self._open.members:
                return 0
        elif is_item and not key and not self._open.is_list:
            return 0
        if is_item:
            if key or self._open is self.root:
                self._open = self._branch(True, False, column, key)
            key, at = None, self._after_mark(at + 1)
            if self._is_blank(at) and at != self.cursor:
                return 0
        return self._read_node(at, at - line.start(), key)

    def _after_mark(self, at: int) -> int:
        """The start of what follows a dash or colon; the cursor, if that is all there is."""
        start = match_end(_GAP, self.text, at)
        return self.cursor if at <= self.cursor <= start and self._is_blank(start) else start

    def _is_blank(self, at: int) -> bool:
        return bool(_BLANK.match(self.text, at))

    def _read_node(self, at: int, column: int, key: Leaf | None) -> int:
        """What starts a line or follows a dash; `key` is the one above that it belongs to."""
        parent = self._open
        if self.text.startswith(("[", "{"), at) and (key or parent.is_list):
            return self._read_value(at, key)
        span, quote, end = self._scalar(at, self._line(at).end(2), _PLAIN_END)
        colon = _COLON.match(self.text, end)
        if key or parent.is_list:
            path = self._path(key)
            if not colon and path and path[-1] not in self.mappings:
                return self._read_value(at, key)
            self._open = self._branch(False, False, column, key)
        leaf = self._leaf(span, quote, is_key=True)
        if not colon:
            return end
        leaf.has_colon, at = True, self._after_mark(colon.end())
        if self._is_blank(at):
            self._waiting = leaf
            if at == self.cursor:
                self._leaf(Span(at, at), "", key=leaf)
            return at
        return self._read_value(at, leaf)

    def _read_value(self, at: int, key: Leaf | None) -> int:
        limit, first = self._extent(at), self.text[at : at + 1]
        if first in ("[", "{"):
            return self._read_flow(at, limit, key)
        if first in ("|", ">"):
            span, quote = Span(min(self._line(at).end(), limit), limit), ""
        elif first in _QUOTED:
            span, quote, _ = self._scalar(at, limit, _VALUE_END)
        else:
            comment = _COMMENT.search(self.text, at, limit)
            span, quote = Span(at, comment.start() if comment else limit), ""
        self._leaf(span, quote, key=key)
        return limit

    def _extent(self, at: int) -> int:
        """The end of the last line that is indented enough to continue a value."""
        line = self._line(at)
        end = line.end(2)
        while line.end() > line.end(2):
            line = self._line(line.end())
            start = self._start(line)
            if start is None:
                continue
            if start - line.start() <= self._open.column and not line[2].startswith(("]", "}")):
                break
            end = line.end(2)
        return end

    def _scalar(self, at: int, limit: int, plain_end: re.Pattern[str]) -> tuple[Span, str, int]:
        """Its content, its quote, and where it ends."""
        quote = self.text[at : at + 1]
        if quote not in _QUOTED:
            found = plain_end.search(self.text, at)
            end = min(found.start(), limit) if found else limit
            return Span(at, end), "", end
        inside = _QUOTED[quote].match(self.text, at + 1, limit)
        end = inside.end() if inside else limit
        return Span(at + 1, end), quote, min(end + 1, limit)

    def _read_flow(self, at: int, limit: int, key: Leaf | None) -> int:
        outer, is_due = self._open, True
        while self._open.depth < MAX_DEPTH:
            start = min(match_end(_FLOW_GAP, self.text, at), limit)
            mark = self.text[start : min(start + 1, limit)]
            is_key = not (key or self._open.is_list)
            if is_due and mark in ",]}" and at <= self.cursor <= start:
                self._leaf(Span(self.cursor, self.cursor), "", is_key=is_key, key=key)
            at = start + 1
            if not mark:
                break
            if mark in "[{":
                self._open = self._branch(mark == "[", True, outer.column, key)
                key, is_due = None, True
            elif mark in "]}":
                self._open, key, is_due = self._open.parent or outer, None, False
                if self._open is outer:
                    break
            elif mark == ",":
                key, is_due = None, True
            else:
                span, quote, end = self._scalar(start, limit, _FLOW_END)
                leaf, at = self._leaf(span, quote, is_key=is_key, key=key), max(end, at)
                leaf.has_colon = is_due = is_key and self.text.startswith(":", end)
                key, at = (leaf, end + 1) if is_due else (None, at)
        self._open = outer
        return limit

    def _path(self, key: Leaf | None) -> tuple[str, ...]:
        return (*self._open.path, self.text_of(key)) if key else self._open.path

    def _branch(self, is_list: bool, is_flow: bool, column: int, key: Leaf | None) -> Branch:
        branch = Branch(is_list, is_flow, column, self._path(key), self._open)
        self._attach(branch, key)
        return branch

    def _leaf(self, span: Span, quote: str, is_key: bool = False, key: Leaf | None = None) -> Leaf:
        leaf = Leaf(span, self._open, is_key, key, quote)
        self.leaves.append(leaf)
        self._attach(leaf, key)
        return leaf

    def _attach(self, node: Leaf | Branch, key: Leaf | None) -> None:
        if key:
            key.value = node
        else:
            self._open.members.append(node)
