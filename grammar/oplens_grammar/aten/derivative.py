"""One entry of derivatives.yaml. A value of the wrong kind reads as if it were absent."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from oplens_grammar.aten.schema import Schema
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, string

DEFAULT = "Default"
OUTPUTS = "output_differentiability"

_NAME = re.compile(r"(?:\w+::)?([\w.]*)")
_MISLAID_NAME = re.compile(r"""\W*(?=\w)\w*:? *["']?([\w.]+)\(""")


class Formula(NamedTuple):
    """A line such as `self, other: glow_backward(grad, self)`."""

    names: list[Word]
    pair: Pair
    value: Scalar | None

    @property
    def text(self) -> str:
        return self.value.value if self.value else ""

    def locate(self, span: tuple[int, int]) -> Span:
        return self.value.locate(Span(*span)) if self.value else self.pair.key.span


class Table(NamedTuple):
    """The formulas for one autograd key."""

    key: str
    pair: Pair | None
    """None in an entry without `dispatch`."""
    formulas: list[Formula]


class DerivativeEntry:
    is_sound = False
    """Set once its YAML and its keys are known to be free of errors."""

    def __init__(self, block: Block, node: Node | None) -> None:
        self.block = block
        self.node = node
        self.pairs: dict[str, Pair] = node.named if isinstance(node, Mapping) else {}
        self.signature: Scalar | None = string(self.value("name"))
        found = (
            _NAME.match(self.signature.value)
            if self.signature
            else _MISLAID_NAME.match(block.text[:400])
        )
        self.name: str = found[1] if found else ""
        """The operator's, known even in broken YAML."""

    def value(self, key: str) -> Node | None:
        return self.pairs[key].value if key in self.pairs else None

    @cached_property
    def schema(self) -> Schema:
        return parse_signature(self.signature.value if self.signature else "")

    @cached_property
    def tables(self) -> list[Table]:
        if "dispatch" not in self.pairs:
            return [Table(DEFAULT, None, _formulas(self.node, ("name", OUTPUTS)))]
        tables = self.value("dispatch")
        named = tables.named if isinstance(tables, Mapping) else {}
        return [Table(key, pair, _formulas(pair.value, ())) for key, pair in named.items()]


def _formulas(node: Node | None, reserved: tuple[str, ...]) -> list[Formula]:
    return [
        Formula(pair.key.names(), pair, string(pair.value))
        for key, pair in (node.named.items() if isinstance(node, Mapping) else ())
        if key not in reserved and isinstance(pair.key, Scalar)
    ]
