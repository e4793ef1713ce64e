"""Completes each of lsprotocol's classes when it is first used.

A session uses about one in six. Generating the methods of all takes a quarter of the server's
start, and of its memory.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

import attrs

_define = attrs.define


def load() -> None:
    """Must come before any other import of lsprotocol."""
    vars(attrs)["define"] = _define_later
    try:
        import_module("lsprotocol.types")
    finally:
        vars(attrs)["define"] = _define
    # Or it would resolve the annotations of every class, and so complete them all.
    vars(import_module("lsprotocol._hooks"))["_resolved_forward_references"] = True


def _define_later(cls: Any = None, **options: Any) -> Any:
    if cls is None or options or "__init__" in vars(cls):
        return _define(cls, **options)
    cls.__init__, cls.__attrs_attrs__ = _first_init, _FirstFields()
    return cls


def _complete(cls: Any) -> None:
    from lsprotocol.types import ALL_TYPES_MAP

    del cls.__init__, cls.__attrs_attrs__
    # With slots, attrs would make another class.
    attrs.resolve_types(_define(cls, slots=False), ALL_TYPES_MAP, {})


def _first_init(self: Any, /, *args: Any, **keywords: Any) -> None:
    _complete(type(self))
    self.__init__(*args, **keywords)


class _FirstFields:
    """attrs and cattrs learn all about a class from this attribute."""

    def __get__(self, instance: object, cls: Any) -> Any:
        _complete(cls)
        return cls.__attrs_attrs__
