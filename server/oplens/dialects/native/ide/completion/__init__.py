"""Completion in native_functions.yaml: only what is legal at the cursor, best first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oplens.dialects.native.ide.completion import dispatch, relatives, signature, snippets, values
from oplens.dialects.native.ide.completion.request import Request, may_have
from oplens.engine.dialect.keys import Keys
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_completions
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.keys import KEYS
from oplens_grammar.yaml.cursor import cursor_at

_Provider = Callable[[Request], Iterable[Completion]]

# Those that only some entries can have come first: where they are legal, they are likely.
_LIKELY = (
    "func", "structured", "structured_inherits", "dispatch", "variants", "structured_delegate",
    "tags", "autogen", "python_module", "device_check", "device_guard",
)  # fmt: skip
_BY_LIKELIHOOD = Keys(*(KEYS[name] for name in dict.fromkeys([*_LIKELY, *KEYS])))
_SCALARS: dict[str, _Provider] = {
    "func": signature.signature,
    "variants": values.variants,
    "autogen": relatives.autogen,
    "structured_delegate": relatives.delegates,
    "ufunc_inner_loop": dispatch.ufunc_loop,
}
_LISTS: dict[str, _Provider] = {
    "tags": values.tags,
    "cpp_no_default_args": values.defaulted_arguments,
    "precomputed": signature.precomputed,
}


def completions(file: NativeFile, offset: int) -> list[Completion]:
    cursor = cursor_at(file.analysis.document, offset, ("dispatch", "ufunc_inner_loop"))
    return list(_items(Request(file, cursor))) if cursor else []


def _items(request: Request) -> Iterable[Completion]:
    cursor = request.cursor
    match cursor.path:
        case () if cursor.at_key:
            return _entry_keys(request)
        case ("dispatch",) if cursor.at_key:
            return dispatch.dispatch_keys(request)
        case ("ufunc_inner_loop",) if cursor.at_key:
            return dispatch.ufunc_keys(request)
        case (key,) if key in _LISTS and not cursor.at_key:
            return _LISTS[key](request)
        case _ if cursor.at_key or cursor.in_list:
            return ()
        case ("dispatch", _):
            return dispatch.kernels(request)
        case ("ufunc_inner_loop", _):
            return dispatch.ufunc_loop(request)
        case (key,):
            return _SCALARS.get(key, values.plain_value)(request)
    return ()


def _entry_keys(request: Request) -> Iterator[Completion]:
    """In a new entry, snippets for whole families follow `func`."""
    cursor = request.cursor
    is_new = not (cursor.siblings or cursor.has_colon or cursor.in_flow or cursor.quote)
    for item in key_completions(_BY_LIKELIHOOD, request, partial(_is_legal, request)):
        yield item
        if item.label == "func" and is_new:
            yield from snippets.families(request, request.missing_dash or "")


def _is_legal(request: Request, key: str) -> bool:
    if key == "autogen":
        return relatives.may_have_autogen(request)
    return may_have(request.operator, key)
