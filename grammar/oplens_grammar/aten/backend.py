"""A backend's list of operators, such as xla_native_functions.yaml. Spans are whole-file."""

from __future__ import annotations

from typing import NamedTuple

from oplens_grammar.text import BOM, Span
from oplens_grammar.yaml.dashes import parse_lists
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence, string

REGISTERING = ("supported", "full_codegen", "autograd")
NAME_LISTS = (*REGISTERING, "symint", "ir_gen")
LISTS = (*NAME_LISTS, "non_native")
FLAGS = ("use_out_as_primary", "device_guard")
REQUIRED = ("backend", "cpp_namespace")

_CUSTOM_LISTS = ("custom", "custom_autograd")


class Listed(NamedTuple):
    """An operator's name in one of `NAME_LISTS`."""

    name: str
    span: Span
    """Of the name, inside any quotes."""
    key: str
    node: Node
    """The whole item."""


class BackendFile:
    def __init__(self, text: str) -> None:
        # A line end in place of the byte-order mark keeps both offsets and indentation.
        self.text = "\n" + text[1:] if text.startswith(BOM) else text
        parsed = parse_lists(self.text, LISTS, REGISTERING)
        self.root = parsed.root
        self.block = Block(self.text, [self.root] if self.root else [], parsed.problems, parsed)
        self.pairs: dict[str, Pair] = self.root.named if isinstance(self.root, Mapping) else {}
        self.backend = self.text_of("backend")
        self.namespace = self.text_of("cpp_namespace")
        is_npu = self.backend == "NPU" or self.namespace.startswith("at_npu")
        self.is_forked = is_npu or bool(self.custom_names)
        """It is meant for a vendor's own generator, whose keys and rules differ."""
        self.listed: list[Listed] = [
            Listed(name.value, name.word.span, key, item)
            for key in self.pairs
            if key in NAME_LISTS
            for item in self.items(key)
            if (name := string(item) or (func_of(item) if self.is_forked else None))
        ]
        """In the order of the file."""
        self.symint = {each.name for each in self.under("symint")}

    def value(self, key: str) -> Node | None:
        pair = self.pairs.get(key)
        return pair.value if pair else None

    def text_of(self, key: str) -> str:
        value = string(self.value(key))
        return value.value if value else ""

    def items(self, key: str) -> list[Node]:
        value = self.value(key)
        return value.items if isinstance(value, Sequence) else []

    def under(self, *keys: str) -> list[Listed]:
        return [each for each in self.listed if each.key in keys]

    def listed_at(self, offset: int) -> Listed | None:
        return next((each for each in self.listed if each.span.touches(offset)), None)

    @property
    def is_lazy(self) -> bool:
        """It has a list that only gen_lazy_tensor acts on."""
        return any(map(self.items, ("full_codegen", "ir_gen", "non_native")))

    @property
    def class_name(self) -> str:
        chosen = "" if self.is_lazy else self.text_of("class_name")
        return chosen or f"{self.backend}NativeFunctions"

    @property
    def custom_names(self) -> set[str]:
        """The operators that a forked file declares itself."""
        funcs = (func_of(item) for key in _CUSTOM_LISTS for item in self.items(key))
        return {func.value.partition("(")[0] for func in funcs if func}


def func_of(item: Node) -> Scalar | None:
    pair = item.named.get("func") if isinstance(item, Mapping) else None
    return string(pair.value) if pair else None
