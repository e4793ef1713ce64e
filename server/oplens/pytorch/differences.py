"""Says where two signatures that should pair up differ."""

from __future__ import annotations

from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from oplens.pytorch.generation import plain_keywords
from oplens.pytorch.grouping import shape_of
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


class Difference(NamedTuple):
    here: Span
    there: Span
    text: str


def differences(here: Schema, there: Schema) -> list[Difference]:
    """In the order of the arguments. Annotations and out arguments are expected to differ."""
    ours, theirs = here.positional + plain_keywords(here), there.positional + plain_keywords(there)
    our_names, their_names = [each.name for each in ours], [each.name for each in theirs]
    found: list[Difference] = []
    if our_names != their_names and sorted(map(str, our_names)) == sorted(map(str, their_names)):
        a, b = next((a, b) for a, b in zip(ours, theirs, strict=True) if a.name != b.name)
        return [Difference(a.span, b.span, f"{_name(a)} stands where it has {_name(b)}")]
    for _, start, end, their_start, their_end in SequenceMatcher(
        None, our_names, their_names, autojunk=False
    ).get_opcodes():
        mine, others = ours[start:end], theirs[their_start:their_end]
        for a, b in zip(mine, others, strict=False):
            found += _between(a, b, a in here.positional, b in there.positional)[:1]
        for extra in mine[len(others) :]:
            found.append(Difference(extra.span, there.name_span, f"it has no {_name(extra)}"))
        for missing in others[len(mine) :]:
            text = f"{quoted(str(missing.with_annotation(None)))} is missing here"
            found.append(Difference(here.name_span, missing.span, text))
    our_results, their_results = shape_of(here).returns, shape_of(there).returns
    if our_results != their_results:
        text = f"this yields {_results(our_results)}, and that yields {_results(their_results)}"
        found.append(Difference(here.returns_span, there.returns_span, text))
    return found


def copy_difference(copy: Schema, original: Schema, *, is_kernel: bool) -> Difference | None:
    """The first place where a copy departs from the original, as a clause about the original.

    The signature of a kernel may have names of its own, and `int` for `SymInt`.
    """

    def essence(argument: Argument) -> tuple[object, ...]:
        default = (argument.default or "").replace('"', "'")
        if is_kernel:
            return argument.type.replace("SymInt", "int"), argument.annotation, default
        return argument.type, argument.annotation, default, argument.name

    for ours, theirs in zip_longest(copy.arguments, original.arguments):
        if theirs is None:
            return Difference(ours.span, original.name_span, "which takes no more arguments")
        if ours is None:
            return Difference(
                copy.name_span, theirs.span, f"which also takes {quoted(str(theirs))}"
            )
        if essence(ours) != essence(theirs):
            return Difference(ours.span, theirs.span, f"which has {quoted(str(theirs))} here")
        if (ours in copy.positional) != (theirs in original.positional):
            way = "by position" if theirs in original.positional else "by keyword only"
            return Difference(ours.span, theirs.span, f"which takes {_name(theirs)} {way}")
    if list(map(essence, copy.returns)) == list(map(essence, original.returns)):
        return None
    text = f"which returns {quoted(original.text[original.returns_start :])}"
    return Difference(copy.returns_span, original.returns_span, text)


def _between(a: Argument, b: Argument, a_positional: bool, b_positional: bool) -> list[Difference]:
    found = []
    if a.name != b.name:
        found.append(Difference(a.name_span, b.name_span, f"{_name(a)} is {_name(b)} there"))
    if a.type != b.type:
        text = f"{_name(a)} is {quoted(a.type)} here, and {quoted(b.type)} there"
        found.append(Difference(a.type_span, b.type_span, text))
    if a.default != b.default:
        text = f"{_name(a)} has {_default(a)} here, and {_default(b)} there"
        found.append(Difference(a.default_span, b.default_span, text))
    if a_positional != b_positional:
        kinds = ["keyword-only", "positional"]
        text = f"{_name(a)} is {kinds[a_positional]} here, and {kinds[b_positional]} there"
        found.append(Difference(a.span, b.span, text))
    return found


def _name(argument: Argument) -> str:
    return quoted(argument.name or "")


def _default(argument: Argument) -> str:
    return f"the default {quoted(argument.default)}" if argument.default else "no default"


def _results(types: tuple[str, ...]) -> str:
    return quoted(types[0] if len(types) == 1 else f"({', '.join(types)})")
