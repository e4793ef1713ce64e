"""Edits one entry of a list, step by step, keeping its comments, its style and its line ends."""

from __future__ import annotations

import re
from collections import abc
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from oplens_grammar.text import LINE_END, Span, common_ends, line_at
from oplens_grammar.yaml import writing
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, walk
from oplens_grammar.yaml.parser import parse
from oplens_grammar.yaml.writing import Value

Step = str | int
"""A key of a mapping, or the index of an item or of a pair."""

# Each step parses the entry again, and an entry can have a finding on each of its parts.
MAX_CHARACTERS = 10_000
MAX_PARTS = 250

_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_COMMA = re.compile(r"\s*,[ \t]*")


@dataclass(frozen=True)
class Draft:
    """Each step gives a new draft. After a step that cannot be taken, there is no `change`."""

    block: Block
    origin: Span
    """The stretch of the block that `text` stands for."""
    text: str
    """An entry of a list in flow style stands alone in brackets."""
    failed: bool = False

    @classmethod
    def of(cls, block: Block, node: Node | None) -> Draft:
        root = block.parsed.root
        if node is None or _is_huge(block.text, node):
            return cls(block, Span(0, 0), "", failed=True)
        if isinstance(root, Sequence) and root.flow:
            return cls(block, node.span, f"[{block.text[node.start : node.end]}]")
        return cls(block, Span(0, len(block.text)), block.text, len(block.items) != 1)

    @cached_property
    def entry(self) -> Mapping | None:
        if self.failed:
            return None
        parsed = parse(self.text)
        root = next(iter(parsed.root.items), None) if isinstance(parsed.root, Sequence) else None
        return root if not parsed.salvaged and isinstance(root, Mapping) else None

    @property
    def change(self) -> tuple[Span, str] | None:
        """The smallest replacement in the block that gives this draft."""
        old = self.block.text[self.origin.start : self.origin.end]
        new = self.text[1:-1] if self.text.startswith("[") else self.text
        if new == old or self.entry is None:
            return None
        prefix, suffix = common_ends(old, new)
        prefix -= old.endswith("\r", 0, prefix)
        suffix -= bool(suffix) and old[-suffix] == "\n"
        span = Span(prefix, len(old) - suffix).shifted(self.origin.start)
        return span, LINE_END.sub("\n", new[prefix : len(new) - suffix])

    def node(self, *path: Step) -> Node | None:
        node: Node | None = self.entry
        for step in path:
            child = _child(node, step)
            node = child.value if isinstance(child, Pair) else child
        return node

    def splice(self, span: Span, text: str) -> Draft:
        found = _first_line_end(self.block.text)
        text = text.replace("\n", found[0]) if found else text
        return replace(self, text=self.text[: span.start] + text + self.text[span.end :])

    def rewrite(self, key: str, value: str) -> Draft:
        """Changes as little of a string as it can, so that its quotes and line breaks stay."""
        old = self.node(key)
        if not isinstance(old, Scalar):
            return self.set(key, value)
        prefix, suffix = common_ends(old.value, value)
        span = old.locate(Span(prefix, len(old.value) - suffix))
        edited = self.splice(span, writing.escaped(value[prefix : len(value) - suffix], old))
        new = edited.node(key)
        return edited if isinstance(new, Scalar) and new.value == value else self.set(key, value)

    def set(
        self, key: str, value: Value, *, under: str | None = None, after: abc.Container[str] = ()
    ) -> Draft:
        """A new key goes behind the last key that is in `after`, or else last."""
        mapping = self.node(under) if under else self.entry
        if not isinstance(mapping, Mapping) or not mapping.pairs:
            return self.set(under, {key: value}, after=after) if under else self._failed()
        old = mapping.named.get(key)
        earlier = [pair for name, pair in mapping.named.items() if name in after]
        anchor = old or (earlier or mapping.pairs)[-1]
        if mapping.flow:
            text, end = writing.flow_pair(key, value), anchor.value.end
            return self.splice(old.span, text) if old else self.splice(Span(end, end), f", {text}")
        span, lines = self._content(anchor), writing.pair_lines(key, value)
        if old is None:
            return self._lines_after(span, lines, mapping.start)
        return self.splice(span, self._break(span.start).join([*self._comments(old), *lines]))

    def append(self, key: str, item: str) -> Draft:
        items = self.node(key)
        if not isinstance(items, Sequence) or not items.items:
            return self.set(key, [item])
        last = items.items[-1]
        if items.flow:
            return self.splice(Span(last.end, last.end), f", {writing.inline(item, flow=True)}")
        return self._lines_after(last.span, [f"- {writing.inline(item)}"], items.start)

    def remove(self, *path: Step) -> Draft:
        """A list or mapping that would be left empty goes too."""
        parent = self.node(*path[:-1])
        child = _child(parent, path[-1])
        if child is None or parent is None or isinstance(parent, Scalar):
            return self
        siblings: abc.Sequence[Pair | Node]
        siblings = parent.pairs if isinstance(parent, Mapping) else parent.items
        if len(siblings) == 1:
            return self.remove(*path[:-1]) if path[:-1] else self._failed()
        span, index = self._content(child), [each is child for each in siblings].index(True)
        if parent.flow:
            if index == len(siblings) - 1:
                gap = Span(siblings[-2].span.end, span.start)
                span = span if "#" in self.text[gap.start : gap.end] else Span(gap.start, span.end)
            elif comma := _COMMA.match(self.text, span.end):
                span = Span(span.start, comma.end())
            return self.splice(span, "")
        line = line_at(self.text, span.end)
        comments = self._comments(child) + _COMMENT.findall(self.text, span.end, line.end)
        if isinstance(parent, Sequence):
            span = Span(self.text.rfind("-", 0, span.start), span.end)
        if comments:
            return self.splice(Span(span.start, line.end), self._break(span.start).join(comments))
        start = line_at(self.text, span.start).start
        if self.text[start : span.start].strip():
            # It shares its line with the dash, so what follows moves up.
            return self.splice(
                Span(span.start, len(self.text) - len(self.text[line.end :].lstrip())), ""
            )
        return self.splice(Span(line_at(self.text, start - 1).end, line.end), "")

    def copy_pair(self, source: Draft, key: str) -> Draft:
        """Adds another entry's key as it is written there."""
        pair = _child(source.entry, key)
        if not (isinstance(pair, Pair) and source.entry and self.entry):
            return self._failed()
        if self.entry.flow or source.entry.flow:
            return self._failed()
        span = source._content(pair)
        first, *rest = LINE_END.split(source.text[span.start : span.end])
        lines = [first, *(line[source._column(span.start) :] for line in rest)]
        return self._lines_after(self._content(self.entry), lines, self.entry.start)

    def follow_with(self, *entries: abc.Mapping[str, Value]) -> Draft:
        """Adds entries after this one, and before the comments that belong to the next."""
        if self.entry is None:
            return self._failed()
        if self.text.startswith("["):
            added = "".join(f", {writing.inline(entry)}" for entry in entries)
            return replace(self, text=f"{self.text[:-1]}{added}]")
        lines = [line for entry in entries for line in ("", *writing.entry_lines(entry))]
        return self._lines_after(self._content(self.entry), lines, self.text.index("-"))

    def _lines_after(self, span: Span, lines: list[str], aligned_with: int) -> Draft:
        end, start = line_at(self.text, span.end).end, self._break(aligned_with)
        return self.splice(
            Span(end, end), "".join(start + line if line else "\n" for line in lines)
        )

    def _break(self, aligned_with: int) -> str:
        return "\n" + " " * self._column(aligned_with)

    def _column(self, offset: int) -> int:
        return offset - line_at(self.text, offset).start

    def _content(self, part: Pair | Node) -> Span:
        """Without the line ends that a block scalar takes in."""
        start, end = part.span
        return Span(start, start + len(self.text[start:end].rstrip()))

    def _comments(self, part: Pair | Node) -> list[str]:
        gaps = pairwise(each for each in walk(part) if isinstance(each, Scalar))
        return [found for a, b in gaps for found in _COMMENT.findall(self.text, a.end, b.start)]

    def _failed(self) -> Draft:
        return replace(self, failed=True)


@lru_cache(maxsize=1)
def _first_line_end(text: str) -> re.Match[str] | None:
    """A list in flow style can be one very long line, which each of its entries asks about."""
    return LINE_END.search(text)


def _is_huge(text: str, node: Node) -> bool:
    if node.end - node.start > MAX_CHARACTERS:
        return True
    return sum(text.count(mark, node.start, node.end) for mark in ":,\n") > MAX_PARTS


def _child(node: Node | None, step: Step) -> Pair | Node | None:
    if isinstance(node, Mapping):
        return node.named.get(step) if isinstance(step, str) else node.pairs[step]
    return node.items[step] if isinstance(node, Sequence) and isinstance(step, int) else None
