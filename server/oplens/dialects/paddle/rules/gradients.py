"""A backward entry against its own `forward` line."""

from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.paddle.operators import By, Operator
from oplens.paddle.vocabulary import GRADIENT, cpp_kind
from oplens_grammar.tokens import quoted


@rule("PD040", "unmatched-backward-input", ERROR, needs="signature forward")
def unmatched_backward_input(op: Operator) -> Iterator[Finding]:
    """A tensor of a backward entry is no forward input, output, or gradient of an output.

    The gradients come after the other tensors.

    Bad:
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor y_grad)
                         ^^^^^^
          output : Tensor(x_grad)
          invoke : shine(y_grad)

    Good:
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)
    """
    if op.forward is None:
        return
    outputs = [each.name.text for each in op.forward.outputs]
    saved = [each.name.text for each in op.forward.inputs] + outputs
    gradients = [name + GRADIENT for name in outputs]
    names, first_gradient = [each.name for each in op.signature.inputs], None
    for name in names:
        is_gradient = name.text.endswith(GRADIENT)
        if name.text not in (gradients if is_gradient else saved):
            by = By.EAGER | (By.API if is_gradient and name.text not in saved else By.NOBODY)
            fault = f"{quoted(name.text)} is not in `forward`, nor the gradient of an output there"
            yield unknown_word(op.at(name), name.text, fault, saved + gradients).refused_by(by)
        elif first_gradient and not is_gradient:
            message = f"gradients come last; move this before {quoted(first_gradient.text)}"
            yield Finding(op.at(name), message).refused_by(By.EAGER)
        first_gradient = first_gradient or (name if is_gradient else None)
    if len(names) > len(saved) + len(gradients):
        message = "these are more tensors than `forward` has, with the gradients of its outputs"
        yield Finding(op.at(names[-1]), message).refused_by(By.PARSER)


@rule("PD041", "unmatched-backward-attribute", ERROR, needs="signature forward")
def unmatched_backward_attribute(op: Operator) -> Iterator[Finding]:
    """An attribute of a backward entry is not one of `forward`, and has no default.

    Bad:
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x, int level) -> Tensor(out)
          args : (Tensor out_grad, float level)
                                   ^^^^^
          output : Tensor(x_grad)
          invoke : shine(out_grad)

    Good:
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x, int level) -> Tensor(out)
          args : (Tensor out_grad, int level)
          output : Tensor(x_grad)
          invoke : shine(out_grad)
    """
    if op.forward is None:
        return
    theirs = {each.name.text: each for each in op.forward.attributes}
    count = len(op.forward.attributes)
    for index, each in enumerate(op.signature.attributes):
        other, surplus = theirs.get(each.name.text), By.PARSER if index >= count else By.NOBODY
        if each.default or (not surplus and op.argument_names.count(each.name.text) > 1 and other):
            continue
        if other is None:
            fault = f"`forward` has no attribute {quoted(each.name.text)}"
            advice = "give it a default"
            finding = unknown_word(op.at(each.name), each.name.text, fault, theirs, advice)
            yield finding.refused_by(By.API | surplus)
        elif cpp_kind(other.type.text) != cpp_kind(each.type.text):
            related = ((op.at(other.type), "in `forward`"),)
            message = f"in `forward`, this is {quoted(other.type.text)}"
            yield Finding(op.at(each.type), message, related).refused_by(By.API | surplus)
        elif surplus:
            message = "these are more attributes than `forward` has; give this one a default"
            yield Finding(op.at(each.span), message).refused_by(surplus)


@rule("PD042", "unmatched-backward-output", ERROR, needs="signature forward")
def unmatched_backward_output(op: Operator) -> Iterator[Finding]:
    """An output of a backward entry is not the gradient of a forward input.

    Bad:
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad), Tensor(y_grad)
                                          ^^^^^^
          invoke : shine(out_grad)

    Good:
        #- backward.yaml
        - backward_op : glow_grad
          forward : glow (Tensor x) -> Tensor(out)
          args : (Tensor out_grad)
          output : Tensor(x_grad)
          invoke : shine(out_grad)
    """
    if op.forward is None:
        return
    gradients = [each.name.text + GRADIENT for each in op.forward.inputs]
    outputs, hidden = op.signature.outputs, op.word("intermediate")
    # Paddle's parser exempts this one operator by name.
    counters = By.API if op.name == "fused_attention_grad" else By.API | By.PARSER
    too_many = counters if len(outputs) > len(gradients) else By.NOBODY
    strangers = [
        each.name
        for each in outputs
        if each.name.text not in gradients and not (hidden and each.name.text in hidden.text)
    ]
    for name in strangers:
        fault = f"{quoted(name.text)} is not the gradient of a tensor that `forward` takes"
        free = [each for each in gradients if each not in op.output_names]
        yield unknown_word(op.at(name), name.text, fault, free).refused_by(By.EAGER | too_many)
    if too_many and not strangers:
        message = "these are more outputs than `forward` has tensors"
        yield Finding(op.at(outputs[-1].span), message).refused_by(too_many)
