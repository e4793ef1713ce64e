"""The keys of op_compat.yaml, and the types that it may name."""

from oplens.engine.dialect.keys import ANY_NAME, Key, Keys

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

_SUPPORT_TENSOR = Key(
    "support_tensor",
    "boolean",
    "Whether a variable may stand in the attribute itself.",
    expected="`true` or `false`",
)
_TENSOR_NAME = Key("tensor_name", "string", "The old input that gives the value as one tensor.")
_SCALAR = Keys(
    Key("data_type", "string", "The C++ type of the old attribute."), _SUPPORT_TENSOR, _TENSOR_NAME
)
_INT_ARRAY = Keys(
    Key("data_type", "string", "The type of the elements: `int` or `int64_t`."),
    _SUPPORT_TENSOR,
    _TENSOR_NAME,
    Key("tensors_name", "string", "The old input that gives one tensor an element."),
)
_EXTRA = Keys(
    Key("attrs", "list", "Attributes outside the signature, as `type name = default`."),
    Key("inputs", "list", "The inputs that are marked as extra."),
    Key("outputs", "list", "The outputs that are marked as extra."),
)
_STRINGS = Keys(Key(ANY_NAME, "string", ""))

COMPAT_KEYS = Keys(
    Key("op", "string", "The operator, with its old name in parentheses if that differs."),
    Key("backward", "string", "Its gradients, lowest order first, each written like `op`."),
    Key("inputs", "mapping", "The old name of each input.", keys=_STRINGS),
    Key("attrs", "mapping", "The old name of each attribute.", keys=_STRINGS),
    Key("outputs", "mapping", "The old name of each output.", keys=_STRINGS),
    Key("extra", "mapping", "What only the old operator has.", keys=_EXTRA),
    Key(
        "scalar",
        "mapping",
        "How the old operator takes each `Scalar` attribute.",
        keys=Keys(Key(ANY_NAME, "mapping", "", keys=_SCALAR)),
    ),
    Key(
        "int_array",
        "mapping",
        "How the old operator takes each `IntArray` attribute.",
        keys=Keys(Key(ANY_NAME, "mapping", "", keys=_INT_ARRAY)),
    ),
    Key("complex_promote", "list", "Two inputs, by old name, whose promoted type picks a kernel."),
    Key("drop_empty_grad", "list", "The outputs of its gradients that keep their empty members."),
    Key(
        "get_expected_kernel_type",
        "mapping",
        "The C++ function that picks each one's kernel.",
        keys=_STRINGS,
    ),
    Key("manual_signature", "list", "The operators whose argument mapping is written by hand."),
    takes_later=True,
)
