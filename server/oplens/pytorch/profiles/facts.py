"""A profile as plain JSON values, the form in which it is read, stored and compared."""

from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_origin

from oplens.pytorch.profiles.model import Profile

Facts = dict[str, Any]


def _shaped(type_: Any, value: Any) -> Any:
    if isinstance(value, str) != (type_ is str):
        raise TypeError(f"{value!r} is not a {type_}")
    if type_ is str:
        return value
    container, parts = get_origin(type_), get_args(type_)
    if container is Mapping:
        return {_shaped(str, key): _shaped(parts[1], item) for key, item in dict.items(value)}
    if parts == (str, str):
        first, second = value
        return _shaped(str, first), _shaped(str, second)
    return container(dict.fromkeys(_shaped(parts[0], item) for item in value))


_ORIGIN = ("version", "torchgen", "tags_file")
SHAPES = {
    each.name: partial(_shaped, each.type) for each in fields(Profile) if each.name not in _ORIGIN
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
    shaped = {name: shape(facts[name]) for name, shape in SHAPES.items()}
    return Profile(version=version, torchgen=torchgen, tags_file=tags_file, **shaped)
