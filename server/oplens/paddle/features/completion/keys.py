"""The keys of an entry and of its tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from oplens.engine.features import Completion
from oplens.paddle.features import glossary
from oplens.paddle.features.completion.request import Request
from oplens.paddle.file_sets import Era, Group
from oplens.paddle.vocabulary import KEYS, KEYS_OF_2022
from oplens_grammar.paddle.entry import BACKWARD_KEY, FORWARD_KEY

TABLES = frozenset(path for path, kind in KEYS.items() if kind == "mapping")

_SINCE_2022 = (
    "composite", "support_dygraph_mode", "support_tensor", "traits", "interfaces",
    "infer_meta.spmd_rule", "infer_meta.local_shape", "infer_meta.global_shape",
    "kernel.force_backend",
)  # fmt: skip
_RIVALS = {"invoke": ("kernel", "infer_meta"), "kernel": ("invoke",), "infer_meta": ("invoke",)}
_NEARBY = 4000
_NAME_KEY = re.compile(r"op( ?): ")


def keys(request: Request) -> Iterator[Completion]:
    cursor = request.cursor
    if not request.is_one_word:
        return
    if cursor.lacks_dash:
        if not (cursor.siblings or cursor.has_colon or cursor.quote):
            key = BACKWARD_KEY if request.role.is_backward else FORWARD_KEY
            text = f"- {key}{_colon(request)} "
            yield request.item(key, "key", partial(glossary.key, key), text=text)
        return
    is_whole = cursor.has_colon or bool(cursor.quote)
    for path in (*KEYS, *KEYS_OF_2022):
        table, _, key = path.rpartition(".")
        if table == request.path and key not in cursor.siblings and _is_legal(request, path):
            text = key if is_whole else key + _opening(request, path)
            documentation = partial(glossary.key, path)
            yield request.item(key, "key", documentation, text=text, continues=not is_whole)


def booleans(request: Request) -> Iterator[Completion]:
    for word in ("true", "false") if request.is_one_word else ():
        yield request.item(word, "constant", partial(glossary.key, request.path))


def _is_legal(request: Request, path: str) -> bool:
    group, is_backward, era = request.role
    if path in (FORWARD_KEY, BACKWARD_KEY, "forward"):
        return is_backward == (path != FORWARD_KEY)
    if path in KEYS_OF_2022:
        return era is Era.OF_2022
    if path == "support_dygraph_mode":
        return group is Group.FUSED
    if path in _SINCE_2022:
        return era is not Era.OF_2022
    return not any(rival in request.cursor.siblings for rival in _RIVALS.get(path, ()))


def _colon(request: Request) -> str:
    """Paddle puts a space before it; a file that does not is followed."""
    text, offset = request.file.analysis.document.text, request.cursor.offset
    spaces = _NAME_KEY.findall(text, max(0, offset - _NEARBY), offset)
    return f"{spaces[-1]}:" if spaces else " :"


def _opening(request: Request, path: str) -> str:
    cursor, colon = request.cursor, _colon(request)
    if path in TABLES and not cursor.in_flow:
        # After a bare `-`, the space that is added moves the key along.
        return f"{colon}\n" + " " * (cursor.column + cursor.follows_mark + cursor.indentation.step)
    if KEYS.get(path) == "list":
        return f"{colon} [$0]"
    return f"{colon} ($0)" if path == "args" and not cursor.in_flow else f"{colon} "
