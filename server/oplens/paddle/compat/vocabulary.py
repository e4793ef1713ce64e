"""The keys of op_compat.yaml, and the types that it may name."""

from typing import NamedTuple

from oplens_grammar.yaml.nodes import Kind


class Key(NamedTuple):
    kind: Kind
    meaning: str


_SUPPORT = Key("boolean", "Whether a variable may stand in the attribute itself.")
_TENSOR = Key("string", "The old input that gives the value as one tensor.")

KEYS = {
    "op": Key("string", "The operator, with its old name in parentheses if that differs."),
    "backward": Key("string", "Its gradients, lowest order first, each written like `op`."),
    "inputs": Key("mapping", "The old name of each input."),
    "attrs": Key("mapping", "The old name of each attribute."),
    "outputs": Key("mapping", "The old name of each output."),
    "extra": Key("mapping", "What only the old operator has."),
    "extra.attrs": Key("list", "Attributes outside the signature, as `type name = default`."),
    "extra.inputs": Key("list", "The inputs that are marked as extra."),
    "extra.outputs": Key("list", "The outputs that are marked as extra."),
    "scalar": Key("mapping", "How the old operator takes each `Scalar` attribute."),
    "scalar.*.data_type": Key("string", "The C++ type of the old attribute."),
    "scalar.*.support_tensor": _SUPPORT,
    "scalar.*.tensor_name": _TENSOR,
    "int_array": Key("mapping", "How the old operator takes each `IntArray` attribute."),
    "int_array.*.data_type": Key("string", "The type of the elements: `int` or `int64_t`."),
    "int_array.*.support_tensor": _SUPPORT,
    "int_array.*.tensor_name": _TENSOR,
    "int_array.*.tensors_name": Key("string", "The old input that gives one tensor an element."),
    "complex_promote": Key("list", "Two inputs, by old name, whose promoted type picks a kernel."),
    "drop_empty_grad": Key("list", "The outputs of its gradients that keep their empty members."),
    "get_expected_kernel_type": Key("mapping", "The C++ function that picks each one's kernel."),
    "manual_signature": Key("list", "The operators whose argument mapping is written by hand."),
}
"""By path, where `*` is an attribute."""

RENAMINGS = ("inputs", "attrs", "outputs")
PATHS_OF_2022 = ("op", "backward", *RENAMINGS, "extra", "extra.attrs")
TENSOR_ATTRIBUTES = {
    "scalar": ("Scalar", "Scalar(float)", "Scalar(double)", "Scalar(int)", "Scalar(int64_t)"),
    "int_array": ("IntArray",),
}
"""The types of attribute that each of these keys is for."""
ELEMENT_TYPES = ("int", "int64_t")
_PLAIN = ("int", "int64_t", "float", "double", "str")
EXTRA_TYPES = ("bool", *_PLAIN, *(f"{each}[]" for each in _PLAIN))


def keys_under(table: str) -> list[str]:
    return [path.rpartition(".")[2] for path in KEYS if path.rpartition(".")[0] == table]
