"""Lets a value that an enumeration lacks pass as it is, as the LSP asks. lsprotocol refuses it."""

from __future__ import annotations

from enum import Enum, EnumMeta

from cattrs import Converter
from lsprotocol import types
from pygls.protocol import default_converter


def converter() -> Converter:
    made: Converter = default_converter()  # type: ignore[no-untyped-call]
    for each in types.ALL_TYPES_MAP.values():
        if isinstance(each, EnumMeta):
            made.register_structure_hook(each, _from_json)
            made.register_unstructure_hook(each, _to_json)
    return made


def _from_json(value: object, enumeration: type[Enum]) -> object:
    try:
        return enumeration(value)
    except ValueError:
        if isinstance(value, int | str):
            return value
        raise


def _to_json(value: object) -> object:
    return value.value if isinstance(value, Enum) else value
