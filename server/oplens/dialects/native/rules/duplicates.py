"""Operators of one family that cannot be told apart."""

from collections.abc import Iterator

from oplens.engine.edit.repairs import Repairs
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.generation import out_name
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens.pytorch.repairs import entries, signatures
from oplens_grammar.tokens import quoted


@rule("NF501", "duplicate-operator", ERROR, when="same-name", breaks="family")
def duplicate_operator(family: Family) -> Iterator[Finding]:
    """Two operators have the same name and overload name.

    Bad:
        - func: glow(Tensor self, int level) -> Tensor

        - func: glow(Tensor self, float gain) -> Tensor
                ^^^^

    Good:
        - func: glow(Tensor self, int level) -> Tensor

        - func: glow.gain(Tensor self, float gain) -> Tensor
    """
    for first, second in _namesakes(family):
        if first.kernels.keys() & second.kernels.keys() and second.source is None:
            yield _taken(first, second)


@rule("NF504", "generated-duplicate", ERROR, when="same-name", breaks="family")
def generated_duplicate(family: Family) -> Iterator[Finding]:
    """`autogen` makes an operator whose name is taken by one with other arguments.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow.out
                   ^^^^^^^^

        - func: glow.out(Tensor self, int level) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow_level

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
          autogen: glow.out

        - func: glow.level(Tensor self, int level) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow_level
    """
    for first, second in _namesakes(family):
        shared = first.kernels.keys() & second.kernels.keys()
        if shared and second.source and family.is_sound(first, second):
            yield _taken(first, second)


@rule("NF502", "duplicate-signature", ERROR, when="several", breaks="family")
def duplicate_signature(family: Family) -> Iterator[Finding]:
    """Two overloads have the same arguments and returns, and differ only in name.

    Bad:
        - func: glow(Tensor self, int level) -> Tensor

        - func: glow.level(Tensor self, int level) -> Tensor
                ^^^^^^^^^^

    Good:
        - func: glow(Tensor self, int level) -> Tensor

        - func: glow.gain(Tensor self, float gain) -> Tensor
    """
    for group in family.groups:
        for second in group.clashes:
            first = group.by_kind[second.kind]
            if second not in family.blamed:
                fault = "is already declared" if first.name == second.name else "has this signature"
                message = f"{quoted(first.name)} {fault}; remove one of the two"
                related = ((first.at_name, "the other entry"),)
                yield Finding(second.at_name, message, related, entries.remove_entry(second))


@rule("NF503", "reused-operator-name", WARNING, when="same-name")
def reused_operator_name(family: Family) -> Iterator[Finding]:
    """Two operators with no dispatch key in common have the same name and overload name.

    torchgen notices a repeated name only through a shared key. The C++ does not compile.

    Bad:
        - func: glow(Tensor self, int level) -> Tensor

        - func: glow(Tensor self, float gain) -> Tensor
                ^^^^
          dispatch:
            CPU: glow_gain

    Good:
        - func: glow(Tensor self, int level) -> Tensor

        - func: glow.gain(Tensor self, float gain) -> Tensor
          dispatch:
            CPU: glow_gain
    """
    for first, second in _namesakes(family):
        if family.is_sound(first, second):
            yield _taken(first, second)


def _namesakes(family: Family) -> Iterator[tuple[Operator, Operator]]:
    seen: dict[str, list[Operator]] = {}
    for operator in family.operators:
        earlier = seen.setdefault(operator.name, [])
        if earlier:
            sharing = (each for each in earlier if each.kernels.keys() & operator.kernels.keys())
            yield next(sharing, earlier[0]), operator
        earlier.append(operator)


def _taken(first: Operator, second: Operator) -> Finding:
    advice = "give this one an overload name"
    if second.source:
        advice = "give one of the two another overload name"
    repairs: Repairs = ()
    if first.schema.tail == second.schema.tail and not second.source:
        advice, repairs = "remove one of the two", entries.remove_entry(second)
    elif outs := [each for each in (second, first) if each.schema.outs and "out" not in each.name]:
        repairs = signatures.rename(outs[0], out_name(outs[0].schema))
    message = f"{quoted(second.name)} is already declared; {advice}"
    return Finding(second.at_name, message, ((first.at_name, "first declared here"),), repairs)
