"""Follows an argument or output from an operator down its chain of backward entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oplens.paddle.features.mentions import Kind, Mention, value_mentions
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import Operator
from oplens.paddle.rules.gradients import GRADIENT
from oplens_grammar.paddle.fields import Output, Parameter, Signature


class Value(NamedTuple):
    op: Operator
    name: str
    is_copy: bool
    """In the `forward` line, whose names are apart from the entry's own."""

    @property
    def mentions(self) -> list[Mention]:
        """The declaration comes first."""
        return [
            each
            for each in value_mentions(self.op)
            if each.word.text == self.name and (each.kind is Kind.COPIED) == self.is_copy
        ]


def value_of(mention: Mention) -> Value | None:
    op, name = mention.op, mention.word.text
    if mention.kind is Kind.COPIED:
        return Value(op, name, True)
    if mention.kind in (Kind.DECLARED, Kind.USED) and name in op.argument_names + op.output_names:
        return Value(op, name, False)
    return None


def source_of(value: Value, around: Neighbourhood) -> Value | None:
    """What it stands for, or is the gradient of, one step nearer the operator."""
    op, name, is_copy = value
    if op.forward is None:
        return None
    if not is_copy:
        copied = _copied_name(op, op.forward, name)
        return Value(op, copied, True) if copied else None
    owner = _original(op, around)
    for ours, theirs in (
        zip(_parts(op.forward), _parts(owner.signature), strict=True) if owner else ()
    ):
        names = [each.name.text for each in theirs]
        for index, each in enumerate(ours):
            if owner and each.name.text == name and index < len(names):
                # A `forward` line may leave out attributes, so for them the name counts first.
                is_attribute = isinstance(each, Parameter) and not each.is_input
                return Value(owner, name if is_attribute and name in names else names[index], False)
    return None


def family(value: Value, around: Neighbourhood, *, by_name: bool) -> list[Value]:
    """The first declaration, then all that derives from it.

    With `by_name`, it stops where a `forward` line has chosen a name of its own.
    """

    def parent(child: Value) -> Value | None:
        source = source_of(child, around)
        return (
            None if by_name and source and child.is_copy and source.name != child.name else source
        )

    climbed = [value]
    while (source := parent(climbed[-1])) and source not in climbed:
        climbed.append(source)
    found = climbed[-1:]
    for known in found:
        found += [
            each
            for each in dict.fromkeys(_next_step(known, around))
            if parent(each) == known and each not in found
        ]
    return found


def _next_step(value: Value, around: Neighbourhood) -> Iterator[Value]:
    op = value.op
    if value.is_copy:
        yield from (Value(op, name, False) for name in op.argument_names + op.output_names)
        return
    for analysis in around.analyses.values():
        for entry in analysis.all_entries():
            if entry.forward and _original(entry, around) is op:
                for part in _parts(entry.forward):
                    yield from (Value(entry, each.name.text, True) for each in part)


def _original(op: Operator, around: Neighbourhood) -> Operator | None:
    name = op.forward.name if op.forward else None
    return around.owner_of(op) or (around.named(name.text) if name else None)


def _copied_name(op: Operator, forward: Signature, name: str) -> str | None:
    inputs, attributes, outputs = ([each.name.text for each in part] for part in _parts(forward))
    stem = name.removesuffix(GRADIENT)
    if name in op.input_names:
        return stem if stem in outputs else name if name in inputs + outputs else None
    if name in op.argument_names:
        return name if name in attributes else None
    return stem if stem != name and stem in inputs else None


def _parts(signature: Signature) -> list[Sequence[Parameter | Output]]:
    return [signature.inputs, signature.attributes, signature.outputs]
