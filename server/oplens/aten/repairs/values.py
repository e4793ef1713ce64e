"""What a value of the wrong kind was probably meant to be."""

from __future__ import annotations

import re

from oplens.aten.keys import KEYS
from oplens.aten.operators import Operator
from oplens.aten.repairs import entries
from oplens.aten.repairs.entries import draft_of
from oplens.engine.repairs import Repairs, mend
from oplens.engine.spelling import closest
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence, string
from oplens_grammar.yaml.writing import Value, inline

_DISPATCH_LINE = re.compile(r"(\w+(?:, *\w+)*)(?:[: ]([\w:]+))?")
_TRUTH = {"1": "True", "0": "False", "y": "True", "n": "False", "yes": "True", "no": "False"}


def value_repairs(op: Operator, key: str, value: Node) -> Repairs:
    if key == "structured_delegate" and op.schema.outs and _is_true(value):
        swapped = entries.with_key(draft_of(op).remove(key), "structured", True)
        return mend("Change to `structured: True`", swapped)
    meant = _table(op, value) if key == "dispatch" else _meant(key, value)
    if meant is not None:
        title = f"Change to {quoted(inline(meant).strip('{}'))}"
        return mend(title, draft_of(op).set(key, meant))
    # A scalar that is no spelling of a right value says nothing that could be kept.
    says_nothing = isinstance(value, Scalar) and (
        value.kind != "string" or "boolean" in KEYS[key].kinds
    )
    return entries.remove_key(op, key) if says_nothing and key != "func" else ()


def _meant(key: str, value: Node) -> Value | None:
    kinds, words = KEYS[key].kinds, _words(value)
    if not words:
        return None
    if "boolean" in kinds:
        truth = _TRUTH.get(words[0].lower()) or closest(words[0], ["True", "False"])
        return truth and truth == "True"
    if key == "device_check" and value.kind == "boolean":
        return "ExactSame" if _is_true(value) else "NoCheck"
    if isinstance(value, Scalar):
        if value.kind != "string" or "list" not in kinds:
            return None
        return words if key == "precomputed" else words[0].replace(",", " ").split()
    if "list" in kinds:
        return words
    return ", ".join(words) if len(words) == 1 or key in ("variants", "autogen") else None


def _table(op: Operator, value: Node) -> Value | None:
    """From lines that have a dash too many, or lack a colon, a space or a kernel."""
    table: dict[str, Value] = {}
    for item in value.items if isinstance(value, Sequence) else [value]:
        if isinstance(item, Mapping):
            for pair in item.pairs:
                keys, kernel = string(pair.key), string(pair.value)
                if keys is None or kernel is None:
                    return None
                table[keys.value] = kernel.value
            continue
        text = string(item)
        line = _DISPATCH_LINE.fullmatch(text.value) if text else None
        if line is None or line[1].partition(",")[0] not in op.profile.dispatch_keys:
            return None
        table[line[1]] = line[2] or entries.kernel_name(op, line[1])
    return table or None


def _words(value: Node) -> list[str]:
    if isinstance(value, Scalar):
        return [value.value] if value.kind != "null" else []
    items = value.items if isinstance(value, Sequence) else [pair.key for pair in value.pairs]
    return [item.value for item in items if isinstance(item, Scalar)]


def _is_true(value: Node) -> bool:
    return isinstance(value, Scalar) and value.is_true
