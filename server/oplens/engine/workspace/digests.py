"""Short strings that stand for larger values, the same in every run."""

from __future__ import annotations

import marshal
from collections.abc import Mapping, Set
from dataclasses import is_dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

# Later formats also record which objects are shared.
_MARSHAL_FORMAT = 2


def digest(*values: Any) -> str:
    """Of strings, numbers, and tuples, lists and dicts of them."""
    return blake2b(marshal.dumps(values, _MARSHAL_FORMAT), digest_size=16).hexdigest()


def plain(value: object) -> object:
    """As `digest` takes it, where it also holds dataclasses, named tuples, sets or paths."""
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if is_dataclass(value):
        return plain(vars(value))
    return str(value) if isinstance(value, Path) else value
