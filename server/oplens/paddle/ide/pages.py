"""What is said about an operator, a kernel, an argument and an output."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.ide.pages import Block, Code, Heading, Page, Prose, Table
from oplens.paddle.file_sets import OWN_NAMESPACE, Group
from oplens.paddle.ide import cpp
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.operators import By, Operator
from oplens.paddle.vocabulary import SELECTORS
from oplens_codegen.paddle import declarations
from oplens_grammar.paddle.fields import Kernel, Output, Parameter, Signature
from oplens_grammar.tokens import Word

_MOST_PLACES_NAMED = 6
_ROLES = {
    "optional": "It may be absent.",
    "intermediate": "It is kept for the gradient, and not returned.",
    "no_need_buffer": "Its data is not read.",
    "data_transform.skip_transform": "It reaches the kernel unconverted.",
    "data_transform.support_trans_dtype": "It is cast to the kernel's data type.",
}


def operator_page(space: Namespace, op: Operator) -> Page:
    return (
        Code("text", signature_text(op.name, op.signature)),
        *_api(op),
        *_implementation(op),
        *_gradients(space, op),
    )


def signature_text(name: str, signature: Signature) -> str:
    parameters = ", ".join(map(_parameter_text, signature.parameters))
    outputs = ", ".join(map(_output_text, signature.outputs))
    return f"{name} ({parameters})" + (f" -> {outputs}" if outputs else "")


def kernel_page(space: Namespace, name: str, op: Operator | None) -> Page:
    """`op` is an entry that names the kernel."""
    page: list[Block] = [Prose(f"The kernel `{name}`" + (f" of `{op.name}`." if op else "."))]
    if op and (own := [each for each in op.kernels if each.name.text == name and each.inputs]):
        page.append(_storage_table(op, own))
    paths = list(dict.fromkeys(each.path for each in cpp.kernel_places(space, name)))
    if paths:
        shown = [f"`{each.parent.name}/{each.name}`" for each in paths[:_MOST_PLACES_NAMED]]
        rest = f" and {len(paths) - len(shown)} more" if len(paths) > len(shown) else ""
        page.append(Prose(f"It is registered in {', '.join(shown)}{rest}."))
    return tuple(page)


def name_page(op: Operator, name: str, signature: Signature | None = None) -> Page:
    """Of an argument or output: the entry's own, unless `signature` is its `forward` line."""
    signature = signature or op.signature
    parameter = next((each for each in signature.parameters if each.name.text == name), None)
    output = next((each for each in signature.outputs if each.name.text == name), None)
    if parameter:
        text = _parameter_text(parameter)
        what = "An input" if parameter.is_input else "An attribute"
    elif output:
        text, what = _output_text(output), "An output"
    else:
        return ()
    notes = [f"{what} of `{signature.name.text}`." if signature.name else f"{what}."]
    if signature is op.signature:
        notes += _notes(op, name)
    return Code("text", text), Prose(" ".join(notes))


def _notes(op: Operator, name: str) -> Iterator[str]:
    if op.forward and name.endswith("_grad"):
        stem = name.removesuffix("_grad")
        tensors: list[Parameter | Output] = [*op.forward.inputs, *op.forward.outputs]
        if any(each.name.text == stem for each in tensors):
            yield f"It is the gradient of `{stem}`."
    for path, note in _ROLES.items():
        if any(each.text == name for each in op.names(path)):
            yield note
    for pairs, verb in ((op.inplace, "can be stored in"), (op.view, "is a view of")):
        for source, result in pairs:
            if name in (source.text, result.text):
                yield f"`{result.text}` {verb} `{source.text}`."


def _parameter_text(parameter: Parameter) -> str:
    default = f" = {parameter.default.text.strip()}" if parameter.default else ""
    return f"{parameter.type.text} {parameter.name.text}{default}"


def _output_text(output: Output) -> str:
    return f"{output.type.text}({output.name.text})"


def _api(op: Operator) -> Page:
    if not op.readers & By.API:
        return (Prose("It is for static graphs only, and has no C++ API."),)
    if op.faults & {"signature", "aliases"}:
        return (Prose("Its C++ API is unknown until the entry's errors are fixed."),)
    found = declarations(op)
    if not found:
        return ()
    group = op.role.group
    inner = f"::{group.value}" if group in OWN_NAMESPACE else ""
    lines = [f"// namespace paddle::experimental{inner}", *found]
    return Heading("C++ API"), Code("cpp", "\n".join(lines))


def _implementation(op: Operator) -> Iterator[Block]:
    if op.kernels and op.has_kernel:
        yield Heading("Kernels")
        yield _storage_table(op, op.kernels)
        notes = ["The first row that matches the inputs runs."] if len(op.kernels) > 1 else []
        for key in SELECTORS:
            if selector := op.word(f"kernel.{key}"):
                notes.append(f"The {key.replace('_', ' ')} comes from `{selector.text}`.")
        if function := op.word("infer_meta.func"):
            notes.append(f"`{function.text}` infers the outputs' shapes.")
        if notes:
            yield Prose(" ".join(notes))
    for key, verb in (("invoke", "calls"), ("composite", "decomposes into")):
        if call := op.word(key):
            yield Prose(f"It {verb} `{' '.join(call.text.split())}`.")


def _storage_table(op: Operator, kernels: list[Kernel]) -> Table:
    # Without braces a kernel takes the group's usual tensors.
    usual = "as declared" if op.role.group is Group.STRINGS else "dense"

    def cell(names: list[str], kinds: list[Word] | None) -> str:
        if kinds is None:
            return usual if names else "none"
        if len(kinds) > len(names):
            return ", ".join(kind.text for kind in kinds)
        return ", ".join(f"`{n}`: {kind.text}" for n, kind in zip(names, kinds, strict=False))

    rows = (
        (cell(op.input_names, inputs), cell(op.output_names, outputs), f"`{name.text}`")
        for name, inputs, outputs in kernels
    )
    return Table(("Inputs", "Outputs", "Kernel"), tuple(rows))


def _gradients(space: Namespace, op: Operator) -> Page:
    around = space.group_of(op)
    chain = around.lineage(op)
    seen = {each.name for each in chain}
    while (following := around.backward_of(chain[-1])) and following.name not in seen:
        seen.add(following.name)
        chain.append(following)
    first, last = chain[0], chain[-1]
    links = [f"`{each.name}`" for each in chain]
    if first.role.is_backward and (name := first.forward_name):
        why = "does not name it" if around.named(name) else "not found"
        links.insert(0, f"`{name}` ({why})")
    if last.backward_name:
        why = "again" if last.backward_name in seen else "not found"
        links.append(f"`{last.backward_name}` ({why})")
    chained = " → ".join(links) if len(links) > 1 else "It has no backward entry."
    return Heading("Gradient"), Prose(chained)
