"""What an operator writes to, and what it must then return."""

from collections.abc import Iterator

from oplens.engine.edit.repairs import by_hand
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import ERROR, rule
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.repairs import signatures
from oplens_grammar.aten.schema import Kind
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


@rule("NF121", "inplace-with-out", ERROR, when="aliasing", needs="func", breaks="func")
def inplace_with_out(op: Operator) -> Iterator[Finding]:
    """An in-place operator has an out argument.

    Any argument after `*` that is written to counts as an out argument.

    Bad:
        - func: glow_(Tensor(a!) self, *, Tensor(b!) state) -> Tensor(a!)
                                          ^^^^^^^^^^^^^^^^

    Good:
        - func: glow_(Tensor(a!) self, Tensor(b!) state) -> Tensor(a!)
    """
    if op.kind is Kind.INPLACE and op.schema.outs:
        out = op.schema.outs[0]
        message = f"the name says in-place, but {quoted(out.name or '')} is an out argument"
        advice = "move it before `*`, or drop the `_` from the name"
        name = op.schema.name
        repairs = signatures.rename(op, op.name.replace(name.stem, name.out_of_place_stem, 1))
        yield Finding(op.in_signature(out.span), f"{message}; {advice}", repairs=repairs)


@rule("NF122", "argument-after-out", ERROR, when="aliasing", needs="func", breaks="func")
def argument_after_out(op: Operator) -> Iterator[Finding]:
    """An ordinary argument follows an out argument.

    Bad:
        - func: glow(Tensor self, *, int level=1) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out, int level=1) -> Tensor(a!)
                                                         ^^^^^^^^^^^

    Good:
        - func: glow(Tensor self, *, int level=1) -> Tensor

        - func: glow.out(Tensor self, *, int level=1, Tensor(a!) out) -> Tensor(a!)
    """
    for each in op.schema.outs:
        if not each.is_write:
            advice = "mark it as written to, or move it" if each.base == "Tensor" else "move it"
            message = f"out arguments come last; {advice} before the first of them"
            schema = op.schema
            keywords = sorted(schema.keywords + schema.outs, key=lambda other: other.is_write)
            moved = signatures.with_arguments(schema, schema.positional, keywords)
            repairs = signatures.restate(op, moved, "Put the out arguments last")
            if sum(other.is_write for other in schema.outs) < len(schema.returns):
                repairs = signatures.mark_written(op, each) + repairs
            repairs = by_hand(repairs, not _is_meant_to_write(op))
            yield Finding(op.in_signature(each.span), message, repairs=repairs)
            return


@rule("NF123", "mutable-before-self", ERROR, when="aliasing", needs="func", breaks="func")
def mutable_before_self(op: Operator) -> Iterator[Finding]:
    """An argument that is written to stands before `self`.

    Bad:
        - func: glow(Tensor(a!) state, Tensor self) -> Tensor
                     ^^^^^^^^^^^^^^^^

    Good:
        - func: glow(Tensor self, Tensor(a!) state) -> Tensor
    """
    self = op.schema.self_argument
    before = op.schema.positional[: op.schema.positional.index(self)] if self else ()
    for each in before:
        if each.is_write:
            message = "an argument that is written to must come after `self`"
            yield Finding(op.in_signature(each.span), message)


@rule("NF124", "inplace-self-not-written", ERROR, when="aliasing", needs="func", breaks="func")
def inplace_self_not_written(op: Operator) -> Iterator[Finding]:
    """An in-place operator has no `self` that is marked as written to.

    A name that ends in `_` makes an operator in-place.

    Bad:
        - func: glow_(Tensor self) -> Tensor
                      ^^^^^^

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """
    self = op.schema.self_argument
    if op.kind is not Kind.INPLACE or (self and self.is_write):
        return
    if self:
        message = "an in-place operator writes to `self`; mark it as `Tensor(a!)`"
        repairs = signatures.mark_written(op, self)
        yield Finding(op.in_signature(self.type_span), message, repairs=repairs)
    elif written := next((each for each in op.schema.positional if each.is_write), None):
        message = "an in-place operator must call the argument that it writes to `self`"
        repairs = signatures.change(op, written.name_span, "self")
        yield Finding(op.in_signature(written.name_span), message, repairs=repairs)
    else:
        message = "the name makes this operator in-place, so it needs a `Tensor(a!) self` argument"
        yield Finding(op.at_name, message)


@rule("NF125", "inplace-return", ERROR, when="aliasing", needs="func", breaks="func")
def inplace_return(op: Operator) -> Iterator[Finding]:
    """An in-place operator returns something other than `self`, or `()` for a list.

    Bad:
        - func: glow_(Tensor(a!) self) -> Tensor
                                          ^^^^^^

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """
    self, returns = op.schema.self_argument, op.schema.returns
    if op.kind is not Kind.INPLACE or self is None:
        return
    place = op.in_signature(op.schema.returns_span)
    if self.type != "Tensor" and returns:
        message = f"an in-place operator on a {quoted(self.type)} returns `()`"
        repairs = signatures.make_required(op, self) + signatures.set_returns(op, ())
        yield Finding(place, message, repairs=repairs)
    elif self.type == "Tensor" and [each.annotation for each in returns] != [self.annotation]:
        message = f"an in-place operator returns `self`: {quoted(self.annotated_type)}"
        yield Finding(place, message, repairs=signatures.set_returns(op, [self]))


