"""An entry must copy the signature of an operator, once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding, Place, from_problem
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.engine.spelling import closest
from oplens.pytorch.derivatives.pairing import Pairing, is_copy_of, unqualified
from oplens.pytorch.differences import differences
from oplens.pytorch.operators import Operator
from oplens.pytorch.unknown_operators import Guess, unknown_operator
from oplens_grammar.aten.derivative import DerivativeEntry
from oplens_grammar.text import Span, common_ends
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft


class Claim(NamedTuple):
    """An entry, with the operators that it could be for."""

    entry: DerivativeEntry
    pairing: Pairing
    guess: Guess | None
    """Only if there is a native_functions.yaml, and it lacks the name."""

    def at(self, span: Span) -> Place:
        assert self.entry.signature
        return Place(self.entry.block, self.entry.signature.locate(span))

    @property
    def at_name(self) -> Place:
        return self.at(self.entry.schema.name_span)


@rule("DV011", "derivative-of-unknown-operator", ERROR)
def derivative_of_unknown_operator(claim: Claim) -> Iterator[Finding]:
    """`name` is not that of an operator in `native_functions.yaml` that can have formulas.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glwo(Tensor self) -> Tensor
                ^^^^
          self: grad

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          self: grad
    """
    entry, pairing, guess = claim
    named = pairing.named_by(entry)
    if named and is_copy_of(entry, named) and not pairing.subject_of(entry):
        yield Finding(claim.at_name, "formulas belong to the variant that is not an out overload")
    elif named is None and (problems := entry.schema.problems):
        yield from_problem(claim.at(problems[0].span), problems[0])
    elif guess is not None:
        draft = Draft.of(entry.block, entry.node)
        yield unknown_operator(
            claim.at_name,
            entry.name,
            _with_same_signature(claim, guess),
            otherwise="declare it, or remove this entry",
            rewrite=lambda name: draft.rewrite("name", name + entry.schema.tail),
        )


def _with_same_signature(claim: Claim, guess: Guess) -> Guess:
    """A better guess, if a relative has the entry's arguments and returns."""
    entry, pairing, _ = claim
    if guess.is_respelling:
        return guess
    twins = [each.name for each in pairing.operators if each.schema.tail == entry.schema.tail]
    twin = closest(entry.name, twins) or next((each for each in twins if each in guess.names), None)
    return Guess((twin,), is_likely=True) if twin else guess


@rule("DV012", "stale-signature", ERROR)
def stale_signature(claim: Claim) -> Iterator[Finding]:
    """`name` is not an exact copy of the operator's signature in `native_functions.yaml`.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self, int level=2) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self, int level=1) -> Tensor
                                            ^
          self: grad

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self, int level=2) -> Tensor
          dispatch:
            CPU: glow
        #- derivatives.yaml
        - name: glow(Tensor self, int level=2) -> Tensor
          self: grad
    """
    entry, named = claim.entry, claim.pairing.named_by(claim.entry)
    if named is None or is_copy_of(entry, named):
        return
    here, there, text = _difference(entry, named)
    copied = Draft.of(entry.block, entry.node).rewrite("name", unqualified(named))
    yield Finding(
        claim.at(here),
        f"this differs from the signature in native_functions.yaml: {text}",
        ((named.in_signature(there), unqualified(named)),),
        mend("Copy the signature from native_functions.yaml", copied),
    )


def _difference(entry: DerivativeEntry, op: Operator) -> tuple[Span, Span, str]:
    if entry.schema.complete and (found := differences(entry.schema, op.schema)):
        here, there, text = found[0]
        return here, there, text + (f" (and {len(found) - 1} more)" if found[1:] else "")
    ours, theirs = entry.schema.text, unqualified(op)
    prefix, suffix = common_ends(ours, theirs)
    # Whole words are easier to find, and an empty stretch could not be seen at all.
    start = ours.rfind(" ", 0, max(0, prefix - 1)) + 1
    rest = ours[len(ours) - suffix :].partition(" ")[0]
    here, there = (Span(start, len(each) - suffix + len(rest)) for each in (ours, theirs))
    text = f"it has {quoted(theirs[there.start : there.end])} here"
    return here, there.shifted(op.schema.name_start), text


@rule("DV013", "repeated-derivative", WARNING)
def repeated_derivative(claim: Claim) -> Iterator[Finding]:
    """An operator has two entries, of which the later replaces the earlier.

    Bad:
        - name: glow(Tensor self) -> Tensor
          self: grad
        - name: glow(Tensor self) -> Tensor
                ^^^^
          self: grad * 2

    Good:
        - name: glow(Tensor self) -> Tensor
          self: grad * 2
    """
    entry, pairing, _ = claim
    subject = pairing.subject_of(entry)
    for other in pairing.entries[: pairing.entries.index(entry)]:
        is_same = other.signature and other.signature.value == entry.schema.text
        if is_same or (subject and subject is pairing.subject_of(other)):
            related = ((claim._replace(entry=other).at_name, "the entry that is replaced"),)
            yield Finding(claim.at_name, "this replaces an earlier entry; merge the two", related)
            return


@rule("DV014", "derivative-of-composite", ERROR)
def derivative_of_composite(claim: Claim) -> Iterator[Finding]:
    """An implicitly composite operator has formulas, though autograd follows its kernel.

    Bad:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
                ^^^^
          self: grad

    Good:
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: glow
        #- derivatives.yaml
        - name: glow(Tensor self) -> Tensor
          self: grad
    """
    entry, pairing, _ = claim
    op = pairing.subject_of(entry)
    served = pairing.serving(op) if op and not op.is_abstract else None
    if op and served and served.entry is entry and served.is_wrapped:
        message = "this operator is implicitly composite; give it a kernel, or remove this entry"
        yield Finding(claim.at_name, message, ((op.at_name, "declared here"),))
