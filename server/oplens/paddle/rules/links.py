"""An operator and its backward entry must name each other, and agree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oplens.engine.checks import ERROR, WARNING, Finding, replacement, rule, unknown_word
from oplens.engine.repairs import Repairs, mend
from oplens.paddle.faults import By, Fault
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import cpp_kind
from oplens_grammar.paddle.fields import Output, Parameter
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft


class Link(NamedTuple):
    op: Operator
    forward: Operator | None
    """The entry that its `forward` line names."""
    backward: Operator | None
    """The entry that its `backward` key names."""
    owner: Operator | None
    """The entry whose `backward` key names this one."""
    around: Neighbourhood


@rule("PD050", "unknown-backward", ERROR)
def unknown_backward(link: Link) -> Iterator[Fault]:
    """`backward` names no entry of the backward files, or a fused one without dygraph support.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          backward : glow_grad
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
        near = link.around.orphans()
        yield Fault(By.EAGER, unknown_word(link.op.at(name), name.text, fault, near, "add one"))
    elif name and link.backward and not link.backward.readers & By.API:
        message = "this backward entry needs `support_dygraph_mode : true`, as the operator has"
        related = ((link.backward.at_name, "the backward entry"),)
        yield Fault(By.EAGER, Finding(link.op.at(name), message, related))


@rule("PD051", "backward-without-forward", WARNING)
def backward_without_forward(link: Link) -> Iterator[Fault]:
    """The operator that `forward` names does not exist, or has no `backward`.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor(out)
          invoke : shine(x)
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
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
    op, forward, _, owner, around = link
    name = op.forward.name if op.forward else None
    if name is None or not op.readers & (By.VALIDATOR | By.API):
        return
    if forward is None and around.knows_all(backward=False):
        fault = f"no operator is called {quoted(name.text)}"
        finding = Finding(op.at(name), f"{fault}; declare it, or remove this entry")
        if owner:
            repair = replacement(op.at(name), owner.name, safe=False)
            finding = Finding(
                op.at(name), f"{fault}; did you mean {quoted(owner.name)}?", (), (repair,)
            )
        yield Fault(By.SENSE, finding)
    elif forward and "backward" not in forward.pairs and not forward.faults & {"yaml", "keys"}:
        message = f"{quoted(forward.name)} has no `backward`, so it never uses this entry"
        yield Fault(By.SENSE, Finding(op.at(name), message, ((forward.at_name, "the operator"),)))


@rule("PD052", "forward-of-another-operator", ERROR, breaks="forward")
def forward_of_another_operator(link: Link) -> Iterator[Fault]:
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
    op, forward, _, owner, around = link
    claimed, name = forward.word("backward") if forward else None, op.forward and op.forward.name
    if not (forward and claimed and name) or claimed.text == op.name.removesuffix("_"):
        return
    # Where the operator's `backward` leads nowhere, the fault is reported there.
    if around.named(claimed.text) or not forward.readers & By.EAGER:
        message = f"the backward entry of {quoted(forward.name)} is {quoted(claimed.text)}"
        repairs = (replacement(op.at(name), owner.name, safe=False),) if owner else ()
        advice = f"; did you mean {quoted(owner.name)}?" if owner else ""
        related = ((forward.at(claimed), "named here"),)
        yield Fault(
            By.VALIDATOR | By.SENSE, Finding(op.at(name), message + advice, related, repairs)
        )


@rule("PD053", "stale-forward", ERROR)
def stale_forward(link: Link) -> Iterator[Fault]:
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
    is_named = copy.name is not None and copy.name.text == source.name
    validator, actual = By.VALIDATOR if is_named else By.NOBODY, source.signature
    lead = f"in {quoted(source.name)}"
    parts: list[tuple[Sequence[Parameter | Output], Sequence[Parameter | Output], str]] = [
        (copy.inputs, actual.inputs, "tensor"),
        (copy.attributes, actual.attributes, "attribute"),
        (copy.outputs, actual.outputs, "output"),
    ]
    for ours, theirs, noun in parts:
        for a, b in zip(ours, theirs, strict=False):
            is_same_in_cpp = cpp_kind(a.type.text) == cpp_kind(b.type.text)
            if a.type.text != b.type.text and not (a.type.text == "Scalar" and is_same_in_cpp):
                message = f"{lead}, this {noun} is {quoted(b.type.text)}"
                finding = Finding(op.at(a.type), message, ((source.at(b.span), "declared here"),))
                by = validator | (By.NOBODY if is_same_in_cpp else By.EAGER)
                yield Fault(by, finding.or_else(_copied(op, source)))
                return
        if len(ours) > len(theirs) or (noun == "output" and len(ours) < len(theirs)):
            message = f"{quoted(source.name)} has {len(theirs)} {noun}{'s' * (len(theirs) != 1)}"
            finding = Finding(op.at(ours[-1].span), message, ((source.at_name, "the operator"),))
            by = validator | (By.EAGER if len(ours) > len(theirs) else By.NOBODY)
            yield Fault(by, finding.or_else(_copied(op, source)))
            return
    if len(copy.inputs) < len(actual.inputs) and copy.attributes:
        message = f"{lead}, there are {len(actual.inputs)} tensors before this"
        finding = Finding(
            op.at(copy.attributes[0].span), message, ((source.at_name, "the operator"),)
        )
        yield Fault(By.EAGER, finding.or_else(_copied(op, source)))


def forward_line(source: Operator, earlier: Operator | None = None) -> str:
    """Where `earlier` has as many tensors or outputs, they keep the names that its body uses."""
    actual, copy = source.signature, earlier.forward if earlier else None

    def names(ours: Sequence[Parameter | Output], kept: Sequence[Parameter | Output]) -> list[str]:
        return [each.name.text for each in (kept if len(kept) == len(ours) else ours)]

    inputs = zip(actual.inputs, names(actual.inputs, copy.inputs if copy else []), strict=True)
    outputs = zip(actual.outputs, names(actual.outputs, copy.outputs if copy else []), strict=True)
    arguments = [f"{each.type.text} {name}" for each, name in inputs]
    arguments += [f"{cpp_kind(each.type.text)} {each.name.text}" for each in actual.attributes]
    results = ", ".join(f"{each.type.text}({name})" for each, name in outputs)
    return f"{source.name} ({', '.join(arguments)}) -> {results}"


def _copied(op: Operator, source: Operator) -> Repairs:
    draft = Draft.of(op.block, op.node).rewrite("forward", forward_line(source, op))
    return mend(f"Bring `forward` in step with {quoted(source.name)}", draft)
