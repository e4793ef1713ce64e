"""An operator and its backward entry must name each other, and agree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding, Place, correction, unknown_word
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import By, Operator, parts_of
from oplens.paddle.vocabulary import cpp_kind
from oplens_grammar.paddle.fields import Signature
from oplens_grammar.tokens import counted, quoted
from oplens_grammar.yaml.draft import Draft


class Link(NamedTuple):
    op: Operator
    forward: Operator | None
    """The entry that its `forward` line names."""
    backward: Operator | None
    """The entry that its `backward` key names."""
    owner: Operator | None
    """The entry whose `backward` key names this one."""
    is_borrowed: bool
    """Its own operator does not use it, but another entry does."""
    around: Neighbourhood


@rule("PD050", "unknown-backward", ERROR)
def unknown_backward(link: Link) -> Iterator[Finding]:
    """`backward` names no entry of the backward files, or a fused one without dygraph support.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          backward : glow_grad
                     ^^^^^^^^^
        #- backward.yaml
        []

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
    """
    name = link.op.word("backward")
    if name and link.backward is None and link.around.knows_all(backward=True):
        fault = f"no backward entry is called {quoted(name.text)}"
        near = link.around.orphan_speller
        yield unknown_word(link.op.at(name), name.text, fault, near, "add one").refused_by(By.EAGER)
    elif name and link.backward and not link.backward.readers & By.API:
        message = "this backward entry needs `support_dygraph_mode : true`, as the operator has"
        related = ((link.backward.at_name, "the backward entry"),)
        yield Finding(link.op.at(name), message, related).refused_by(By.EAGER)


@rule("PD051", "backward-without-forward", WARNING)
def backward_without_forward(link: Link) -> Iterator[Finding]:
    """The operator that `forward` names does not exist, or has no `backward`.

    An entry that is invoked, or that an operator in another of the folder's files uses, is fine.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor(out)
          invoke : shine(x)
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
                    ^^^^
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor(out)
          invoke : shine(x)
          backward : glow_grad
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)
    """
    op, forward, _, owner, is_borrowed, around = link
    name = op.forward.name if op.forward else None
    if name is None or is_borrowed or not op.readers & (By.VALIDATOR | By.API):
        return
    if forward is None and around.knows_all(backward=False):
        fault = f"no operator is called {quoted(name.text)}"
        if owner:
            yield _meant(op.at(name), fault, owner)
        elif around.is_declared_elsewhere(name.text):
            message = f"{quoted(name.text)} is declared in another group of files"
            yield Finding(op.at(name), f"{message}, and does not use this entry")
        else:
            yield Finding(op.at(name), f"{fault}; declare it, or remove this entry")
    elif forward and "backward" not in forward.pairs and not forward.faults & {"yaml", "keys"}:
        message = f"{quoted(forward.name)} has no `backward`, so it never uses this entry"
        yield Finding(op.at(name), message, ((forward.at_name, "the operator"),))


@rule("PD052", "forward-of-another-operator", ERROR)
def forward_of_another_operator(link: Link) -> Iterator[Finding]:
    """The operator that `forward` names has another backward entry.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor(out)
          invoke : shine(x)
          backward : glow_grad
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)
        - backward_op : shimmer_grad
          forward : glow (Tensor x) -> Tensor(out)
                    ^^^^
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor(out)
          invoke : shine(x)
          backward : glow_grad
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)
    """
    op, forward, _, owner, _, around = link
    claimed, name = forward.word("backward") if forward else None, op.forward and op.forward.name
    if not (forward and claimed and name) or claimed.text == op.name.removesuffix("_"):
        return
    # Where the operator's `backward` leads nowhere, the fault is reported there.
    if around.named(claimed.text) or not forward.readers & By.EAGER:
        message = f"the backward entry of {quoted(forward.name)} is {quoted(claimed.text)}"
        finding = _meant(op.at(name), message, owner) if owner else Finding(op.at(name), message)
        finding = finding.pointing_to(forward.at(claimed), "named here")
        yield finding.refused_by(By.VALIDATOR | By.SENSE)


def _meant(place: Place, fault: str, owner: Operator) -> Finding:
    return correction(place, f"{fault}; did you mean {quoted(owner.name)}?", owner.name)


@rule("PD053", "stale-forward", ERROR)
def stale_forward(link: Link) -> Iterator[Finding]:
    """`forward` no longer has the types of its operator. Names and defaults may differ.

    Bad:
        - op : glow
          args : (Tensor x, float level)
          output : Tensor(out)
          invoke : shine(x)
          backward : glow_grad
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x, int level) -> Tensor(out)
                                    ^^^
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)

    Good:
        - op : glow
          args : (Tensor x, float level)
          output : Tensor(out)
          invoke : shine(x)
          backward : glow_grad
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x, float level) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)
    """
    op, copy = link.op, link.op.forward
    source = link.owner if link.forward is None else link.forward
    if not (copy and source) or {"signature", "forward"} & (op.faults | source.faults):
        return
    if link.owner not in (None, source):
        return
    if mismatch := next(_mismatches(op, copy, source), None):
        draft = Draft.of(op.block, op.node).rewrite("forward", _forward_line(source, copy))
        yield mismatch.or_else(mend(f"Bring `forward` in step with {quoted(source.name)}", draft))


def _mismatches(op: Operator, copy: Signature, source: Operator) -> Iterator[Finding]:
    validator = By.VALIDATOR if copy.name and copy.name.text == source.name else By.NOBODY
    actual = source.signature
    lead, at_source = f"in {quoted(source.name)}", ((source.at_name, "the operator"),)
    nouns = ("tensor", "attribute", "output")
    for ours, theirs, noun in zip(parts_of(copy), parts_of(actual), nouns, strict=True):
        for a, b in zip(ours, theirs, strict=False):
            is_same_in_cpp = cpp_kind(a.type.text) == cpp_kind(b.type.text)
            if a.type.text != b.type.text and not (a.type.text == "Scalar" and is_same_in_cpp):
                message = f"{lead}, this {noun} is {quoted(b.type.text)}"
                finding = Finding(op.at(a.type), message, ((source.at(b.span), "declared here"),))
                yield finding.refused_by(validator | (By.NOBODY if is_same_in_cpp else By.EAGER))
        if len(ours) > len(theirs) or (noun == "output" and len(ours) < len(theirs)):
            message = f"{quoted(source.name)} has {counted(len(theirs), noun)}"
            by = validator | (By.EAGER if len(ours) > len(theirs) else By.NOBODY)
            yield Finding(op.at(ours[-1].span), message, at_source).refused_by(by)
    if len(copy.inputs) < len(actual.inputs) and copy.attributes:
        message = f"{lead}, there are {len(actual.inputs)} tensors before this"
        yield Finding(op.at(copy.attributes[0].span), message, at_source).refused_by(By.EAGER)


def _forward_line(source: Operator, copy: Signature) -> str:
    """Where `copy` has as many tensors or outputs, they keep the names that its entry uses."""
    actual = source.signature
    input_names = copy.inputs if len(copy.inputs) == len(actual.inputs) else actual.inputs
    output_names = copy.outputs if len(copy.outputs) == len(actual.outputs) else actual.outputs
    inputs = zip(actual.inputs, input_names, strict=True)
    outputs = zip(actual.outputs, output_names, strict=True)
    arguments = [f"{each.type.text} {kept.name.text}" for each, kept in inputs]
    arguments += [f"{cpp_kind(each.type.text)} {each.name.text}" for each in actual.attributes]
    results = ", ".join(f"{each.type.text}({kept.name.text})" for each, kept in outputs)
    return f"{source.name} ({', '.join(arguments)}) -> {results}"
