"""An entry of edge.yaml as the loader understands it, and the names that its rows can have."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from oplens.engine.lint.findings import Place
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.lookup import operator_named, qualified_name
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, string

PREFIX = "aten::"
DTYPES = {
    "Bool": "bool", "Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32",
    "Long": "int64", "Half": "float16", "BFloat16": "bfloat16", "Float": "float32",
    "Double": "float64", "UInt16": "uint16", "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
}  # fmt: skip
"""Each with its name in `torch`."""
_TENSORS = ("Tensor", "Tensor?", "Tensor[]")
_TYPED = ("Tensor", "Scalar", "ScalarType")


class Entry:
    def __init__(self, block: Block, node: Node | None) -> None:
        self.block, self.node = block, node
        self.pairs = node.named if isinstance(node, Mapping) else {}
        self.inherits = string(self.value("inherits"))
        self.name = self.inherits.value if self.inherits else ""
        self.is_readable = isinstance(node, Mapping) and not block.problems

    def value(self, key: str) -> Node | None:
        return self.pairs[key].value if key in self.pairs else None

    @cached_property
    def aliases(self) -> dict[str, Pair]:
        return by_key(self.value("type_alias"))

    @cached_property
    def rows(self) -> list[Mapping]:
        rows = self.value("type_constraint")
        items = rows.items if isinstance(rows, Sequence) else []
        return [row for row in items if isinstance(row, Mapping)]

    @cached_property
    def draft(self) -> Draft:
        return Draft.of(self.block, self.node)

    def cells(self) -> Iterator[tuple[str, Pair]]:
        for row in self.rows:
            yield from by_key(row).items()

    def dtypes(self, alias: str) -> list[str]:
        members = members_of(self.aliases[alias].value) if alias in self.aliases else None
        return [each.value for each in members or () if isinstance(each, Scalar)]

    def at(self, node: Node) -> Place:
        """Inside any quotes. What is empty has only the mark before it to show."""
        if isinstance(node, Scalar) and node.value:
            return Place(self.block, node.word.span)
        if node.end > node.start:
            return Place(self.block, node.span)
        end = len(self.block.text[: node.start].rstrip())
        return Place(self.block, Span(max(0, end - 1), end))

    def at_value(self, pair: Pair) -> Place:
        is_short = isinstance(pair.value, Scalar) and pair.value.end > pair.value.start
        return self.at(pair.value if is_short else pair.key)

    def at_first_key(self, mapping: Mapping) -> Place:
        return self.at(mapping.pairs[0].key if mapping.pairs else mapping)


def by_key(node: Node | None) -> dict[str, Pair]:
    """The loader reads YAML 1.2, where a key such as `on` is a name like any other."""
    pairs = node.pairs if isinstance(node, Mapping) else []
    return {pair.key.value: pair for pair in pairs if isinstance(pair.key, Scalar)}


def members_of(node: Node) -> list[Node] | None:
    """An alias's dtypes. The loader only iterates, so `{Float, Half}` serves as a list."""
    if isinstance(node, Mapping):
        return [pair.key for pair in node.pairs]
    return node.items if isinstance(node, Sequence) else None


def operator_of(name: str, native: NativeAnalysis | None) -> Operator | None:
    """The loader compares the whole name, so the namespace cannot be left out."""
    found = operator_named(native, name.rpartition("::")[2]) if native else None
    return found if found and found.name and name == qualified_name(found) else None


def names_of(schema: Schema) -> dict[str, Argument]:
    """The arguments, then the returns. Only tensors count towards the number in `__ret_0`."""
    names = {each.name: each for each in schema.arguments if each.name}
    ordered = sorted(schema.returns, key=lambda each: not is_required(each))
    for index, each in enumerate(ordered):
        names.setdefault(each.name or f"__ret_{index}", each)
    return names


def is_required(argument: Argument) -> bool:
    return argument.type in _TENSORS


def has_dtype(argument: Argument) -> bool:
    return argument.base in _TYPED
