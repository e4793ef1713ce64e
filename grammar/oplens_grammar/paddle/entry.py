"""One forward or backward entry. A value of the wrong kind reads as if it were absent."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from oplens_grammar.paddle.fields import Alias, Call, Kernel, Signature
from oplens_grammar.paddle.parser import Field
from oplens_grammar.tokens import Problem, Word
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, string

FORWARD_KEY, BACKWARD_KEY = "op", "backward_op"

_T = TypeVar("_T")
_MISLAID_NAME = re.compile(r"""\W*(?=\w)\w* *(?:: *)?["']?(\w+)""")


class PaddleEntry:
    def __init__(self, block: Block, node: Node | None) -> None:
        self.block = block
        self.node = node
        self.pairs: dict[str, Pair] = pairs_of(node)
        self.problems: dict[str, list[Problem]] = {}
        """By the key whose string did not parse, such as `args` or `kernel.func`."""
        self.is_backward = BACKWARD_KEY in self.pairs
        self.written_name: Word | None = self.word(
            BACKWARD_KEY if self.is_backward else FORWARD_KEY
        )
        guess = None if self.written_name else _MISLAID_NAME.match(block.text[:400])
        self.name: str = self.written_name.text if self.written_name else guess[1] if guess else ""
        """Known even in broken YAML."""
        self.signature: Signature = self._signature()
        self.forward: Signature | None = self._read("forward", Field.forward)
        self.inplace: list[Alias] = self._read("inplace", Field.aliases) or []
        self.view: list[Alias] = self._read("view", Field.aliases) or []
        self.invoke: Call | None = self._read("invoke", Field.call)
        self.composite: Call | None = self._read("composite", Field.call)
        self.kernels: list[Kernel] = self._read("kernel.func", Field.kernels) or []

    def pair(self, path: str) -> Pair | None:
        """`path` is a key, or two with a dot between."""
        key, _, inner = path.partition(".")
        pair = self.pairs.get(key)
        if not inner:
            return pair
        return pairs_of(pair.value).get(inner) if pair else None

    def string(self, path: str) -> Scalar | None:
        return string(pair.value) if (pair := self.pair(path)) else None

    def word(self, path: str) -> Word | None:
        return scalar.word if (scalar := self.string(path)) else None

    def names(self, path: str, separators: str = ",") -> list[Word]:
        """Of a string such as `x, y`."""
        return scalar.names(separators) if (scalar := self.string(path)) else []

    def items(self, path: str) -> list[Node] | None:
        """Of a list such as `param`."""
        pair = self.pair(path)
        return pair.value.items if pair and isinstance(pair.value, Sequence) else None

    def _read(self, path: str, parse: Callable[[Field], _T]) -> _T | None:
        scalar = self.string(path)
        return parse(Field(scalar, self.problems.setdefault(path, []))) if scalar else None

    def _signature(self) -> Signature:
        parameters, has_all = self._read("args", Field.parameters) or ([], False)
        has_none = "output" in self.pairs and self.pairs["output"].value.kind == "null"
        outputs, has_rest = self._read("output", Field.outputs) or ([], has_none)
        return Signature(self.written_name, parameters, outputs, has_all and has_rest)


def pairs_of(node: Node | None) -> dict[str, Pair]:
    """Of a repeated key, Paddle's generators take the later value."""
    if not isinstance(node, Mapping):
        return {}
    if len(node.named) == len(node.pairs):
        return node.named
    return {key.value: pair for pair in node.pairs if (key := string(pair.key))}
