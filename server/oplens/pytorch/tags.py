"""The tags of one version of a tags.yaml. Its dialect adds the rules."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, string

_TAG_LINE = re.compile(r"""^\W*(?=\w)\w*:? *["']?(\w+)""", re.MULTILINE)


class Tag(NamedTuple):
    block: Block
    node: Node | None
    name: Scalar | None

    def pair(self, key: str) -> Pair | None:
        return self.node.named.get(key) if isinstance(self.node, Mapping) else None

    @property
    def description(self) -> str:
        pair = self.pair("desc")
        return pair.value.value.strip() if pair and isinstance(pair.value, Scalar) else ""


class TagsAnalysis(ListAnalysis[Tag, Sequence[Tag]]):
    dialect_name = "tags"

    def read_entry(self, block: Block, node: Node | None) -> Tag:
        pair = node.named.get("tag") if isinstance(node, Mapping) else None
        name = string(pair.value) if pair else None
        # A broken entry still declares its tag, or every use of the tag would be an error too.
        if pair is None and len(block.items) < 2 and (found := _TAG_LINE.match(block.text)):
            name = Scalar(*found.span(1), "string", found[1], None)
        return Tag(block, node, name)

    def family_key(self, entry: Tag) -> str:
        return entry.name.value if entry.name else ""

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.families) - {""}
