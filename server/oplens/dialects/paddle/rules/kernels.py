"""How a kernel is chosen: by storage kind, backend, layout and data type."""

import re
from collections.abc import Iterator

from oplens.dialects.paddle.rules.names import strangers
from oplens.engine.lint.findings import Finding, unknown_word
from oplens.engine.lint.rules import ERROR, rule
from oplens.paddle.file_sets import Group
from oplens.paddle.operators import By, Operator
from oplens.paddle.vocabulary import SELECTORS, STORAGE_KINDS
from oplens_grammar.paddle.fields import Kernel
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, counted, quoted
from oplens_grammar.yaml.nodes import string

_COMPLEX = re.compile(r"complex\((\w+)\)")


@rule("PD030", "unknown-storage-kind", ERROR, breaks="storage")
def unknown_storage_kind(op: Operator) -> Iterator[Finding]:
    """A storage kind does not exist, or is not one for this file.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow{dense -> dens}
                                 ^^^^

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow{dense -> dense}
    """
    if not op.has_kernel:
        return
    is_sparse = op.role.group is Group.SPARSE
    for kernel in op.kernels:
        for word in (*(kernel.inputs or ()), *(kernel.outputs or ())):
            if word.text not in STORAGE_KINDS:
                fault = f"unknown storage kind {quoted(word.text)}"
                finding = unknown_word(op.at(word), word.text, fault, STORAGE_KINDS)
                yield finding.refused_by(By.RECENT_PARSER | By.API | By.SENSE)
            elif word.text.startswith("sparse") != is_sparse and word.text != "dense":
                is_read = (word in (kernel.inputs or ())) != is_sparse
                message = f"`{word.text}` is {'not' if is_sparse else 'only'} for the sparse files"
                by = By.API if is_read else By.NOBODY
                yield Finding(op.at(word), message).refused_by(by | By.SENSE)


@rule("PD031", "storage-kinds-do-not-fit", ERROR, needs="signature storage keys")
def storage_kinds_do_not_fit(op: Operator) -> Iterator[Finding]:
    """A kernel lacks the storage kinds that it needs, or has not one for each tensor.

    Sparse operators, and those with several kernels, give the kinds in braces.

    Bad:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow{dense -> dense}
                        ^^^^^

    Good:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow{dense, dense -> dense}
    """
    if not (op.has_kernel and op.kernels):
        return
    is_chosen = op.role.group is Group.SPARSE or len(op.kernels) > 1
    # One of several kernels may do without the optional tensors, or with those of `param` alone.
    optional = [each.text for each in op.names("optional")]
    required = min(sum(name not in optional for name in op.input_names), len(_passed(op)))
    for kernel in op.kernels:
        if kernel.inputs is None or kernel.outputs is None:
            if is_chosen:
                message = "give this kernel's storage kinds, as in `{dense -> dense}`"
                yield Finding(op.at(kernel.name), message).refused_by(By.API)
            continue
        for kinds, names, noun, is_fatal in (
            (kernel.inputs, op.input_names, "tensor argument", _inputs_crash(op, kernel)),
            (kernel.outputs, op.output_names, "output", _outputs_crash(op, kernel)),
        ):
            fewest = required if kinds is kernel.inputs else len(names)
            if (is_fatal and op.readers & By.API) or not fewest <= len(kinds) <= len(names):
                place = op.at(Span(kinds[0].span.start, kinds[-1].span.end))
                has = counted(len(names), noun)
                message = f"the operator has {has}; give one kind for each"
                by = By.API if is_fatal else By.NOBODY
                yield Finding(place, message).refused_by(by | By.SENSE)


def _passed(op: Operator) -> list[int]:
    """The places of the tensors among the kernel's parameters."""
    items = op.items("kernel.param")
    given = [each.value if each else "" for each in map(string, items or ())]
    names = op.argument_names if items is None else given
    return [names.index(name) for name in op.input_names if name in names]


def _inputs_crash(op: Operator, kernel: Kernel) -> bool:
    count = len(kernel.inputs or ())
    if op.role.group is Group.SPARSE:
        return count != len(op.input_names)
    has_too_many = len(op.kernels) > 1 and count > len(op.input_names)
    return has_too_many or any(at >= count for at in _passed(op))


def _outputs_crash(op: Operator, kernel: Kernel) -> bool:
    count, wanted = len(kernel.outputs or ()), len(op.output_names)
    return count > wanted if op.role.group is Group.SPARSE else count < wanted


@rule("PD032", "invalid-kernel-selector", ERROR, needs="signature keys")
def invalid_kernel_selector(op: Operator) -> Iterator[Finding]:
    """`backend`, `layout` or `data_type` is not an argument, or `attribute > fallback`.

    Bad:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow
            data_type : x > y
                        ^

    Good:
        - op : glow
          args : (Tensor x, Tensor y)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow
            data_type : x
    """
    for key, type_ in SELECTORS.items():
        path = f"kernel.{key}"
        whole = op.word(path)
        if whole is None or not op.has_kernel:
            continue
        is_ordered = ">" in whole.text
        words = [_operand(each) for each in op.names(path, ">" if is_ordered else ",")]
        fitting = [each.name.text for each in op.signature.attributes if each.type.text == type_]
        if len(words) > (2 if is_ordered else 1) and (is_ordered or key != "backend"):
            message = f"`{key}` takes one name, or two with `>` between"
            yield Finding(op.at(whole), message).refused_by(By.API)
        elif is_ordered and words[0].text not in fitting:
            for finding in strangers(op, words[:1], fitting, f"a `{type_}` attribute"):
                yield finding.refused_by(By.API)
        else:
            names = [w for w in words if w.text.isidentifier() and w.text not in op.argument_names]
            advice = f"name a tensor or a `{type_}` attribute"
            for finding in strangers(op, names, op.input_names + fitting, "an argument", advice):
                yield finding.refused_by(By.SENSE)


def _operand(word: Word) -> Word:
    found = _COMPLEX.fullmatch(word.text)
    return Word(found[1], Span(*found.span(1)).shifted(word.span.start)) if found else word


@rule("PD033", "missing-kernel-selector", ERROR, needs="signature keys")
def missing_kernel_selector(op: Operator) -> Iterator[Finding]:
    """Nothing says which backend, layout or data type the kernel is for.

    An attribute of type `Place`, `DataLayout` or `DataType` needs its key under `kernel`, and an
    operator without tensors needs a `Place` and a `DataType`.

    Bad:
        - op : glow
          args : (Tensor x, DataType dtype)
                            ^^^^^^^^^^^^^^
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow

    Good:
        - op : glow
          args : (Tensor x, DataType dtype)
          output : Tensor
          infer_meta :
            func : GlowInferMeta
          kernel :
            func : glow
            data_type : dtype > x
    """
    if not op.has_kernel or "kernel" not in op.pairs:
        return
    attributes = op.signature.attributes
    is_strings = op.role.group is Group.STRINGS
    for key, type_ in SELECTORS.items():
        first = next((each for each in attributes if each.type.text == type_), None)
        if first and not op.pair(f"kernel.{key}") and (key == "backend" or not is_strings):
            message = f"with a `{type_}` attribute, `kernel` needs `{key}`"
            yield Finding(op.at(first.span), message).refused_by(By.API)
    needed = {"Place"} if is_strings else {"Place", "DataType"}
    if not op.input_names and needed - {a.type.text for a in attributes}:
        message = "without a tensor argument, a kernel is chosen by a `Place` and a `DataType`"
        yield Finding(op.at_value("args"), message).refused_by(By.API)
