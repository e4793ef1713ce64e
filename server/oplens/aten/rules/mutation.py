"""What an operator writes to, and what it must then return."""

from collections.abc import Iterator

from oplens.aten.operators import Operator
from oplens.engine.checks import ERROR, Finding, rule
from oplens_grammar.aten.schema import Kind
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


@rule("NF121", "inplace-with-out", ERROR, when="aliasing", needs="func", breaks="func")
def inplace_with_out(op: Operator) -> Iterator[Finding]:
    """An in-place operator has an out argument.

    Any argument after `*` that is written to counts as an out argument.

    Bad:
        - func: glow_(Tensor(a!) self, *, Tensor(b!) state) -> Tensor(a!)

    Good:
        - func: glow_(Tensor(a!) self, Tensor(b!) state) -> Tensor(a!)
    """
    if op.kind is Kind.INPLACE and op.schema.outs:
        out = op.schema.outs[0]
        message = f"the name says in-place, but {quoted(out.name or '')} is an out argument"
        advice = "move it before `*`, or drop the `_` from the name"
        yield Finding(op.in_signature(out.span), f"{message}; {advice}")


@rule("NF122", "argument-after-out", ERROR, when="aliasing", needs="func", breaks="func")
def argument_after_out(op: Operator) -> Iterator[Finding]:
    """An ordinary argument follows an out argument.

    Bad:
        - func: glow(Tensor self, *, int level=1) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out, int level=1) -> Tensor(a!)

    Good:
        - func: glow(Tensor self, *, int level=1) -> Tensor

        - func: glow.out(Tensor self, *, int level=1, Tensor(a!) out) -> Tensor(a!)
    """
    for each in op.schema.outs:
        if not each.is_write:
            advice = "mark it as written to, or move it" if each.base == "Tensor" else "move it"
            message = f"out arguments come last; {advice} before the first of them"
            yield Finding(op.in_signature(each.span), message)
            return


@rule("NF123", "mutable-before-self", ERROR, when="aliasing", needs="func", breaks="func")
def mutable_before_self(op: Operator) -> Iterator[Finding]:
    """An argument that is written to stands before `self`.

    Bad:
        - func: glow(Tensor(a!) state, Tensor self) -> Tensor

    Good:
        - func: glow(Tensor self, Tensor(a!) state) -> Tensor
    """
    self = op.schema.self_argument
    for each in op.schema.positional if self else ():
        if each is self:
            return
        if each.is_write:
            message = "an argument that is written to must come after `self`"
            yield Finding(op.in_signature(each.span), message)


@rule("NF124", "inplace-self-not-written", ERROR, when="aliasing", needs="func", breaks="func")
def inplace_self_not_written(op: Operator) -> Iterator[Finding]:
    """An in-place operator has no `self` that is marked as written to.

    A name that ends in `_` makes an operator in-place.

    Bad:
        - func: glow_(Tensor self) -> Tensor

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """
    self = op.schema.self_argument
    if op.kind is not Kind.INPLACE or (self and self.is_write):
        return
    if self:
        message = "an in-place operator writes to `self`; mark it as `Tensor(a!)`"
        yield Finding(op.in_signature(self.type_span), message)
        return
    written = next((each for each in op.schema.positional if each.is_write), None)
    if written:
        message = "an in-place operator must call the argument that it writes to `self`"
        yield Finding(op.in_signature(written.name_span), message)
    else:
        message = "the name makes this operator in-place, so it needs a `Tensor(a!) self` argument"
        yield Finding(op.at_name, message)


@rule("NF125", "inplace-return", ERROR, when="aliasing", needs="func", breaks="func")
def inplace_return(op: Operator) -> Iterator[Finding]:
    """An in-place operator returns something other than `self`, or `()` for a list.

    Bad:
        - func: glow_(Tensor(a!) self) -> Tensor

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """
    self, returns = op.schema.self_argument, op.schema.returns
    if op.kind is not Kind.INPLACE or self is None:
        return
    place = op.in_signature(op.schema.returns_span)
    if self.type != "Tensor" and returns:
        yield Finding(place, f"an in-place operator on a {quoted(self.type)} returns `()`")
    elif self.type == "Tensor" and [each.annotation for each in returns] != [self.annotation]:
        yield Finding(place, f"an in-place operator returns `self`: {quoted(self.annotated_type)}")


@rule("NF126", "out-return", ERROR, when="aliasing", needs="func", breaks="func")
def out_return(op: Operator) -> Iterator[Finding]:
    """An out overload does not return its out arguments, in order and with their annotations.

    If one of them is a list, it returns `()` instead.

    Bad:
        - func: glow(Tensor self) -> Tensor

        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor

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
            yield Finding(op.in_signature(whole), message)
        return
    count = sum(not (each.name or "").startswith("_scratch_") for each in outs)
    if len(returns) != count:
        expected = ", ".join(each.annotated_type for each in outs[:count])
        expected = expected if count == 1 else f"({expected})"
        message = f"an out overload returns each of its out arguments: {quoted(expected)}"
        yield Finding(op.in_signature(whole), message)
        return
    for out, result in zip(outs, returns, strict=False):
        if out.annotation != result.annotation:
            message = (
                f"this returns {quoted(out.name or '')}, so it is {quoted(out.annotated_type)}"
            )
            related = ((op.in_signature(out.span), "the out argument"),)
            yield Finding(op.in_signature(result.type_span), message, related)
            return


@rule("NF127", "unmatched-mutable-return", ERROR, when="aliasing", needs="func", breaks="func")
def unmatched_mutable_return(op: Operator) -> Iterator[Finding]:
    """A return is marked as written to, but is neither `self` nor an out argument.

    Other arguments may be written to, but are not returned.

    Bad:
        - func: glow(Tensor self, Tensor(a!) state) -> Tensor(a!)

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
        yield Finding(op.in_signature(result.type_span), f"{message}; {advice}")
        return


@rule("NF128", "mixed-returns", ERROR, when="aliasing", needs="func", breaks="func")
def mixed_returns(op: Operator) -> Iterator[Finding]:
    """Some returns are marked as written to and others are not.

    Bad:
        - func: glow(Tensor(a!) self) -> (Tensor(a!), Tensor)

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
            Device? device=None, bool? pin_memory=None) -> Tensor(a!)

    Good:
        - func: glow_(Tensor(a!) self) -> Tensor(a!)
    """
    options = op.schema.tensor_options
    if options and op.kind is not Kind.FUNCTIONAL:
        message = "only a functional operator takes these four tensor options; remove them"
        yield Finding(op.in_signature(Span(options[0].start, options[-1].end)), message)


@rule("NF130", "functional-overload-mutates", ERROR, when="aliasing", needs="func", breaks="func")
def functional_overload_mutates(op: Operator) -> Iterator[Finding]:
    """An overload is called `functional`, but writes to an argument.

    Bad:
        - func: glow.functional(Tensor self, Tensor(a!) state) -> Tensor

    Good:
        - func: glow.stateful(Tensor self, Tensor(a!) state) -> Tensor
    """
    if "functional" in op.schema.name.overload and op.kind is not Kind.FUNCTIONAL:
        message = f"the overload name says functional, but this is {op.kind.value}; rename it"
        yield Finding(op.at_name, message)
