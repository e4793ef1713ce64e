"""Completion in native_functions.yaml: only what is legal at the cursor, best first."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from oplens.aten.features.completion import dispatch, keys, relatives, signature, values
from oplens.aten.features.completion.request import Request
from oplens.aten.features.file import NativeFile
from oplens.engine.features import Completion
from oplens_grammar.yaml.cursor import cursor_at

_Provider = Callable[[Request], Iterable[Completion]]

_NESTED_KEYS: dict[str, _Provider] = {
    "dispatch": dispatch.dispatch_keys,
    "ufunc_inner_loop": dispatch.ufunc_keys,
}
_NESTED_VALUES: dict[str, _Provider] = {
    "dispatch": dispatch.kernels,
    "ufunc_inner_loop": dispatch.ufunc_loop,
}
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
    cursor = cursor_at(file.analysis.document, offset, _NESTED_KEYS)
    if cursor is None:
        return []
    request = Request(file, cursor)
    provider = _provider(request)
    return list(provider(request)) if provider else []


def _provider(request: Request) -> _Provider | None:
    cursor = request.cursor
    match cursor.path:
        case ():
            return keys.entry_keys if cursor.at_key else None
        case (key,) if cursor.at_key:
            return _NESTED_KEYS.get(key)
        case (key,) if key in _LISTS or cursor.in_list:
            return _LISTS.get(key)
        case (key,):
            return _SCALARS.get(key, values.plain_value)
        case (key, _) if not (cursor.at_key or cursor.in_list):
            return _NESTED_VALUES.get(key)
    return None
