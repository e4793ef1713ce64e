"""Faults in native_functions.yaml that only derivatives.yaml reveals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.aten.derivatives.pairing import Pairing
from oplens.aten.derivatives.rules.operators import Claim
from oplens.aten.keys import EXPLICIT, IMPLICIT
from oplens.aten.operators import Operator
from oplens.aten.repairs import entries
from oplens.engine.checks import ERROR, Finding, rule
from oplens.engine.repairs import mend
from oplens_grammar.aten.derivative import DEFAULT, DerivativeEntry
from oplens_grammar.aten.schema import Kind, element
from oplens_grammar.tokens import quoted

FOREACH = "_foreach_"


@rule("NF601", "composite-variant-with-derivative", ERROR)
def composite_variant_with_derivative(pairing: Pairing) -> Iterator[Finding]:
    """A variant is implicitly composite, but shares formulas in `derivatives.yaml`.

    In-place and out variants take the formulas of their functional operator, and an operator with
    formulas needs a kernel of its own.

    Bad:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          self: grad

    Good:
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          dispatch:
            CompositeExplicitAutograd: glow_out
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          self: grad
    """
    for op in pairing.family.operators if pairing.family else ():
        served = None if op.is_abstract else pairing.serving(op)
        subject = served and pairing.subject_of(served.entry)
        if not (served and subject and subject.is_abstract and served.is_wrapped):
            continue
        kernel = op.kernels[IMPLICIT].qualified if op.is_implicit else op.schema.cpp_name
        draft = entries.without_kernels(entries.draft_of(op), [IMPLICIT])
        yield Finding(
            op.at_name,
            f"this takes the derivative of {quoted(subject.name)}, so it needs a `dispatch` table",
            ((Claim(served.entry, pairing, None).at_name, "the derivative"),),
            mend(f"Use a `{EXPLICIT}` kernel", entries.with_kernel(draft, EXPLICIT, kernel)),
        )


class Foreach(NamedTuple):
    own: Pairing
    reference: Pairing
    """Of the operators that have this name without `_foreach_`."""


@rule("NF602", "foreach-without-derivative", ERROR)
def foreach_without_derivative(foreach: Foreach) -> Iterator[Finding]:
    """An in-place `_foreach_` operator has no derivative to borrow from its one-tensor form.

    Bad:
        - func: _foreach_glow_(Tensor(a!)[] self) -> ()
          device_check: NoCheck
          dispatch:
            CPU: foreach_glow_
          autogen: _foreach_glow, _foreach_glow.out
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        []

    Good:
        - func: _foreach_glow_(Tensor(a!)[] self) -> ()
          device_check: NoCheck
          dispatch:
            CPU: foreach_glow_
          autogen: _foreach_glow, _foreach_glow.out
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          self: grad
    """
    own, reference = foreach
    for op in own.family.written if own.family else ():
        name, profile = op.schema.name, op.profile
        is_exempt = (name.base, name.overload) in profile.foreach_without_derivative
        if op.kind is not Kind.INPLACE or not op.is_abstract or is_exempt or own.serving(op):
            continue
        lenders = list(lenders_of(foreach, op))
        is_stale = any(not reference.subject_of(entry) for entry in reference.entries)
        if not (lenders or is_stale):
            single = quoted(name.base.removeprefix(FOREACH))
            message = f"this needs a derivative for a {single} with the same argument types"
            yield Finding(op.at_name, message)
        elif lenders and all(table.key != DEFAULT for table in lenders[0].tables):
            related = ((Claim(lenders[0], reference, None).at_name, "the derivative"),)
            yield Finding(op.at_name, "the derivative that this borrows has no `Default`", related)


def lenders_of(foreach: Foreach, op: Operator) -> Iterator[DerivativeEntry]:
    return (entry for each, entry in foreach.reference.by_subject.items() if _lends(each, op))


def _lends(single: Operator, op: Operator) -> bool:
    ours, theirs, profile = op.schema.inputs, single.schema.inputs, op.profile
    name = op.schema.name
    return (
        single.schema.name.base == name.base.removeprefix(FOREACH)
        and (single.kind is Kind.FUNCTIONAL or op.name in profile.foreach_with_inplace_reference)
        and (
            len(ours) == len(theirs) or (name.base, name.overload) in profile.foreach_of_other_arity
        )
        and all(b.type in (a.type, element(a.type)) for a, b in zip(ours, theirs, strict=False))
    )
