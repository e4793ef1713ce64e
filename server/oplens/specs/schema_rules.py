"""A sample or a spec must be true to its operator's signature."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.aten.differences import differences
from oplens.aten.operators import Operator
from oplens.engine.checks import ERROR, WARNING, rule
from oplens.engine.spelling import closest
from oplens.specs.arg_types import fits, members_for
from oplens.specs.findings import Notice, change
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.specs.model import Description, Flavour, Slot
from oplens_grammar.tokens import quoted


class Described(NamedTuple):
    description: Description
    operator: Operator

    @property
    def bound(self) -> list[tuple[Slot, Argument | None]]:
        """Each slot with the argument that a call would pass it as."""
        schema, slots = self.operator.schema, self.description.arguments or []
        by_position, by_name = iter(schema.positional), {a.name: a for a in schema.arguments}
        return [
            (
                slot,
                by_name.get(slot.name and slot.name.text)
                if slot.is_keyword
                else next(by_position, None),
            )
            for slot in slots
            if slot.name or not slot.is_keyword
        ]


@rule("SP011", "arguments-do-not-fit", ERROR)
def arguments_do_not_fit(described: Described) -> Iterator[Notice]:
    """The operator cannot be called with the arguments of a sample or a spec.

    Positional arguments bind by order, and keyword arguments by name.

    Bad:
        SAMPLE_INPUT = {
            "glow.default": {"args": [InArg(ArgType.Tensor), InArg(ArgType.Param, value=2)]},
        }
        #- native_functions.yaml
        - func: glow(Tensor self, *, int level=1) -> Tensor

    Good:
        SAMPLE_INPUT = {
            "glow.default": {
                "args": [InArg(ArgType.Tensor), InKwarg(ArgType.Param, "level", value=2)],
            },
        }
        #- native_functions.yaml
        - func: glow(Tensor self, *, int level=1) -> Tensor
    """
    description, schema = described.description, described.operator.schema
    bound = described.bound
    given = [argument for _, argument in bound if argument]
    free = [each for each in schema.arguments if each not in given]
    for index, (slot, argument) in enumerate(bound):
        if argument is None and slot.is_keyword and slot.name:
            guess = closest(slot.name.text, [each.name or "" for each in free])
            fault = f"the operator has no argument {quoted(slot.name.text)}"
            advice = f"; did you mean {quoted(guess)}?" if guess else ""
            yield Notice(slot.name.span, fault + advice, fixes=change(slot.name.span, guess))
        elif argument is None:
            keyword = next((each for each in free if each not in schema.positional), None)
            advice = f"; {quoted(keyword.name or '')} is keyword-only" if keyword else ""
            count = len(schema.positional)
            yield Notice(slot.head, f"the operator takes only {count} by position{advice}")
        elif argument in [each for _, each in bound[:index]]:
            yield Notice(slot.head, f"{quoted(argument.name or '')} is already given")
        else:
            continue
        return
    is_whole = description.arguments is not None and len(bound) == len(description.arguments)
    if description.flavour is Flavour.SPEC:
        # `outspec` stands for these.
        free = [each for each in free if each not in schema.outs]
    if is_whole and (missing := [each for each in free if each.default is None]):
        yield Notice(description.key.span, f"{quoted(str(missing[0]))} is missing", missing[0].span)


@rule("SP012", "argument-name-differs", WARNING)
def argument_name_differs(described: Described) -> Iterator[Notice]:
    """A positional argument of a spec is labelled with another name than the signature's.

    Bad:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensor, name="input")])]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensor, name="self")])]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    names = [each.name for each in described.operator.schema.arguments]
    for slot, argument in described.bound:
        if not (slot.name and argument) or slot.name.text == argument.name:
            continue
        expected = quoted(argument.name or "")
        if slot.name.text in names:
            message = f"in this place the operator takes {expected}; keep to the signature's order"
            yield Notice(slot.name.span, message, argument.name_span)
            return
        fixes = change(slot.name.span, argument.name, safe=True)
        yield Notice(
            slot.name.span, f"the signature calls this {expected}", argument.name_span, fixes
        )


