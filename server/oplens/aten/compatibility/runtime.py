"""An argument as PyTorch's run time sees it, which is less exact than torchgen's view."""

from __future__ import annotations

import re
from typing import NamedTuple

from oplens_grammar.aten.schema import Argument, element

_SAME_AT_RUN_TIME = {
    **dict.fromkeys(("SymInt", "ScalarType", "Layout", "MemoryFormat", "DeviceIndex"), "int"),
    "ConstQuantizerPtr": "int",
    "Dimname": "str",
}
_NAMED_NUMBERS = {
    "strided": 0,
    "contiguous_format": 0,
    "Mean": 1,
    "int": 3,
    "long": 4,
    "float": 6,
    "complex": 9,
}
_SIZE = re.compile(r"\[(\d{1,6})\]")
_INTEGER = re.compile(r"(-?\d{1,100})(?:x\w*)?")
_LONGEST_REPEAT = 64


class RuntimeArgument(NamedTuple):
    written: Argument
    name: str
    type: str
    size: int | None
    alias: object
    is_keyword: bool
    default: object
    """None if it has none. Values of different kinds, such as 1 and 1.0, are not equal."""

    @property
    def is_out(self) -> bool:
        return self.is_keyword and self.written.is_write


def at_run_time(argument: Argument, is_keyword: bool = False) -> RuntimeArgument:
    base = _SAME_AT_RUN_TIME.get(argument.base, argument.base)
    wrappers = argument.type[len(argument.base) :]
    sized = _SIZE.search(wrappers)
    type_, size = base + _SIZE.sub("[]", wrappers), int(sized[1]) if sized else None
    default = None if argument.default is None else _value(argument.default.strip(), type_, size)
    return RuntimeArgument(
        argument, argument.name or "", type_, size, _alias(argument), is_keyword, default
    )


def accepts(wide: str, narrow: str) -> bool:
    """Whether every value of one type is a value of the other."""
    if wide == "Any":
        return True
    if wide.endswith("?"):
        return accepts(element(wide), narrow.removesuffix("?"))
    return wide == narrow or (wide == "Scalar" and narrow in ("int", "float"))


def is_list(default: object) -> bool:
    return isinstance(default, list)


def _alias(argument: Argument) -> object:
    if argument.annotation is None:
        return None
    before, _, after = argument.annotation.replace("!", "").partition(" -> ")
    sets = (frozenset(each.split("|")) for each in (before, after or before))
    return *sets, argument.is_write, argument.type.endswith("]")


def _value(text: str, type_: str, size: int | None) -> object:
    if text.startswith("[") and text.endswith("]"):
        inner = element(type_.removesuffix("?"))
        return [_value(each.strip(), inner, None) for each in text[1:-1].split(",") if each.strip()]
    if type_.endswith("]") and size is not None and text != "None":
        return [_value(text, element(type_), None)] * min(size, _LONGEST_REPEAT)
    if text in _NAMED_NUMBERS:
        return "int", _NAMED_NUMBERS[text]
    # The run time reads a number only as far as its digits go, so `0x10` is 0.
    if (whole := _INTEGER.fullmatch(text)) and type_ != "float":
        return "int", int(whole[1])
    if text.startswith(("'", '"')):
        return "str", re.sub(r"\\(.)", r"\1", text[1:-1])
    try:
        return "float", float(text)
    except ValueError:
        return "word", text