@rule("NF126", "out-return", ERROR, when="aliasing", needs="func", breaks="func")
def out_return(op: Operator) -> Iterator[Finding]:
    """An out overload does not return its out arguments, in order and with their annotations.

    If one of them is a list, it returns `()` instead.

    Bad:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor
                                                            ^^^^^^

    Good:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    outs, returns = op.schema.outs, op.schema.returns
    if not outs:
        return
    whole = op.schema.returns_span
    if odd := next((each for each in outs if each.type != "Tensor"), None):
        if returns:
            message = f"with an out argument of type {quoted(odd.type)}, the operator returns `()`"
            repairs = signatures.make_required(op, odd) + signatures.set_returns(op, ())
            yield Finding(op.in_signature(whole), message, repairs=repairs)
        return
    count = len(outs)
    if behaviours.SCRATCH_ARGUMENTS in op.profile.behaviours:
        count -= sum((each.name or "").startswith("_scratch_") for each in outs)
    if len(returns) != count:
        expected = ", ".join(each.annotated_type for each in outs[:count])
        expected = expected if count == 1 else f"({expected})"
        message = f"an out overload returns each of its out arguments: {quoted(expected)}"
        yield Finding(op.in_signature(whole), message, (), signatures.set_returns(op, outs[:count]))
        return
    for out, result in zip(outs, returns, strict=False):
        if out.annotation != result.annotation:
            message = (
                f"this returns {quoted(out.name or '')}, so it is {quoted(out.annotated_type)}"
            )
            related = ((op.in_signature(out.span), "the out argument"),)
            repairs = signatures.set_returns(op, outs[:count])
            yield Finding(op.in_signature(result.type_span), message, related, repairs)
            return


@rule("NF127", "unmatched-mutable-return", ERROR, when="aliasing", needs="func", breaks="func")
def unmatched_mutable_return(op: Operator) -> Iterator[Finding]:
    """A return is marked as written to, but is neither `self` nor an out argument.

    Other arguments may be written to, but are not returned.

    Bad:
        - func: glow(Tensor self, Tensor(a!) state) -> Tensor(a!)
                                                       ^^^^^^^^^^

    Good:
        - func: glow(Tensor self, Tensor(a!) state) -> Tensor
    """
    schema = op.schema
    returnable = [*schema.outs, *(each for each in schema.positional if each.name == "self")]
    for result in schema.returns:
        if not result.is_write:
            continue
        other = next((a for a in schema.after_self if a.annotation == result.annotation), None)
        if other:
            message = f"this would return {quoted(other.name or '')}"
            advice = "only `self` and out arguments, which follow `*`, can be returned"
        elif all(each.annotation != result.annotation for each in returnable):
            message = f"neither `self` nor an out argument is marked `({result.annotation})`"
            advice = "mark the one that is returned, or remove the annotation"
        else:
            continue
        repairs = by_hand(signatures.annotate(op, result, None), op.structured)
        unmarked = schema.keywords[-len(schema.returns) :]
        if not schema.outs and unmarked and all(each.type == "Tensor" for each in unmarked):
            repairs = signatures.mark_written(op, unmarked[0]) + repairs
        yield Finding(op.in_signature(result.type_span), f"{message}; {advice}", repairs=repairs)
        return


@rule("NF128", "mixed-returns", ERROR, when="aliasing", needs="func", breaks="func")
def mixed_returns(op: Operator) -> Iterator[Finding]:
    """Some returns are marked as written to and others are not.

    Bad:
        - func: glow(Tensor(a!) self) -> (Tensor(a!), Tensor)
                                                      ^^^^^^

    Good:
        - func: glow(Tensor(a!) self) -> Tensor
    """
    returns = op.schema.returns
    if odd := next((each for each in returns if each.is_write != returns[0].is_write), None):
        message = "either every return is written to, or none is"
        yield Finding(op.in_signature(odd.type_span), message)


@rule("NF129", "tensor-options-with-mutation", ERROR, when="aliasing", needs="func", breaks="func")
def tensor_options_with_mutation(op: Operator) -> Iterator[Finding]:
    """An operator that writes to an argument takes `dtype`, `layout`, `device` and `pin_memory`.

    An out overload leaves these four out, and takes them from its out argument.

    Bad:
        - func: glow_(Tensor(a!) self, *, ScalarType? dtype=None, Layout? layout=None,
                                          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
            Device? device=None, bool? pin_memory=None) -> Tensor(a!)

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """
    options = op.schema.tensor_options
    if options and op.kind is not Kind.FUNCTIONAL:
        message = "only a functional operator takes these four tensor options; remove them"
        place = op.in_signature(Span(options[0].start, options[-1].end))
        repairs = by_hand(signatures.remove_arguments(op, options), not _is_meant_to_write(op))
        yield Finding(place, message, repairs=repairs)


@rule("NF130", "functional-overload-mutates", ERROR, when="aliasing", needs="func", breaks="func")
def functional_overload_mutates(op: Operator) -> Iterator[Finding]:
    """An overload is called `functional`, but writes to an argument.

    Bad:
        - func: glow.functional(Tensor self, Tensor(a!) state) -> Tensor
                ^^^^^^^^^^^^^^^

    Good:
        - func: glow.stateful(Tensor self, Tensor(a!) state) -> Tensor
    """
    if "functional" in op.schema.name.overload and op.kind is not Kind.FUNCTIONAL:
        message = f"the overload name says functional, but this is {op.kind.value}; rename it"
        name = op.schema.name
        overload = name.overload.replace("functional", "out" if op.schema.outs else "").strip("_")
        repairs = signatures.rename(op, name.stem + (overload and f".{overload}"))
        yield Finding(op.at_name, message, repairs=repairs)


def _is_meant_to_write(op: Operator) -> bool:
    """Whether more than one stray `!` says so."""
    returns_written = any(each.is_write for each in op.schema.returns)
    return returns_written or op.schema.name.inplace or "out" in op.schema.name.overload
