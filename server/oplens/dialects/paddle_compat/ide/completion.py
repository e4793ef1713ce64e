"""Completion in op_compat.yaml."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oplens.dialects.paddle_compat.analysis import CompatAnalysis
from oplens.dialects.paddle_compat.folder import relatives_of
from oplens.dialects.paddle_compat.keys import (
    COMPAT_KEYS,
    ELEMENT_TYPES,
    EXTRA_TYPES,
    PATHS_OF_2022,
    RENAMINGS,
    TENSOR_ATTRIBUTES,
)
from oplens.dialects.paddle_compat.model import Entry
from oplens.engine.ide.completion import CompletionRequest
from oplens.engine.ide.features import Completion, ItemKind
from oplens.engine.ide.keys import key_completions
from oplens.engine.ide.pages import Page
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.ide.pages import name_page, operator_page
from oplens.paddle.operators import Operator, parts_of
from oplens_grammar.yaml.cursor import cursor_at

_MAPPINGS = {name for name, key in COMPAT_KEYS.items() if "mapping" in key.kinds}


def completions(analysis: CompatAnalysis, space: Namespace, offset: int) -> Iterable[Completion]:
    block = analysis.document.block_at(offset)
    # Below an attribute of `scalar` or `int_array` stand keys too.
    configured = {
        word.text
        for entry in analysis.entries[block]
        for table in TENSOR_ATTRIBUTES
        for word in entry.words(table)
    }
    cursor = cursor_at(analysis.document, offset, _MAPPINGS | configured)
    if cursor is None:
        return ()
    request = CompletionRequest(analysis.document.text, cursor)
    entry = Entry(block, cursor.entry, analysis.context)
    own, relatives = space.twins(entry.name), relatives_of(entry, space.analyses)
    gradients = [op for op in relatives if op.role.is_backward]
    typed = cursor.before.rpartition(",")[2]
    match cursor.path:
        case () | ("extra",) | ("scalar" | "int_array", _) if cursor.at_key:
            return key_completions(
                COMPAT_KEYS, request, lambda path: entry.is_recent or path in PATHS_OF_2022, " :"
            )
        case ("op",) if "(" not in typed:
            forward = (op for op in space.entries() if op.name and not op.role.is_backward)
            unlisted_first = sorted(forward, key=lambda op: op.name in analysis.families)
            return _operators(request, space, unlisted_first)
        case ("backward",) if "(" not in typed:
            listed = re.findall(r"\w+", request.head)
            return _operators(request, space, (op for op in gradients if op.name not in listed))
        case ("manual_signature" | "get_expected_kernel_type",):
            return _operators(request, space, relatives)
        case ("inputs" | "attrs" | "outputs" as kind,) if cursor.at_key:
            return _arguments(request, own, kind)
        case ("extra", "inputs" | "outputs" as kind):
            return _arguments(request, own, kind)
        case ("drop_empty_grad",):
            return _arguments(request, gradients, "outputs")
        case ("scalar" | "int_array" as table,) if cursor.at_key:
            found = _arguments(request, own, "attrs")
            return [each for each in found if each.detail in TENSOR_ATTRIBUTES[table]]
        case ("int_array", _, "data_type"):
            return [request.item(each, "type", tuple) for each in ELEMENT_TYPES]
        case (_, _, "support_tensor"):
            return [request.item(each, "constant", tuple) for each in ("true", "false")]
        case ("extra", "attrs") if cursor.in_list and " " not in cursor.before:
            # Brackets need quotes inside a flow list.
            types = (t for t in EXTRA_TYPES if "[" not in t or cursor.quote or not cursor.in_flow)
            return [request.item(each, "type", tuple) for each in types]
    return ()


def _operators(
    request: CompletionRequest, space: Namespace, operators: Iterable[Operator]
) -> Iterator[Completion]:
    names = ((op.name, "", partial(operator_page, space, op)) for op in operators)
    return _items(request, "operator", names)


def _arguments(request: CompletionRequest, ops: list[Operator], kind: str) -> Iterator[Completion]:
    names = (
        (each.name.text, each.type.text, partial(name_page, op, each.name.text))
        for op in ops
        for each in parts_of(op.signature)[RENAMINGS.index(kind)]
    )
    return _items(request, "argument", names)


def _items(
    request: CompletionRequest, kind: ItemKind, names: Iterable[tuple[str, str, Callable[[], Page]]]
) -> Iterator[Completion]:
    """Each name once, with its detail and its page, unless it is written already."""
    seen = set() if request.cursor.at_scalar else set(request.cursor.siblings)
    for name, detail, page in names:
        if name in seen:
            continue
        seen.add(name)
        if request.cursor.at_key:
            yield request.key_item(name, kind, page, " : ", detail=detail)
        else:
            yield request.item(name, kind, page, detail=detail)
