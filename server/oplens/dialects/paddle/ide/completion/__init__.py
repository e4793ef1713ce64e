"""Completion in a forward or backward file: only what is legal at the cursor, best first."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from oplens.dialects.paddle.ide.completion import arguments, functions, signature
from oplens.dialects.paddle.ide.completion.request import Request
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_completions, key_page
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import Era, Group
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.ide.values import NAMING_LISTS
from oplens.paddle.keys import KEYS, ONLY_IN_2022
from oplens.paddle.vocabulary import SELECTORS
from oplens_grammar.paddle.entry import BACKWARD_KEY, FORWARD_KEY
from oplens_grammar.yaml.cursor import cursor_at

_SCALARS: dict[str, Callable[[Request], Iterable[Completion]]] = {
    "backward_op": functions.wanted_gradients,
    "backward": functions.gradients,
    "forward": signature.forward,
    "args": signature.parameters,
    "output": signature.outputs,
    "kernel.func": functions.kernels,
    "infer_meta.func": functions.infer_meta,
    "infer_meta.spmd_rule": functions.spmd_rules,
    **dict.fromkeys(("traits", "interfaces"), functions.cpp_names),
    **dict.fromkeys(("invoke", "composite"), functions.call),
    **dict.fromkeys(("inplace", "view"), arguments.aliases),
    **{f"kernel.{key}": arguments.selector for key in SELECTORS},
}
_TABLES = frozenset(name for name, key in KEYS.items() if key.keys)

_SINCE_2022 = (
    "composite", "support_dygraph_mode", "support_tensor", "traits", "interfaces",
    "infer_meta.spmd_rule", "infer_meta.local_shape", "infer_meta.global_shape",
    "kernel.force_backend",
)  # fmt: skip
_NEARBY = 4000
_NAME_KEY = re.compile(r"op( ?): ")


def completions(analysis: PaddleAnalysis, space: Namespace, offset: int) -> list[Completion]:
    cursor = cursor_at(analysis.document, offset, _TABLES)
    if cursor is None:
        return []
    request = Request(analysis, space, cursor)
    first_of_each: dict[str, Completion] = {}
    for item in _candidates(request):
        first_of_each.setdefault(item.label, item)
    return list(first_of_each.values())


def _candidates(request: Request) -> Iterable[Completion]:
    if request.cursor.at_key:
        return key_completions(KEYS, request, partial(_is_legal, request), _colon(request))
    if request.path in NAMING_LISTS:
        return arguments.list_items(request)
    if request.cursor.in_list:
        return ()
    if request.path == "support_dygraph_mode" and request.is_one_word:
        return request.words(("true", "false"), "constant", lambda _: key_page(KEYS, request.path))
    return _SCALARS.get(request.path, arguments.listed_names)(request)


def _is_legal(request: Request, path: str) -> bool:
    group, is_backward, era = request.role
    if path in (FORWARD_KEY, BACKWARD_KEY, "forward"):
        return is_backward == (path != FORWARD_KEY)
    if path == ONLY_IN_2022:
        return era is Era.OF_2022
    if path == "support_dygraph_mode":
        return group is Group.FUSED
    return path not in _SINCE_2022 or era is not Era.OF_2022


def _colon(request: Request) -> str:
    """Paddle puts a space before it; a file that does not is followed."""
    text, offset = request.text, request.cursor.offset
    spaces = _NAME_KEY.findall(text, max(0, offset - _NEARBY), offset)
    return f"{spaces[-1]}:" if spaces else " :"
