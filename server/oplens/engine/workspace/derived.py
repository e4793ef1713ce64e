"""Values that are worked out from an object, and dropped with it."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

_Function = TypeVar("_Function", bound=Callable[..., Any])


def derived(function: _Function) -> _Function:
    """Keeps the last result for each first argument, until the other arguments differ.

    The first argument is the owner: an entry, a family, an analysis or an index. Neither the result
    nor the other arguments may refer to it, or it would never be freed. Keyword arguments are
    neither compared nor kept: they are only the means to read what the others stand for.
    """
    results: WeakKeyDictionary[object, tuple[tuple[object, ...], object]] = WeakKeyDictionary()

    @wraps(function)
    def remembered(owner: object, *basis: object, **means: object) -> object:
        known = results.get(owner)
        if known is None or known[0] != basis:
            known = results[owner] = basis, function(owner, *basis, **means)
        return known[1]

    return cast(_Function, remembered)
