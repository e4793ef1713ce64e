"""What a file says once its comments, layout and quoting are set aside."""

from __future__ import annotations

import hashlib

from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import Node, Scalar, Sequence


def plain(node: Node | None) -> object:
    """The order of keys counts, as generators can depend on it."""
    if node is None or node.kind == "null":
        return None
    if isinstance(node, Scalar):
        if node.kind == "string":
            return node.value
        return node.is_true if node.kind == "boolean" else (node.kind, node.value)
    if isinstance(node, Sequence):
        return [plain(item) for item in node.items]
    return tuple([(plain(pair.key), plain(pair.value)) for pair in node.pairs])


def digest(document: ListDocument) -> str:
    values = [plain(item) for block in document.blocks for item in block.items]
    return hashlib.sha256(ascii(values).encode()).hexdigest()
