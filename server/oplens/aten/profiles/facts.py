"""A profile as plain JSON values, the form in which it is read, stored and compared."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from oplens.aten.profiles.model import Profile

Facts = dict[str, Any]


def _name(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value


def _ordered(values: Any) -> tuple[str, ...]:
    if isinstance(values, str):
        raise TypeError(f"{values!r} is not a collection")
    return tuple(dict.fromkeys(map(_name, values)))


def _unordered(values: Any) -> frozenset[str]:
    return frozenset(_ordered(values))


def _pairs(values: Any) -> frozenset[tuple[str, str]]:
    return frozenset((_name(a), _name(b)) for a, b in values)


def _table(values: Any) -> dict[str, str]:
    return {_name(key): _name(value) for key, value in dict.items(values)}


SHAPES: dict[str, Callable[[Any], Any]] = {
    "behaviours": _unordered,
    "tags": _unordered,
    "dispatch_keys": _unordered,
    "generated_keys": _ordered,
    "structured_keys": _unordered,
    "ufunc_dispatch_keys": _unordered,
    "ufunc_keys": _ordered,
    "dtypes": _ordered,
    "dtype_classes": lambda table: {_name(k): _unordered(v) for k, v in dict.items(table)},
    "device_checks": _ordered,
    "augmented_assignments": _unordered,
    "base_types": _ordered,
    "cpp_types": _table,
    "cpp_defaults": _table,
    "cpp_optional": _name,
    "keyword_arguments": _pairs,
    "ungrouped_outs": _unordered,
    "ungrouped_inplace": _unordered,
    "without_out_variant": _unordered,
    "not_functionalized": _unordered,
    "dtype_preserving_outs": _unordered,
    "c_shim_operators": _unordered,
    "view_functions": _unordered,
    "view_argument_types": _unordered,
    "manual_backend": _unordered,
    "manual_autograd": _unordered,
    "no_derivative_needed": _unordered,
    "autograd_keys": _ordered,
    "foreach_without_derivative": _pairs,
    "foreach_of_other_arity": _pairs,
    "foreach_with_inplace_reference": _unordered,
    "python_modules": _ordered,
    "python_argument_types": _unordered,
    "python_skipped_names": _ordered,
    "python_skipped_signatures": _unordered,
    "python_return_types": _unordered,
}
"""For each fact, what turns its plain form into the profile's. Raises TypeError or ValueError."""


def plain(value: Any) -> Any:
    """The one plain form of a profile's field."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, frozenset):
        return sorted(map(plain, value))
    return list(value) if isinstance(value, tuple) else value


def to_profile(
    facts: Facts, version: str, torchgen: Path | None = None, tags_file: Path | None = None
) -> Profile:
    fields = {name: shape(facts[name]) for name, shape in SHAPES.items()}
    return Profile(version=version, torchgen=torchgen, tags_file=tags_file, **fields)


def patched(facts: Facts, delta: Facts) -> Facts:
    """A delta gives each changed fact whole or, for a set, as what to "add" and to "drop"."""
    result = dict(facts)
    for name, change in delta.items():
        if isinstance(facts.get(name), list) and isinstance(change, dict):
            kept = [item for item in facts[name] if item not in change.get("drop", ())]
            result[name] = sorted(kept + change.get("add", []))
        else:
            result[name] = change
    return result
