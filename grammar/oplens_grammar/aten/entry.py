"""One entry of native_functions.yaml. A value of the wrong kind reads as if it were absent."""

from __future__ import annotations

import re
from typing import NamedTuple

from oplens_grammar.aten.schema import Schema
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, string

_SIGNATURE_LINE = re.compile(
    r"""^[^\w\n]*(?=\w)(?:\w+(?::(?!:) *| +|(?=["']))["']?)?"""
    r"""([\w:.]+\([^\r\n]*?)["']?(?=\s#|[\r\n]|\Z)""",
    re.M,
)
# torchgen overwrites this key in every mapping with a line number.
_LINE_KEY = "__line__"


class DispatchLine(NamedTuple):
    keys: list[Word]
    kernel: Scalar | None
    pair: Pair


class NativeEntry:
    __slots__ = ("block", "dispatch", "func", "node", "pairs", "schema")

    def __init__(self, block: Block, node: Node | None) -> None:
        self.block = block
        self.node = node = _without_line_keys(node) if _LINE_KEY in block.text else node
        self.pairs: dict[str, Pair] = node.named if isinstance(node, Mapping) else {}
        written = self.string("func")
        is_doubtful = written is None or (block.parsed.salvaged and "(" not in written.value)
        self.func = self._mislaid_signature() or written if is_doubtful else written
        self.schema: Schema = parse_signature(self.func.value if self.func else "")
        table = self.value("dispatch")
        self.dispatch = list(map(_dispatch_line, table.pairs)) if isinstance(table, Mapping) else []

    def value(self, key: str) -> Node | None:
        """None also where the key has an empty value."""
        pair = self.pairs.get(key)
        return pair.value if pair and pair.value.kind != "null" else None

    def string(self, key: str) -> Scalar | None:
        pair = self.pairs.get(key)
        return string(pair.value) if pair else None

    def flag(self, key: str, default: bool = False) -> bool:
        pair = self.pairs.get(key)
        if pair and isinstance(pair.value, Scalar) and pair.value.kind == "boolean":
            return pair.value.is_true
        return default

    def items(self, key: str) -> list[Node]:
        """The items of a list; a lone string counts as a list of one."""
        value = self.value(key)
        if isinstance(value, Sequence):
            return value.items
        return [value] if value and value.kind == "string" else []

    def words(self, key: str) -> list[Word]:
        """The parts of a string such as `function, method`."""
        value = self.string(key)
        return value.words(", ") if value and value.value else []

    @property
    def has_ufunc_loops(self) -> bool:
        loops = self.value("ufunc_inner_loop")
        return bool(loops.pairs) if isinstance(loops, Mapping) else string(loops) is not None

    def _mislaid_signature(self) -> Scalar | None:
        """Under a misspelt key or in broken YAML, so that the family still knows the operator."""
        if len(self.block.items) > 1 or not (found := _SIGNATURE_LINE.search(self.block.text)):
            return None
        return Scalar(*found.span(1), "string", found[1], None)


def _dispatch_line(pair: Pair) -> DispatchLine:
    key = pair.key
    if not isinstance(key, Scalar):
        keys = []
    elif key.source is None and "," not in key.value:
        keys = [Word(key.value, Span(key.start, key.end))]
    else:
        keys = key.names()
    return DispatchLine(keys, string(pair.value), pair)


def _without_line_keys(node: Node | None) -> Node | None:
    if not isinstance(node, Mapping):
        return node
    named = {
        name: Pair(pair.key, _without_line_keys(pair.value) or pair.value)
        for name, pair in node.named.items()
        if name != _LINE_KEY
    }
    others = [pair for pair in node.pairs if pair.key.kind != "string"]
    return Mapping(node.start, node.end, [*named.values(), *others], named, node.flow)
