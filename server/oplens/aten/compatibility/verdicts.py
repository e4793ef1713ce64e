"""Whether one signature can stand in for another, as PyTorch's compatibility check decides it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.aten.compatibility.runtime import RuntimeArgument, accepts, at_run_time, is_list
from oplens_grammar.aten.schema import Schema
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


class Break(NamedTuple):
    span: Span
    """In the new signature."""
    reason: str


class _Parts(NamedTuple):
    inputs: list[RuntimeArgument]
    outs: list[RuntimeArgument]
    returns: list[RuntimeArgument]


def _parts(schema: Schema) -> _Parts:
    inputs = [
        *map(at_run_time, schema.positional),
        *(at_run_time(a, True) for a in schema.keywords),
    ]
    outs = [at_run_time(each, True) for each in schema.outs]
    return _Parts(inputs, outs, list(map(at_run_time, schema.returns)))


def backward_breaks(old: Schema, new: Schema) -> Iterator[Break]:
    """Why programs written against `old` may fail with `new`."""
    before, after = _parts(old), _parts(new)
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
        elif (was.size, was.alias) != (now.size, now.alias) or not accepts(was.type, now.type):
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
    if (was.size, was.alias) != (now.size, now.alias) or not accepts(now.type, was.type):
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
    before, after = _parts(old), _parts(new)
    if (len(before.returns), len(before.outs)) != (len(after.returns), len(after.outs)):
        return False
    pairs = [
        *zip(before.inputs, after.inputs, strict=False),
        *zip(before.outs, after.outs, strict=True),
    ]
    added = after.inputs[len(before.inputs) :]
    return all(each.default is not None and not is_list(each.default) for each in added) and all(
        (was.name, was.size, was.alias, was.default) == (now.name, now.size, now.alias, now.default)
        and (was.is_keyword or not now.is_keyword)
        and accepts(was.type, now.type)
        for was, now in pairs
    )
