"""A file whose top level is a list, cut into blocks that are parsed and cached one by one."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

from oplens_grammar.offsets import Offsets
from oplens_grammar.text import BOM, Span, common_ends, line_at
from oplens_grammar.tokens import Problem
from oplens_grammar.yaml.dashes import parse_entries
from oplens_grammar.yaml.faults import LIMIT, NOT_A_LIST, SYNTAX, UNCLOSED
from oplens_grammar.yaml.nodes import Node, Scalar, Sequence
from oplens_grammar.yaml.parser import Parsed

# How many lines that look like the start of an entry one quoted or bracketed value may span.
MAX_JOINED_BLOCKS = 32
MAX_ALIASED_NODES_IN_FILE = 100_000
_NEARBY = 64

_DASH = re.compile(r"(?:\A\ufeff?|[\r\n])( *)-(?![^ \t\r\n])")


@dataclass(slots=True, eq=False)
class Block:
    """One entry with the comments after it, or the text before the first entry, or a whole
    list in flow style. Spans inside it are relative to its start."""

    text: str
    items: list[Node]
    problems: list[Problem]
    parsed: Parsed

    @property
    def depends_on_others(self) -> bool:
        parsed = self.parsed
        if parsed.anchors or parsed.missing or parsed.ends_document:
            return True
        return bool(self.problems) and self.problems[0].kind == UNCLOSED


class UnparsedBlock(Block):
    """One that is known to stand alone, and is parsed when more than its text is asked for."""

    __slots__ = ("_parse",)
    depends_on_others = False

    def __init__(self, text: str, parse: Callable[[str], Block]) -> None:
        self.text, self._parse = text, parse

    def __getattr__(self, name: str) -> Any:
        block = self._parse(self.text)
        self.items, self.problems, self.parsed = block.items, block.problems, block.parsed
        return getattr(block, name)


class ListDocument:
    """Its blocks are the same whatever `previous` is; that only saves work. So does `unchanged`:
    the lengths of a prefix and a suffix that the two texts are known to share. So does `sound`:
    the texts of blocks that had no problem in a document without links."""

    def __init__(
        self,
        text: str,
        previous: ListDocument | None = None,
        unchanged: tuple[int, int] = (0, 0),
        sound: Container[str] = (),
    ) -> None:
        self.text, self._sound = text, sound
        self._origin = 1 if text.startswith(BOM) else 0
        self.indent: int = min((len(m[1]) for m in islice(_DASH.finditer(text), 3)), default=0)
        self._pieces: list[Block] = []
        self._piece_starts = Offsets(self._origin)
        self._linked: list[int] = []
        """The indices of the pieces that depend on others."""
        self._resolved: dict[tuple[object, ...], Block] = {}
        self._indices: dict[Block, int] = {}
        self._start_of: dict[Block, int] = {}
        self._earlier_indices: dict[Block, int] = previous._indices if previous else {}
        self._edited_at = 0
        self.kept = 0, 0
        """How many blocks at the start, and at the end, are known to be those of `previous`."""
        self._cut(previous if previous and previous.indent == self.indent else None, unchanged)
        self.blocks = self._link(previous)
        if self.blocks is not self._pieces or (
            previous and previous.blocks is not previous._pieces
        ):
            self.kept = 0, 0

    @cached_property
    def starts(self) -> Offsets:
        if len(self.blocks) == len(self._pieces):
            return self._piece_starts
        return Offsets(self._origin, (len(block.text) for block in self.blocks))

    @property
    def has_links(self) -> bool:
        """Whether what some block means may rest on more than its own text."""
        return bool(self._linked)

    def start_of(self, block: Block) -> int:
        if block not in self._start_of:
            self._start_of[block] = self.starts[self._indices_with(block)[block]]
        return self._start_of[block]

    def holds(self, block: Block) -> bool:
        return block in self._indices_with(block)

    def block_at(self, offset: int) -> Block:
        return self.blocks[max(0, min(bisect_right(self.starts, offset), len(self.blocks)) - 1)]

    def surroundings(self, span: Span) -> Span:
        """Whole blocks, beyond which no edit of the span changes how the YAML is read."""
        if self._linked:
            return Span(0, len(self.text))
        first = bisect_right(self.starts, span.start) - 2
        last = min(bisect_right(self.starts, span.end) + 1, len(self.blocks))
        return Span(self.starts[first] if first > 0 else 0, self.starts[last])

    def in_order(self, blocks: Iterable[Block]) -> list[Block]:
        return sorted(blocks, key=self.start_of)

    @property
    def problem(self) -> Problem | None:
        """What is wrong with the first block, given what follows it."""
        head = self.blocks[0]
        root = head.parsed.root
        if head.problems:
            return None
        if isinstance(root, Sequence) and root.flow and len(self.blocks) > 1:
            message = "entries follow this list in brackets; use one style for the whole file"
            return Problem(SYNTAX, Span(root.start, root.start + 1), message)
        if len(self.blocks) == 1 and not isinstance(root, Sequence):
            message = "the file has no entries; for an empty list, write `[]`"
            return Problem(NOT_A_LIST, Span(0, 0), message)
        return None

    def _indices_with(self, block: Block) -> dict[Block, int]:
        """Most blocks that are asked for lie near the edit, or near where they last were.
        Finding them there spares each keystroke a table of the whole file."""
        if block not in self._indices and len(self._indices) < len(self.blocks):
            guess = self._earlier_indices.get(block, self._edited_at)
            first = max(0, guess - _NEARBY)
            if guess < len(self.blocks) and self.blocks[guess] is block:
                self._indices[block] = guess
            elif block in (nearby := self.blocks[first : guess + _NEARBY]):
                self._indices[block] = first + nearby.index(block)
            else:
                self._indices = dict(zip(self.blocks, range(len(self.blocks)), strict=True))
        return self._indices

    def _cut(self, previous: ListDocument | None, unchanged: tuple[int, int]) -> None:
        """Splits at each line that starts an entry; only the changed stretch, if it can."""
        first, last, start, end = 0, 0, self._origin, len(self.text)
        if previous:
            prefix, suffix = common_ends(previous.text, self.text, unchanged)
            starts = previous._piece_starts
            # A change near a dash can make or unmake the boundary there.
            margin = self.indent + 3
            first = max(0, bisect_left(starts, prefix - margin) - 1)
            last = min(bisect_right(starts, len(previous.text) - suffix + 1), len(starts) - 1)
            self._edited_at = first
            start = starts[first] if first else start
            end = starts[last] + len(self.text) - len(previous.text)
            self._pieces, self._piece_starts = previous._pieces.copy(), starts
            self._linked, self.kept = previous._linked, (first, len(self._pieces) - last)
        spare = defaultdict(list)
        for block in reversed(self._pieces[first:last]):
            spare[block.text].append(block)
        dash = rf" {{0,{self.indent}}}-(?![^ \t\r\n])"
        # The search is several times quicker for one character than for either of two.
        line_end = r"[\r\n]" if self.text.find("\r", start, end) >= 0 else r"\n"
        cuts = [m.start() + 1 for m in re.compile(line_end + dash).finditer(self.text, start, end)]
        if first == 0 and re.compile(dash).match(self.text, start):
            cuts.insert(0, start)
        texts = [self.text[a:b] for a, b in pairwise([start, *cuts, end])]
        blocks = [spare[text].pop() if spare.get(text) else self._piece(text) for text in texts]
        self._pieces[first:last] = blocks
        self._piece_starts = self._piece_starts.replaced(first, last, start, map(len, texts))
        self._linked = [
            *(index for index in self._linked if index < first),
            *(index for index, block in enumerate(blocks, first) if block.depends_on_others),
            *(index + first + len(blocks) - last for index in self._linked if index >= last),
        ]

    def _piece(self, text: str) -> Block:
        if text in self._sound and text.startswith(" " * self.indent + "- "):
            return UnparsedBlock(text, self._parse)
        return self._parse(text)

    def _parse(self, text: str, anchors: dict[str, Node] | None = None) -> Block:
        parsed = parse_entries(text, self.indent, anchors)
        root, problems = parsed.root, parsed.problems
        if isinstance(root, Sequence):
            column = root.start and root.start - line_at(text, root.start).start
            if text[root.start] == "-" and column != self.indent and not problems:
                message = f"the other entries have their `-` in column {self.indent + 1}"
                problems = [Problem(SYNTAX, Span(root.start, root.start + 1), message)]
            return Block(text, root.items, problems, parsed)
        if root and not problems and not (isinstance(root, Scalar) and not root.value):
            span = Span(root.start, min(root.end, line_at(text, root.start).end))
            problems = [Problem(NOT_A_LIST, span, "expected a list entry, starting with `- `")]
        return Block(text, [], problems, parsed)

    def _link(self, previous: ListDocument | None) -> list[Block]:
        """Settles what one block cannot know alone: long quotes, aliases and `...`."""
        known = previous._resolved if previous and previous.indent == self.indent else {}
        anchors: dict[str, Node] = {}
        settled: list[tuple[int, int, Block]] = []
        done = aliased = 0
        for index in self._linked:
            if index < done:
                continue
            block, done = self._pieces[index], index + 1
            if aliased > MAX_ALIASED_NODES_IN_FILE:
                settled.append((index, done, Block(block.text, [], [], Parsed(salvaged=True))))
                continue
            joined = self._pieces[index : done + MAX_JOINED_BLOCKS]
            names = [word.text for word in block.parsed.missing]
            names += [word.text for word, _ in block.parsed.anchors]
            is_last = len(joined) == 1
            key = (block, is_last, *map(anchors.get, names))
            if block.problems and block.problems[0].kind == UNCLOSED:
                swallowed, block = self._join(joined, anchors)
                done += swallowed
            else:
                block = known.get(key) or self._resolve(block, anchors, is_last)
                self._resolved[key] = block
            anchors.update((word.text, node) for word, node in block.parsed.anchors)
            aliased += block.parsed.aliased_nodes
            if aliased > MAX_ALIASED_NODES_IN_FILE:
                block = _with_too_many_aliases(block)
            if block is not self._pieces[index]:
                settled.append((index, done, block))
        blocks = self._pieces.copy() if settled else self._pieces
        for first, last, block in reversed(settled):
            blocks[first:last] = [block]
        return blocks

    def _join(self, pieces: list[Block], anchors: dict[str, Node]) -> tuple[int, Block]:
        """A quote may close beyond a line that starts with a dash. If that is not valid YAML
        either, the fault stays in its own entry."""
        text = pieces[0].text
        opener = text[pieces[0].problems[0].span.start]
        closer = {"[": "]", "{": "}"}.get(opener, opener)
        for number, piece in enumerate(pieces[1:], 1):
            text += piece.text
            if closer in piece.text:
                joined = self._parse(text, anchors)
                if not joined.parsed.salvaged:
                    return number, joined
                if joined.problems[0].kind != UNCLOSED:
                    break
        return 0, pieces[0]

    def _resolve(self, piece: Block, anchors: dict[str, Node], is_last: bool) -> Block:
        block = self._parse(piece.text, anchors)
        if block.parsed.ends_document and not is_last:
            message = "this ends the YAML document, but entries follow; remove it"
            block.problems.append(Problem(SYNTAX, block.parsed.ends_document, message))
        return block


def _with_too_many_aliases(block: Block) -> Block:
    message = (
        f"the file's aliases expand past the limit of {MAX_ALIASED_NODES_IN_FILE:,} values;"
        " entries that have one are not read from here on"
    )
    dash = len(block.text) - len(block.text.lstrip())
    problems = [Problem(LIMIT, Span(dash, dash + 1), message)]
    return Block(block.text, [], problems, Parsed(problems=problems, salvaged=True))
