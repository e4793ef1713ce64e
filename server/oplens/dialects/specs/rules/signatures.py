"""A sample or a spec must lead to an operator, and be true to its signature."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.dialects.specs.analysis import SpecAnalysis
from oplens.dialects.specs.model import fault, fits, key_of, members_for, operator_keyed, place_of
from oplens.engine.lint.findings import Finding, Found, Repair, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, Rules, rule
from oplens.engine.workspace.derived import derived
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.differences import differences
from oplens.pytorch.operators import Operator
from oplens.pytorch.unknown_operators import guess_operator, operators_not_checked, unknown_operator
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.specs.model import Description, Flavour, Slot
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, counted, quoted


class Table(NamedTuple):
    keys: list[Word]
    native: NativeAnalysis | None


@rule("SP010", "unknown-described-operator", ERROR)
def unknown_described_operator(table: Table) -> Iterator[Finding]:
    """A sample or a spec is for an operator that ATen does not have.

    The key is `name.overload`, with `default` for the overload that has no name.

    Bad:
        SpecDB = [Spec(op="glow")]
                           ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec(op="glow.default")]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    for key in table.keys:
        if table.native and operator_keyed(table.native, key.text) is None:
            guess = guess_operator(table.native, key.text)
            yield unknown_operator(place_of(key.span), key.text, guess, spell=key_of)


@rule("SP016", "described-operators-not-found", WARNING)
def described_operators_not_found(table: Table) -> Iterator[Finding]:
    """There is no native_functions.yaml to check the samples or specs against.

    It is looked for beside the file, in the checkout around it, in the torchgen of the Python
    environment, and in one that `oplens fetch` has stored. Name another with `--aten`, or with
    `aten` in oplens.toml.

    Bad:
        SpecDB = [Spec(op="glow.default")]
                           ^^^^^^^^^^^^

    Good:
        SpecDB = [Spec(op="glow.default")]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    if table.native is None:
        yield operators_not_checked(place_of(table.keys[0].span))


class Described(NamedTuple):
    description: Description
    operator: Operator

    @property
    def bound(self) -> list[tuple[Slot, Argument | None]]:
        """Each slot with the argument that a call would pass it as."""
        schema, slots = self.operator.schema, self.description.arguments or []
        by_position, by_name = iter(schema.positional), {a.name: a for a in schema.arguments}
        bound = []
        for slot in slots:
            if not slot.is_keyword:
                bound.append((slot, next(by_position, None)))
            elif slot.name:
                bound.append((slot, by_name.get(slot.name.text)))
        return bound

    def mismatch(self, finding: Finding, in_signature: Span | None = None) -> Finding:
        """The finding, pointing to that part of the signature, or else to the operator's name."""
        schema = self.operator.schema
        there = self.operator.in_signature(in_signature or schema.name_span)
        return finding._replace(related=((there, schema.text),))


@rule("SP011", "arguments-do-not-fit", ERROR)
def arguments_do_not_fit(described: Described) -> Iterator[Finding]:
    """The operator cannot be called with the arguments of a sample or a spec.

    Positional arguments bind by order, and keyword arguments by name.

    Bad:
        SAMPLE_INPUT = {
            "glow.default": {"args": [InArg(ArgType.Tensor), InArg(ArgType.Param, value=2)]},
                                                             ^^^^^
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
            message = f"the operator has no argument {quoted(slot.name.text)}"
            names = [each.name or "" for each in free]
            finding = unknown_word(place_of(slot.name.span), slot.name.text, message, names)
        elif argument is None:
            keyword = next((each for each in free if each not in schema.positional), None)
            advice = f"; {quoted(keyword.name or '')} is keyword-only" if keyword else ""
            count = len(schema.positional)
            finding = fault(slot.head, f"the operator takes only {count} by position{advice}")
        elif argument in [each for _, each in bound[:index]]:
            finding = fault(slot.head, f"{quoted(argument.name or '')} is already given")
        else:
            continue
        yield described.mismatch(finding)
        return
    is_whole = description.arguments is not None and len(bound) == len(description.arguments)
    if description.flavour is Flavour.SPEC:
        # `outspec` stands for these.
        free = [each for each in free if each not in schema.outs]
    if is_whole and (missing := [each for each in free if each.default is None]):
        finding = fault(description.key.span, f"{quoted(str(missing[0]))} is missing")
        yield described.mismatch(finding, missing[0].span)


@rule("SP012", "argument-name-differs", WARNING)
def argument_name_differs(described: Described) -> Iterator[Finding]:
    """A positional argument of a spec is labelled with another name than the signature's.

    Bad:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Tensor, name="input")])]
                                                                       ^^^^^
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
            yield described.mismatch(fault(slot.name.span, message), argument.name_span)
            return
        message = f"the signature calls this {expected}"
        finding = fault(slot.name.span, message, argument.name, safe=True)
        yield described.mismatch(finding, argument.name_span)


@rule("SP013", "type-differs", WARNING)
def type_differs(described: Described) -> Iterator[Finding]:
    """An `ArgType` does not stand for the type that the signature has there.

    Bad:
        SpecDB = [Spec("glow.default", [InPosArg(ArgType.Scalar, name="self")])]
                                                         ^^^^^^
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
            yield described.mismatch(fault(slot.type.span, message, member), argument.type_span)


@rule("SP014", "returns-differ", WARNING)
def returns_differ(described: Described) -> Iterator[Finding]:
    """A sample or a spec does not list as many returns as the operator has.

    Bad:
        SAMPLE_INPUT = {"glow.default": {"returns": [Return(ArgType.Tensor)]}}
                                                     ^^^^^^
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
    types = [each.type for each in schema.returns]
    is_list = description.flavour is Flavour.SAMPLE and types == ["Tensor[]"]
    if listed is not None and len(listed) != count and not (is_list and listed):
        span = listed[min(count, len(listed) - 1)].head if listed else description.key.span
        message = f"the operator has {counted(count, 'return')}, not {len(listed)}"
        yield described.mismatch(fault(span, message), schema.returns_span)


@rule("SP015", "stale-signature-comment", WARNING)
def stale_signature_comment(described: Described) -> Iterator[Finding]:
    """The comment after an operator's name is no longer its signature.

    Bad:
        SpecDB = [
            Spec(op="glow.default"),  # (Tensor self, int level) -> Tensor
                                                      ^^^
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
    span, detail = comment.span, f", which is {quoted(schema.tail)}"
    if found:
        inside = found[0].here.shifted(comment.span.start - len(name))
        span, detail = inside if inside.start >= span.start else span, f": {found[0].text}"
    repair = Repair("Copy the signature", ((place_of(comment.span), schema.tail),), safe=True)
    finding = fault(span, f"this is not the operator's signature{detail}").or_else((repair,))
    yield described.mismatch(finding, found[0].there if found else None)


def _spelling(schema: Schema) -> str:
    return str(schema).replace('"', "'")


KEY_RULES = Rules(unknown_described_operator, described_operators_not_found)
SIGNATURE_RULES = Rules(
    arguments_do_not_fit,
    argument_name_differs,
    type_differs,
    returns_differ,
    stale_signature_comment,
)


@derived
def findings_against(analysis: SpecAnalysis, native: NativeAnalysis | None) -> list[Found]:
    descriptions = analysis.file.descriptions
    found = KEY_RULES.run(Table([each.key for each in descriptions], native))
    for description in descriptions:
        operator = operator_keyed(native, description.key.text) if native else None
        if operator and "func" not in operator.faults:
            found += SIGNATURE_RULES.run(Described(description, operator))
    return found
