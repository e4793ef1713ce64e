"""Completion in a forward or backward file: only what is legal at the cursor, best first."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from oplens.engine.features import Completion
from oplens.paddle.features.completion import arguments, functions, keys, signature
from oplens.paddle.features.completion.request import Request
from oplens.paddle.features.file import PaddleFile
from oplens.paddle.vocabulary import SELECTORS
from oplens_grammar.yaml.cursor import cursor_at

_Provider = Callable[[Request], Iterable[Completion]]

_SCALARS: dict[str, _Provider] = {
    "backward_op": functions.wanted_gradients,
    "backward": functions.gradients,
    "forward": signature.forward,
    "args": signature.parameters,
    "output": signature.outputs,
    "kernel.func": functions.kernels,
    "infer_meta.func": functions.infer_meta,
    "infer_meta.spmd_rule": functions.spmd_rules,
    "support_dygraph_mode": keys.booleans,
    **dict.fromkeys(("traits", "interfaces"), functions.used_elsewhere),
    **dict.fromkeys(("invoke", "composite"), functions.call),
    **dict.fromkeys(("inplace", "view"), arguments.aliases),
    **{f"kernel.{key}": arguments.selector for key in SELECTORS},
}
_LISTS = ("kernel.param", "infer_meta.param", "support_tensor")


def completions(file: PaddleFile, offset: int) -> list[Completion]:
    cursor = cursor_at(file.analysis.document, offset, keys.TABLES)
    if cursor is None:
        return []
    request = Request(file, cursor)
    provider = _provider(request)
    first_of_each: dict[str, Completion] = {}
    for item in provider(request) if provider else ():
        first_of_each.setdefault(item.label, item)
    return list(first_of_each.values())


def _provider(request: Request) -> _Provider | None:
    if request.cursor.at_key:
        return keys.keys
    if request.path in _LISTS:
        return arguments.list_items
    return None if request.cursor.in_list else _SCALARS.get(request.path, arguments.listed_names)
