"""The entries of one version of a vendor's list: one list, or a mapping of sections."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from oplens.dialects.operator_list.releases import Range, range_of_file, ranges_of_entry
from oplens.engine.dialect.whole_yaml import WholeYamlAnalysis
from oplens.engine.lint.findings import OneBlock, Place
from oplens_grammar.aten.schema import Schema
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.text import BOM, Buffer, Span, line_at
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence, string
from oplens_grammar.yaml.parser import parse

ATEN_SECTIONS = ("aten", "official")
# The further ones may hold the vendor's own operators too. A file that is one list has only "".
SHARED_SECTIONS = (*ATEN_SECTIONS, "", "symint", "autograd", "quant", "backward")

# Each edit reads the whole file again, but changes at most a few signatures.
_parse_signature = lru_cache(maxsize=8192)(parse_signature)


class Entry(NamedTuple):
    node: Mapping
    section: str
    value: Scalar
    """A name, or a signature."""
    name: str
    name_span: Span
    schema: Schema | None
    releases: list[Range]


class OperatorList(WholeYamlAnalysis):
    dialect_name = "operator-list"

    def __init__(self, buffer: Buffer, context: None, previous: object) -> None:
        super().__init__(buffer, context, previous)
        # A line end in place of the byte-order mark keeps both offsets and indentation.
        text = "\n" + buffer.text[1:] if buffer.text.startswith(BOM) else buffer.text
        parsed = parse(text)
        # Unlike torchgen, a vendor's generator may read merge keys.
        problems = [each for each in parsed.problems if text[slice(*each.span)] != "<<"]
        self.block = Block(text, [parsed.root] if parsed.root else [], problems, parsed)
        self.document = OneBlock(self.block)
        self.releases = range_of_file(parsed.root)
        self.entries = list(self._read_entries(parsed.root))
        self._own = {each.name for each in self.entries if each.section not in SHARED_SECTIONS}

    def place(self, span: Span) -> Place:
        return Place(self.block, span)

    def may_be_atens(self, entry: Entry) -> bool:
        is_own = entry.section not in ATEN_SECTIONS and entry.name in self._own
        return entry.section in SHARED_SECTIONS and not is_own and "::" not in entry.name

    def sound_entries(self) -> list[Entry]:
        """Those that broken YAML has not cut short, or moved into another section."""
        if not self.block.parsed.salvaged or not self.block.problems:
            return self.entries
        line = line_at(self.block.text, self.block.problems[0].span.start)
        index = bisect_right(self.entries, line.end, key=lambda each: each.node.start)
        is_heading = self.block.text[line.start : line.end][:1] not in " \t-"
        return self.entries[: max(index - 1, 0)] + ([] if is_heading else self.entries[index:])

    def entry_at(self, offset: int) -> Span | None:
        entry = self.entry_holding(offset)
        return entry.node.span if entry else None

    def entry_holding(self, offset: int) -> Entry | None:
        index = bisect_right(self.entries, offset, key=lambda each: each.node.start)
        entry = self.entries[index - 1] if index else None
        return entry if entry and entry.node.span.touches(offset) else None

    def _read_entries(self, root: Node | None) -> Iterator[Entry]:
        sections = [("", root)]
        if isinstance(root, Mapping):
            sections = [(key, pair.value) for key, pair in root.named.items()]
        for section, items in sections:
            key = "name" if section == "backward" else "func"
            for node in items.items if isinstance(items, Sequence) else ():
                pair = node.named.get(key) if isinstance(node, Mapping) else None
                if isinstance(node, Mapping) and pair and (value := string(pair.value)):
                    yield self._read_entry(node, section, value)

    def _read_entry(self, node: Mapping, section: str, value: Scalar) -> Entry:
        text = value.value.rstrip()
        written = text.partition("(")[0].partition(" ")[0]
        name = written.removeprefix("aten::")
        span = value.locate(Span(len(written) - len(name), len(written)))
        schema = _parse_signature(text) if text != written else None
        return Entry(node, section, value, name, span, schema, ranges_of_entry(node, self.releases))
