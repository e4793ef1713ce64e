"""Whether one signature can stand in for another, as PyTorch's compatibility check decides it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.dialect.changes import Change
from oplens_grammar.aten import schema as aten
from oplens_grammar.aten.schema import element
from oplens_grammar.library import schema as library
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

Argument = aten.Argument | library.Argument
Schema = aten.Schema | library.Schema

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
    """An argument as PyTorch's run time sees it, which is less exact than torchgen's view."""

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


def _at_run_time(argument: Argument, is_keyword: bool = False) -> RuntimeArgument:
    base = _SAME_AT_RUN_TIME.get(argument.base, argument.base)
    wrappers = argument.type[len(argument.base) :]
    sized = _SIZE.search(wrappers)
    type_, size = base + _SIZE.sub("[]", wrappers), int(sized[1]) if sized else None
    default = None if argument.default is None else _value(argument.default.strip(), type_, size)
    return RuntimeArgument(
        argument, argument.name or "", type_, size, _alias(argument), is_keyword, default
    )


def _accepts(wide: str, narrow: str) -> bool:
    """Whether every value of one type is a value of the other."""
    if wide == "Any":
        return True
    if wide.endswith("?"):
        return _accepts(element(wide), narrow.removesuffix("?"))
    return wide == narrow or (wide == "Scalar" and narrow in ("int", "float"))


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


class Break(NamedTuple):
    span: Span
    """In the new signature."""
    reason: str


class _Parts:
    def __init__(self, schema: Schema) -> None:
        self.inputs = [_at_run_time(each) for each in schema.positional]
        rest = [
            _at_run_time(each, is_keyword=True) for each in schema.arguments[len(self.inputs) :]
        ]
        first_out = next((at for at, each in enumerate(rest) if each.is_out), len(rest))
        self.inputs += rest[:first_out]
        self.outs = rest[first_out:]
        self.returns = [_at_run_time(each) for each in schema.returns]


def backward_breaks(old: Schema, new: Schema) -> Iterator[Break]:
    """Why programs written against `old` may fail with `new`."""
    before, after = _Parts(old), _Parts(new)
    # Where the new signature has fewer inputs, its outs take their places.
    found = list(_in_place_of(before.inputs, [*after.inputs, *after.outs], new))
    yield from found
    displaced = {each.name for each in before.inputs if found}
    for each in after.inputs[len(before.inputs) :]:
        if each.default is None and each.name not in displaced:
            yield Break(each.written.span, f"the new argument {quoted(each.name)} has no default")
    yield from _in_place_of(before.outs, after.outs, new)
    if len(before.returns) != len(after.returns):
        counts = f"{len(after.returns)} values instead of {len(before.returns)}"
        yield Break(new.returns_span, f"it returns {counts}")
        return
    for number, (was, now) in enumerate(zip(before.returns, after.returns, strict=True), 1):
        subject = "the result" if len(after.returns) == 1 else f"result {number}"
        if was.name != now.name:
            names = [quoted(each.name) if each.name else "unnamed" for each in (now, was)]
            yield Break(now.written.span, f"{subject} is {names[0]}, and was {names[1]}")
        elif (was.size, was.alias) != (now.size, now.alias) or not _accepts(was.type, now.type):
            yield Break(now.written.type_span, f"{subject} {_retyped(was, now)}")


def _in_place_of(
    before: list[RuntimeArgument], after: list[RuntimeArgument], new: Schema
) -> Iterator[Break]:
    """Arguments pair by position, so after one is inserted or dropped the rest say nothing new."""
    old_names, new_names = ([each.name for each in part] for part in (before, after))
    for index, was in enumerate(before):
        now = after[index] if index < len(after) else None
        name = quoted(was.name)
        if now and now.name == was.name:
            yield from _changes_to(was, now)
        elif now is None or (
            was.name not in new_names and (now.name in old_names or now.is_out > was.is_out)
        ):
            yield Break(new.name_span, f"the argument {name} is gone")
            return
        elif was.name in new_names:
            how = "has moved" if now.name in old_names else "is inserted"
            yield Break(now.written.span, f"{quoted(now.name)} {how} before {name}")
            return
        elif was.type == now.type:
            yield Break(now.written.name_span, f"{name} is renamed to {quoted(now.name)}")
        else:
            replaced = f"{quoted(str(was.written))} is replaced by {quoted(str(now.written))}"
            yield Break(now.written.span, replaced)


def _changes_to(was: RuntimeArgument, now: RuntimeArgument) -> Iterator[Break]:
    name, written = quoted(was.name), now.written
    if (was.size, was.alias) != (now.size, now.alias) or not _accepts(now.type, was.type):
        yield Break(written.type_span, f"{name} {_retyped(was, now)}")
    elif now.is_keyword and not was.is_keyword:
        yield Break(written.span, f"{name} can no longer be passed by position")
    elif was.default is not None and was.default != now.default:
        old = quoted(was.written.default or "")
        how = (
            f"changes from {old} to {quoted(written.default)}"
            if written.default
            else f"({old}) is gone"
        )
        yield Break(written.default_span, f"the default of {name} {how}")


def _retyped(was: RuntimeArgument, now: RuntimeArgument) -> str:
    old, new = (quoted(each.written.annotated_type) for each in (was, now))
    return f"changes from {old} to {new}"


def is_forward_compatible(old: Schema, new: Schema) -> bool:
    """Whether programs written against `new` still run with `old`."""
    before, after = _Parts(old), _Parts(new)
    if (len(before.returns), len(before.outs)) != (len(after.returns), len(after.outs)):
        return False
    pairs = [
        *zip(before.inputs, after.inputs, strict=False),
        *zip(before.outs, after.outs, strict=True),
    ]
    added = after.inputs[len(before.inputs) :]
    if any(each.default is None or isinstance(each.default, list) for each in added):
        return False
    return all(
        (was.name, was.size, was.alias, was.default) == (now.name, now.size, now.alias, now.default)
        and (was.is_keyword or not now.is_keyword)
        and _accepts(was.type, now.type)
        for was, now in pairs
    )


def signature_change(name: str, old: Schema, new: Schema) -> Change:
    breaks = [each.reason for each in backward_breaks(old, new)]
    details, forward = tuple(breaks or _harmless(old, new)), is_forward_compatible(old, new)
    return Change(name, "signature", str(old), str(new), not breaks, forward, details)


def _harmless(old: Schema, new: Schema) -> Iterator[str]:
    before = {each.name: each for each in old.arguments}
    if gained := [str(each) for each in new.arguments if each.name not in before]:
        yield f"gains {', '.join(map(quoted, gained))}"
    for was, now in ((before[each.name], each) for each in new.arguments if each.name in before):
        if str(was) != str(now):
            yield f"{quoted(str(was))} becomes {quoted(str(now))}"
        elif (was in old.positional) != (now in new.positional):
            yield f"{quoted(now.name or '')} can be passed by position"
    returns = [quoted(str(each).rpartition(") -> ")[2]) for each in (new, old)]
    if returns[0] != returns[1]:
        yield f"returns {returns[0]} instead of {returns[1]}"
