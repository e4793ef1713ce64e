"""The types, storage kinds and special names that Paddle's generators know."""

NAME_SETS = {
    "optional",
    "intermediate",
    "no_need_buffer",
    "traits",
    "interfaces",
    "data_transform.skip_transform",
    "data_transform.support_trans_dtype",
}
"""The keys whose value is names with commas between, in any order."""

_PLAIN = ("bool", "int", "int64_t", "float", "double", "str")
_SCALARS = (
    "Scalar",
    *(f"Scalar({each})" for each in ("bool", "int", "int64_t", "float", "double")),
)
ATTRIBUTE_TYPES = (
    *_PLAIN,
    *(f"{each}[]" for each in _PLAIN),
    *_SCALARS,
    *("Scalar[]", "IntArray", "Place", "DataType", "DataLayout"),
)
"""The parser's."""
API_ATTRIBUTE_TYPES = frozenset(ATTRIBUTE_TYPES) - {"double[]", "Scalar(bool)"} | {
    "int32_t",
    "size_t",
}
"""Those that the C++ API and the autograd generator can both spell."""

STORAGE_KINDS = ("dense", "selected_rows", "sparse_coo", "sparse_csr")
SELECTORS = {"backend": "Place", "layout": "DataLayout", "data_type": "DataType"}
"""The keys of `kernel` that choose a kernel, with the type of attribute that each is for."""

GRADIENT = "_grad"
HANDWRITTEN_AUTOGRAD = frozenset({"conv2d", "add_n", "sync_batch_norm_", "multiply"})
"""The autograd generator passes over these operators, and over their gradients."""


def cpp_kind(type_: str) -> str:
    """Types that differ only in a scalar's precision are one type in C++."""
    return "Scalar" if type_.startswith("Scalar(") else type_
