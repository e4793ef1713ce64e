"""Values as YAML text, in the layout of hand-written operator files."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from oplens_grammar.yaml.nodes import Scalar, string
from oplens_grammar.yaml.parser import parse

Value = str | bool | Sequence[str] | Mapping[str, "Value"]

STEP = "  "

_FLOW_PUNCTUATION = re.compile(r"[,\[\]{}?]")


def inline(value: Value, *, flow: bool = False) -> str:
    """On one line. `flow` says that it will stand inside brackets or braces."""
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, str):
        return value if _is_plain(value, flow) else json.dumps(value, ensure_ascii=False)
    if isinstance(value, Mapping):
        return "{" + ", ".join(flow_pair(key, each) for key, each in value.items()) + "}"
    return "[" + ", ".join(inline(each, flow=True) for each in value) + "]"


def flow_pair(key: str, value: Value) -> str:
    return f"{inline(key, flow=True)}: {inline(value, flow=True)}"


def pair_lines(key: str, value: Value) -> list[str]:
    if not isinstance(value, Mapping):
        return [f"{inline(key)}: {inline(value)}"]
    nested = (line for name, each in value.items() for line in pair_lines(name, each))
    return [f"{inline(key)}:", *(STEP + line for line in nested)]


def entry_lines(entry: Mapping[str, Value]) -> list[str]:
    first, *rest = (line for key, value in entry.items() for line in pair_lines(key, value))
    return [f"- {first}", *(STEP + line for line in rest)]


def escaped(text: str, within: Scalar) -> str:
    """The text as it must be written to stand inside that scalar."""
    quote = (within.source or "")[:1]
    if quote == '"':
        return json.dumps(text, ensure_ascii=False)[1:-1]
    return text.replace("'", "''") if quote == "'" else text


def _is_plain(text: str, flow: bool) -> bool:
    if flow and _FLOW_PUNCTUATION.search(text):
        return False
    parsed = parse(text)
    scalar = string(parsed.root)
    return bool(scalar and scalar.value == text and not parsed.problems)
