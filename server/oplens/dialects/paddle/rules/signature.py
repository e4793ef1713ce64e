"""`args` and `output`, and their copies in `forward`."""

import re
from collections import Counter
from collections.abc import Iterator

from oplens.engine.lint.findings import Finding, correction, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.paddle.file_sets import Group
from oplens.paddle.operators import By, Operator
from oplens.paddle.vocabulary import API_ATTRIBUTE_TYPES, ATTRIBUTE_TYPES, STORAGE_KINDS
from oplens_grammar.paddle.fields import TENSOR_TYPES, Parameter
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, Word, quoted

# What the generators' own looser patterns still get through.
_TOLERATED = {
    "parameter": re.compile(r"(?P<type>\S+) +[^=\s][^=]*(?:=\s*[^=\s][^=]*)?"),
    "output": re.compile(r"\W*Tensor(?:\[\])?(?![\w\[\]]).*", re.DOTALL),
    "call": re.compile(r"[^(]*\(.*", re.DOTALL),
}


@rule("PD010", "malformed-paddle-string", ERROR)
def malformed_paddle_string(op: Operator) -> Iterator[Finding]:
    """`args`, `output`, `forward`, `inplace`, `view`, a call or `kernel.func` cannot be read.

    Bad:
        - op : glow
          args : (Tensor x, int)
                            ^^^
          output : Tensor
          invoke : shine(x)

    Good:
        - op : glow
          args : (Tensor x, int level)
          output : Tensor
          invoke : shine(x)
    """
    for path, problems in op.problems.items():
        for problem in problems:
            by = _refusers(op, path, problem) | By.SENSE
            yield Finding(op.at(problem.span), problem.message).refused_by(by)
    for type_, name, _, _ in (each for one in op.signatures for each in one.inputs):
        gap = Span(type_.span.end, name.span.start)
        text = op.block.text[gap.start : gap.end]
        if text.startswith("  ") and "\n" not in text:
            finding = correction(op.at(gap), "put just one space here", " ", safe=True)
            yield finding.refused_by(By.API)


def _refusers(op: Operator, path: str, problem: Problem) -> By:
    text = " ".join(op.block.text[problem.span.start : problem.span.end].split())
    tolerated = _TOLERATED[problem.kind].fullmatch(text) if problem.kind in _TOLERATED else None
    if path in ("inplace", "view"):
        arrows = text.count("->")
        by = By.PARSER if arrows != 1 and op.has_kernel else By.NOBODY
        has_pair = re.search(r"\w\s*->\s*\w", text)
        return by if has_pair or op.role.is_backward else by | By.API
    if path == "kernel.func":
        return _kernel_refusers(op, text) if op.has_kernel else By.NOBODY
    if path == "invoke":
        return By.NOBODY if tolerated else By.RECENT_PARSER
    if path == "composite":
        closed = text[: text.rfind(")") + 1]
        return By.NOBODY if re.search(r"\w\w\s*\([^)]+\)", closed) else By.RECENT_PARSER
    if problem.kind == "output":
        is_typed = text.partition("{")[0].partition("(")[0].strip() in TENSOR_TYPES
        is_cut = ("(" in text) == (")" in text)
        return (By.NOBODY if is_typed and is_cut else By.EAGER) if tolerated else By.PARSER | By.API
    if problem.kind == "parameter":
        is_known = tolerated and tolerated["type"] in (*TENSOR_TYPES, *ATTRIBUTE_TYPES)
        return By.NOBODY if is_known else By.PARSER | By.EAGER
    return By.PARSER | By.API


def _kernel_refusers(op: Operator, text: str) -> By:
    """The generators take each word for a kernel, with any braces that follow it."""
    braces = re.findall(r"(?<!\w)\w+\s*(?:\{([^{}]+)\})?", text, re.ASCII)
    for kinds in filter(None, braces):
        words = {each.strip() for each in re.split(",|->", kinds)}
        if "->" not in kinds or not words.issubset(STORAGE_KINDS):
            return By.RECENT_PARSER | By.API
    needs_braces = len(braces) != 1 or op.role.group is Group.SPARSE
    return By.API if needs_braces and not (braces and all(braces)) else By.NOBODY


@rule("PD011", "unknown-paddle-type", ERROR, breaks="signature")
def unknown_paddle_type(op: Operator) -> Iterator[Finding]:
    """An argument or output has a type that the generators do not know.

    Bad:
        - op : glow
          args : (Tensor x, string mode)
                            ^^^^^^
          output : Tensor
          invoke : shine(x)

    Good:
        - op : glow
          args : (Tensor x, str mode)
          output : Tensor
          invoke : shine(x)
    """
    for signature in op.signatures:
        for type_ in (each.type for each in signature.attributes):
            by = By.NOBODY if type_.text in ATTRIBUTE_TYPES else By.PARSER
            by |= By.NOBODY if type_.text in API_ATTRIBUTE_TYPES else By.EAGER
            if by & By.PARSER and by & By.EAGER:
                finding = _unknown(op, type_, (*TENSOR_TYPES, *ATTRIBUTE_TYPES))
                yield finding.refused_by(by | By.SENSE)
            elif op.role.is_backward and "(" in type_.text:
                message = "in a backward entry, write plain `Scalar`"
                yield correction(op.at(type_), message, "Scalar").refused_by(by | By.EAGER)
            elif by:
                who = "the parser" if by & By.PARSER else "the C++ API"
                message = f"{who} does not know {quoted(type_.text)}"
                yield Finding(op.at(type_), message).refused_by(by)
        for type_ in (each.type for each in signature.outputs):
            if type_.text not in TENSOR_TYPES:
                by = By.API if type_.text == "SelectedRows" else By.API | By.PARSER
                yield _unknown(op, type_, TENSOR_TYPES).refused_by(by)


