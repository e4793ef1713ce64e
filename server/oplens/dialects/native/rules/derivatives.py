"""Faults in native_functions.yaml that only derivatives.yaml reveals."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding, Place
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.derivatives.pairing import FOREACH, Foreach, Pairing, is_foreach, lenders_of
from oplens.pytorch.keys import EXPLICIT, IMPLICIT
from oplens.pytorch.repairs import entries
from oplens_grammar.aten.derivative import DEFAULT, DerivativeEntry
from oplens_grammar.aten.schema import Kind
from oplens_grammar.tokens import quoted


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
                ^^^^^^^^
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
    for op, entry, subject in pairing.composites_with_formulas():
        kernel = op.kernels[IMPLICIT].qualified if op.is_implicit else op.schema.cpp_name
        draft = entries.without_kernels(entries.draft_of(op), [IMPLICIT])
        yield Finding(
            op.at_name,
            f"this takes the derivative of {quoted(subject.name)}, so it needs a `dispatch` table",
            ((_at_name(entry), "the derivative"),),
            mend(f"Use a `{EXPLICIT}` kernel", entries.with_kernel(draft, EXPLICIT, kernel)),
        )


@rule("NF602", "foreach-without-derivative", ERROR)
def foreach_without_derivative(foreach: Foreach) -> Iterator[Finding]:
    """An in-place `_foreach_` operator has no derivative to borrow from its one-tensor form.

    Bad:
        - func: _foreach_glow_(Tensor(a!)[] self) -> ()
                ^^^^^^^^^^^^^^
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
    for op in filter(is_foreach, own.family.written if own.family else ()):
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
            related = ((_at_name(lenders[0]), "the derivative"),)
            yield Finding(op.at_name, "the derivative that this borrows has no `Default`", related)


def _at_name(entry: DerivativeEntry) -> Place:
    assert entry.signature
    return Place(entry.block, entry.signature.locate(entry.schema.name_span))
