"""The C++ that Paddle's generated code calls for an entry: its InferMeta and its kernels."""

from __future__ import annotations

from collections.abc import Iterator

from oplens_codegen.paddle import parameter_type
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.paddle import fields
from oplens_grammar.paddle.entry import PaddleEntry
from oplens_grammar.yaml.nodes import Scalar

CONTEXT = Parameter("const Context&", "dev_ctx")
LITERAL = "auto"
"""The type of a value that `param` gives in place of an argument's name."""

_TENSOR_CLASSES = {
    "dense": "DenseTensor",
    "selected_rows": "SelectedRows",
    "sparse_coo": "SparseCooTensor",
    "sparse_csr": "SparseCsrTensor",
}


def infer_meta_signature(entry: PaddleEntry, written_name: str) -> Signature:
    """`written_name` is as in `infer_meta.func`, such as `sparse::GlowInferMeta`."""
    scope, _, name = f"phi::{written_name.partition('<')[0].strip()}".rpartition("::")
    optional = {each.text for each in entry.names("optional")}
    parameters = []
    for each in _passed(entry, "infer_meta.param"):
        if isinstance(each, Parameter):
            parameters.append(each)
        else:
            # An absent tensor is passed as an empty MetaTensor, and an absent list as no list.
            is_optional = each.name.text in optional and each.type.text == "Tensor[]"
            parameters.append(_argument(each, "MetaTensor", is_optional))
    parameters += [_output(each, "MetaTensor") for each in entry.signature.outputs]
    return Signature("void", scope, name, tuple(parameters))


def kernel_signature(entry: PaddleEntry, kernel: fields.Kernel, group: str) -> Signature:
    """Its name and scope are the usual ones; the registration may give any other.

    `group` is that of the file, such as `dense`, `fused`, `sparse` or `strings`.
    """
    usual = "StringTensor" if group == "strings" else "DenseTensor"
    inputs, outputs = (
        [_TENSOR_CLASSES.get(kind.text, usual) for kind in side or ()] for side in kernel[1:]
    )
    optional = {each.text for each in entry.names("optional")}
    parameters = [CONTEXT]
    for place, each in enumerate(_passed(entry, "kernel.param")):
        if isinstance(each, Parameter):
            parameters.append(each)
            continue
        # In a sparse file each tensor has a kind; elsewhere, each that is passed.
        at = entry.signature.parameters.index(each) if group == "sparse" else place
        tensor = inputs[at] if at < len(inputs) else usual
        parameters.append(_argument(each, tensor, each.name.text in optional))
    for at, output in enumerate(entry.signature.outputs):
        parameters.append(_output(output, outputs[at] if at < len(outputs) else usual))
    scopes = {"sparse": "phi::sparse", "strings": "phi::strings", "fused": "phi::fusion"}
    scope = scopes.get(group, "phi::sr" if "SelectedRows" in inputs + outputs else "phi")
    name = "".join(word.capitalize() for word in kernel.name.text.split("_")) + "Kernel"
    return Signature("void", scope, name, tuple(parameters))


def _passed(entry: PaddleEntry, key: str) -> Iterator[fields.Parameter | Parameter]:
    """The arguments that `param` names, or all of them. A literal is a C++ parameter already."""
    items = entry.items(key)
    if items is None:
        yield from entry.signature.parameters
        return
    named = {each.name.text: each for each in entry.signature.parameters}
    for number, item in enumerate(items, 1):
        text = item.value if isinstance(item, Scalar) else ""
        yield named.get(text) or Parameter(LITERAL, f"value{number}")


def _argument(argument: fields.Parameter, tensor: str, is_optional: bool) -> Parameter:
    if not argument.is_input:
        return Parameter(parameter_type(argument.type.text), argument.name.text)
    held = tensor if argument.type.text == "Tensor" else f"std::vector<const {tensor}*>"
    held = f"paddle::optional<{held}>" if is_optional else held
    return Parameter(f"const {held}&", argument.name.text)


def _output(output: fields.Output, tensor: str) -> Parameter:
    type_ = f"std::vector<{tensor}*>" if output.type.text == "Tensor[]" else f"{tensor}*"
    return Parameter(type_, output.name.text)