def _unknown(op: Operator, word: Word, known: tuple[str, ...]) -> Finding:
    advice = "use `Tensor` or `Tensor[]`" if known is TENSOR_TYPES else ""
    return unknown_word(op.at(word), word.text, f"unknown type {quoted(word.text)}", known, advice)


@rule("PD012", "paddle-argument-order", ERROR, needs="signature", breaks="signature")
def paddle_argument_order(op: Operator) -> Iterator[Finding]:
    """A tensor follows an attribute, or an attribute without a default follows one with a default.

    Bad:
        - op : glow
          args : (int level, Tensor x)
                             ^^^^^^^^
          output : Tensor
          invoke : shine(x)

    Good:
        - op : glow
          args : (Tensor x, int level)
          output : Tensor
          invoke : shine(x)
    """
    for signature in op.signatures:
        attribute: Parameter | None = None
        for each in signature.parameters:
            if each.is_input and attribute:
                first = quoted(signature.attributes[0].name.text)
                message = f"tensors come first; move this before {first}"
                yield Finding(op.at(each.span), message).refused_by(By.PARSER | By.API)
                break
            if not each.is_input and attribute and attribute.default and not each.default:
                message = f"this follows {quoted(attribute.name.text)}, so it needs a default too"
                yield Finding(op.at(each.span), message).refused_by(By.PARSER)
                break
            attribute = attribute if each.is_input else each


@rule("PD013", "invalid-paddle-default", ERROR)
def invalid_paddle_default(op: Operator) -> Iterator[Finding]:
    """A tensor has a default, or that of a `DataType` or `DataLayout` does not name its type.

    Bad:
        - op : glow
          args : (Tensor x, DataType dtype = FLOAT32)
                                             ^^^^^^^
          output : Tensor
          invoke : shine(x)

    Good:
        - op : glow
          args : (Tensor x, DataType dtype = DataType::FLOAT32)
          output : Tensor
          invoke : shine(x)
    """
    for type_, _, default, _ in (each for one in op.signatures for each in one.parameters):
        if default is None:
            continue
        if type_.text in TENSOR_TYPES:
            message = "a tensor has no default; list it under `optional` instead"
            yield Finding(op.at(default), message).refused_by(By.EAGER | By.SENSE)
        elif type_.text in ("DataType", "DataLayout") and type_.text not in default.text:
            is_own = any(each.default is default for each in op.signature.parameters)
            by = By.PARSER if is_own else By.NOBODY
            yield Finding(op.at(default), f"write this as `{type_.text}::…`").refused_by(by)


@rule("PD014", "invalid-output-size", ERROR, needs="signature keys")
def invalid_output_size(op: Operator) -> Iterator[Finding]:
    """A single tensor has a size in braces, or a list that a kernel fills has none.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor(out){2}
                              ^^^
          invoke : shine(x)

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor[](out){2}
          invoke : shine(x)
    """
    for output in (each for signature in op.signatures for each in signature.outputs):
        if output.size and output.type.text != "Tensor[]":
            yield Finding(op.at(output.size), "only a `Tensor[]` has a size").refused_by(By.PARSER)
    outputs = op.signature.outputs
    # The caller of a gradient sizes a lone list itself.
    is_exempt = len(outputs) == 1 and op.role.is_backward
    if is_exempt or not op.has_kernel or op.role.group is Group.SPARSE:
        return
    for output in outputs:
        if output.type.text == "Tensor[]" and not output.size:
            message = "say how many tensors this holds, as in `{x.size()}`"
            yield Finding(op.at(output.span), message).refused_by(By.API)


@rule("PD015", "repeated-paddle-name", ERROR, needs="signature")
def repeated_paddle_name(op: Operator) -> Iterator[Finding]:
    """Two arguments have one name.

    Bad:
        - op : glow
          args : (Tensor x, Tensor x)
                                   ^
          output : Tensor
          invoke : shine(x)

    Good:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          invoke : shine(x)
    """
    seen: dict[str, Word] = {}
    inputs = Counter(op.input_names)
    for name in (each.name for each in op.signature.parameters):
        if (first := seen.setdefault(name.text, name)) is not name:
            related = ((op.at(first), "first used here"),)
            # An operator with a gradient takes its names from the `forward` line.
            is_read = op.role.is_backward or not op.backward_name
            by = By.EAGER if is_read and inputs[name.text] > 1 else By.NOBODY
            message = f"{quoted(name.text)} is already taken"
            yield Finding(op.at(name), message, related).refused_by(by | By.SENSE)
