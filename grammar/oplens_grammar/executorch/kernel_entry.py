"""One entry of an ExecuTorch kernel file. A value of the wrong kind reads as if it were absent.

Spans are relative to the entry's block.
"""

from __future__ import annotations

from typing import NamedTuple

from oplens_grammar.aten.entry import NativeEntry
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, string

TYPE_ALIAS, DIM_ORDER_ALIAS = "type_alias", "dim_order_alias"
DTYPES = ("Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Bool")


class Alias(NamedTuple):
    name: Scalar
    value: Node

    @property
    def items(self) -> list[Node]:
        return self.value.items if isinstance(self.value, Sequence) else []


class ArgMeta(NamedTuple):
    """`name: [type alias, dim-order alias]`."""

    name: Scalar
    value: Node
    type_alias: Scalar | None
    dim_order_alias: Scalar | None


class KernelItem(NamedTuple):
    node: Mapping
    name: Scalar | None
    arg_meta: list[ArgMeta] | None
    """None for a catch-all kernel."""


class KernelEntry(NativeEntry):
    """`func` and `schema` are the entry's own; an `op` entry has None and an empty schema."""

    __slots__ = ("__weakref__", "dim_order_aliases", "kernels", "op", "type_aliases")

    def __init__(self, block: Block, node: Node | None) -> None:
        super().__init__(block, node)
        self.op: Scalar | None = self.string("op")
        items = self.items("kernels")
        self.kernels: list[KernelItem] = [_kernel(i) for i in items if isinstance(i, Mapping)]
        self.type_aliases: dict[str, Alias] = _aliases(self.value(TYPE_ALIAS))
        self.dim_order_aliases: dict[str, Alias] = _aliases(self.value(DIM_ORDER_ALIAS))

    @property
    def name(self) -> str:
        """`name` or `name.overload`, without the namespace."""
        if self.op and not self.func:
            return self.op.value.rpartition("::")[2]
        return self.schema.name.text

    @property
    def namespace(self) -> str:
        if self.op and not self.func:
            return self.op.value.rpartition("::")[0] or "aten"
        return self.schema.namespace

    @property
    def arg_metas(self) -> list[ArgMeta]:
        return [meta for item in self.kernels for meta in item.arg_meta or ()]

    @property
    def alias_tables(self) -> list[tuple[str, dict[str, Alias], list[Scalar]]]:
        """For each kind of alias: its key, those that are defined, and the uses in `arg_meta`."""
        types = [meta.type_alias for meta in self.arg_metas if meta.type_alias]
        orders = [meta.dim_order_alias for meta in self.arg_metas if meta.dim_order_alias]
        return [
            (TYPE_ALIAS, self.type_aliases, types),
            (DIM_ORDER_ALIAS, self.dim_order_aliases, orders),
        ]

    def _mislaid_signature(self) -> Scalar | None:
        return None if "op" in self.pairs else super()._mislaid_signature()


def _kernel(node: Mapping) -> KernelItem:
    name, meta = node.named.get("kernel_name"), node.named.get("arg_meta")
    arguments = None
    if meta and meta.value.kind != "null":
        arguments = [_arg_meta(key, pair.value) for key, pair in _keyed(meta.value)]
    return KernelItem(node, string(name.value) if name else None, arguments)


def _arg_meta(name: Scalar, value: Node) -> ArgMeta:
    items = value.items if isinstance(value, Sequence) else []
    aliases = [each if isinstance(each, Scalar) else None for each in items] + [None, None]
    return ArgMeta(name, value, aliases[0], aliases[1])


def _aliases(table: Node | None) -> dict[str, Alias]:
    return {key.value: Alias(key, pair.value) for key, pair in _keyed(table)}


def _keyed(node: Node | None) -> list[tuple[Scalar, Pair]]:
    pairs = node.pairs if isinstance(node, Mapping) else []
    return [(pair.key, pair) for pair in pairs if isinstance(pair.key, Scalar)]
