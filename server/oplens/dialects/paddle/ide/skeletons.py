"""A backward entry to start from, for an operator that has none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from oplens.dialects.paddle.rules.links import unknown_backward
from oplens.engine.edit.repairs import appended_entry, edit_of
from oplens.engine.ide.outline import entries_in, extent
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import Group
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.keys import KEYS
from oplens.paddle.operators import By, Operator
from oplens.paddle.vocabulary import GRADIENT, SELECTORS, cpp_kind
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.writing import Value

_KEY = re.compile(r"^([ -]*\w+):", re.MULTILINE)
_SPACED_KEY = re.compile(r"op +:")
_KEYS_BEFORE = list(KEYS)[: list(KEYS).index("backward")]
# By the number of tensors, Paddle's functions that shape each gradient like its tensor.
LIKE_THE_INPUTS = {
    1: "UnchangedInferMeta",
    2: "GeneralBinaryGradInferMeta",
    3: "GeneralTernaryGradInferMeta",
    4: "GeneralQuaternaryGradInferMeta",
    5: "GeneralQuinaryGradInferMeta",
}
_Typed = list[tuple[str, str]]


def fixes(space: Namespace, diagnostic: Diagnostic) -> Iterator[Fix]:
    if diagnostic.rule.code == unknown_backward.rule.code:
        for op in _operators_in(space, diagnostic.span):
            yield from _skeleton(space, op, op.backward_name)


def refactorings(space: Namespace, span: Span) -> Iterator[Fix]:
    found = list(_operators_in(space, span))
    if len(found) != 1 or found[0].role.is_backward or "backward" in found[0].pairs:
        return
    op = found[0]
    name = op.name.removesuffix("_") + GRADIENT
    draft = Draft.of(op.block, op.node).set("backward", name, after=_KEYS_BEFORE)
    if edit := _spaced(edit_of(draft, space.own.analyses[space.path].document), op):
        yield from _skeleton(space, op, name, edit)


def _operators_in(space: Namespace, span: Span) -> Iterator[Operator]:
    for op, start in entries_in(space.own.analyses[space.path], span):
        if extent(op.block, op.node).shifted(start).meets(span):
            yield op


def _skeleton(space: Namespace, op: Operator, name: str, *own: Edit) -> Iterator[Fix]:
    path = space.path.with_name(space.path.name.replace("ops", "backward"))
    if path not in space.own.files.backward or not name.isidentifier() or space.own.named(name):
        return
    entry = _backward_entry(op, name)
    addition = entry and _addition(space.own.analyses[path], name, entry)
    if addition:
        edits = (*own, addition._replace(path=None if path == space.path else path))
        yield Fix(f"Add the backward entry {quoted(name)} to {path.name}", edits, False, False)


def _addition(analysis: PaddleAnalysis, name: str, entry: Mapping[str, Value]) -> Edit | None:
    """After the entry that precedes it in the alphabet, as Paddle keeps these files sorted."""
    earlier = (each for each in analysis.all_entries() if each.name < name)
    if before := max(earlier, key=lambda each: each.name, default=None):
        draft = Draft.of(before.block, before.node).follow_with(entry)
        return _spaced(edit_of(draft, analysis.document), before)
    return _spaced(appended_entry(analysis.document, entry), next(analysis.all_entries(), None))


def _spaced(edit: Edit | None, model: Operator | None) -> Edit | None:
    """With a space before each colon, unless the model is written without."""
    if edit and (model is None or _SPACED_KEY.search(model.block.text)):
        return edit._replace(text=_KEY.sub(r"\1 :", edit.text))
    return edit


def _backward_entry(op: Operator, name: str) -> dict[str, Value] | None:
    """It takes the inputs and gives their gradients. None if nothing can be differentiated."""
    signature = op.signature
    hidden, optional = ({w.text for w in op.names(key)} for key in ("intermediate", "optional"))
    if op.faults & {"yaml", "signature"} or not signature.inputs:
        return None
    copies = _copied_names(op.input_names + op.output_names, op.argument_names)
    types = [each.type.text for each in signature.inputs] + [e.type.text for e in signature.outputs]
    tensors, count = list(zip(types, copies, strict=True)), len(signature.inputs)
    inputs, outputs = tensors[:count], tensors[count:]
    kept = [index for index, each in enumerate(op.output_names) if each not in hidden]
    # The autograd generator fails to save a tensor that is both optional and overwritten.
    unsaved = optional & {each.input.text for each in op.inplace}
    saved = [index for index, each in enumerate(op.input_names) if each not in unsaved]
    if not kept or not saved:
        return None
    declared, inputs = inputs, [inputs[index] for index in saved]
    gradients = [(outputs[index][0], outputs[index][1] + GRADIENT) for index in kept]
    attributes = [(cpp_kind(each.type.text), each.name.text) for each in signature.attributes]
    # The kernel of a gradient is chosen by the tensors alone.
    passed = [each for each in attributes if each[0] not in SELECTORS.values()]
    results = ", ".join(f"{type_}({each})" for type_, each in outputs)
    entry: dict[str, Value] = {
        "backward_op": name,
        "forward": f"{op.name} ({_listed(declared + attributes)}) -> {results}",
        "args": f"({_listed(inputs + gradients + passed)})",
        "output": ", ".join(
            f"{type_}({each}{GRADIENT})" + (f"{{{each}.size()}}" if type_ == "Tensor[]" else "")
            for type_, each in inputs
        ),
        "infer_meta": {"func": _infer_meta(name, inputs), "param": [each for _, each in inputs]},
        "kernel": {"func": _kernels(op, name, saved, kept), "data_type": gradients[0][1]},
    }
    originals = [op.input_names[index] for index in saved]
    originals += [op.output_names[index] for index in kept]
    pairs = zip(originals, inputs + gradients, strict=True)
    if may_be_absent := [each for original, (_, each) in pairs if original in optional]:
        entry["optional"] = ", ".join(may_be_absent)
    if op.role.group is Group.FUSED and op.readers & By.API:
        entry["support_dygraph_mode"] = True
    return entry


def _copied_names(names: list[str], taken: list[str]) -> list[str]:
    """For the `forward` line: all different, and none that would be read as a gradient."""
    copies: list[str] = []
    for name in names:
        copy = f"grad_{name.removesuffix(GRADIENT)}" if name.endswith(GRADIENT) else name
        while (
            copy in copies or (copy != name and copy in (*names, *taken)) or copy.endswith(GRADIENT)
        ):
            copy += "_value"
        copies.append(copy)
    return copies


def _listed(parameters: _Typed) -> str:
    return ", ".join(map(" ".join, parameters))


def _infer_meta(name: str, inputs: _Typed) -> str:
    own = name.title().replace("_", "") + "InferMeta"
    if all(type_ == "Tensor" for type_, _ in inputs):
        return LIKE_THE_INPUTS.get(len(inputs), own)
    return "UnchangedMultiInferMeta" if len(inputs) == 1 else own


def _kernels(op: Operator, name: str, saved: list[int], kept: list[int]) -> str:
    """In a sparse file, one for each kernel of the operator, with its storage kinds mirrored."""
    if op.role.group is not Group.SPARSE:
        return name
    found = []
    for kernel in op.kernels:
        inputs, outputs = ([each.text for each in side or ()] for side in kernel[1:])
        if len(inputs) > saved[-1] and len(outputs) > kept[-1]:
            inputs = [inputs[index] for index in saved]
            taken = ", ".join(inputs + [outputs[index] for index in kept])
            found.append(f"{kernel.name.text}{GRADIENT}{{{taken} -> {', '.join(inputs)}}}")
    taken, given = (", ".join(["sparse_coo"] * n) for n in (len(saved + kept), len(saved)))
    return ", ".join(found) or f"{name}{{{taken} -> {given}}}"