@rule("SP013", "type-differs", WARNING)
def type_differs(described: Described) -> Iterator[Notice]:
    """An `ArgType` does not stand for the type that the signature has there.

    Bad:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Scalar, name="self")])]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensor, name="self")])]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    description, schema = described.description, described.operator.schema
    names, pairs = [each.name for each in schema.arguments], []
    for slot, argument in described.bound:
        # Once the order is off, every later type would be too.
        if slot.name and argument and slot.name.text != argument.name and slot.name.text in names:
            break
        pairs.append((slot, argument))
    if description.returns is not None and len(description.returns) == len(schema.returns):
        pairs += zip(description.returns, schema.returns, strict=True)
    for slot, argument in pairs:
        if slot.type and argument and not fits(slot.type.text, argument.type, description.flavour):
            member = members_for(argument.type, description.flavour)[0]
            message = f"the signature has {quoted(str(argument))} here, which is `{member}`"
            yield Notice(
                slot.type.span, message, argument.type_span, change(slot.type.span, member)
            )


@rule("SP014", "returns-differ", WARNING)
def returns_differ(described: Described) -> Iterator[Notice]:
    """A sample or a spec does not list as many returns as the operator has.

    Bad:
        SAMPLE_INPUT = {"glow.default": {"returns": [Return(ArgType.Tensor)]}}
        #- native_functions.yaml
        - func: glow(Tensor self) -> (Tensor, Tensor)

    Good:
        SAMPLE_INPUT = {
            "glow.default": {"returns": [Return(ArgType.Tensor), Return(ArgType.Tensor)]},
        }
        #- native_functions.yaml
        - func: glow(Tensor self) -> (Tensor, Tensor)
    """
    description, schema = described.description, described.operator.schema
    listed, count = description.returns, len(schema.returns)
    # A sample spells out the tensors of a returned list.
    is_list = description.flavour is Flavour.SAMPLE and [a.type for a in schema.returns] == [
        "Tensor[]"
    ]
    if listed is not None and len(listed) != count and not (is_list and listed):
        span = listed[min(count, len(listed) - 1)].head if listed else description.key.span
        message = f"the operator has {count} return{'s' * (count != 1)}, not {len(listed)}"
        yield Notice(span, message, schema.returns_span)


@rule("SP015", "stale-signature-comment", WARNING)
def stale_signature_comment(described: Described) -> Iterator[Notice]:
    """The comment after an operator's name is no longer its signature.

    Bad:
        SpecDB = [
            Spec(op="glow.default"),  # (Tensor self, int level) -> Tensor
        ]
        #- native_functions.yaml
        - func: glow(Tensor self, SymInt level) -> Tensor

    Good:
        SpecDB = [
            Spec(op="glow.default"),  # (Tensor self, SymInt level) -> Tensor
        ]
        #- native_functions.yaml
        - func: glow(Tensor self, SymInt level) -> Tensor
    """
    comment, schema = described.description.comment, described.operator.schema
    if comment is None or comment.text == schema.tail:
        return
    name = schema.name.text
    copy = parse_signature(name + comment.text)
    if copy.complete and _spelling(copy) == _spelling(schema):
        return
    found = differences(copy, schema) if copy.complete else []
    span, detail = comment.span, ""
    if found:
        inside = found[0].here.shifted(comment.span.start - len(name))
        span, detail = inside if inside.start >= span.start else span, f": {found[0].text}"
    fixes = change(comment.span, schema.tail, safe=True, title="Copy the signature")
    there = found[0].there if found else schema.name_span
    yield Notice(span, f"this is not the operator's signature{detail}", there, fixes)


def _spelling(schema: Schema) -> str:
    return str(schema).replace('"', "'")
