"""The keys, types and storage kinds that Paddle's generators know."""

_TEXT, _LIST, _TABLE = "string", "list", "mapping"

KEYS = {
    "op": _TEXT,
    "backward_op": _TEXT,
    "forward": _TEXT,
    "args": _TEXT,
    "output": _TEXT,
    "infer_meta": _TABLE,
    "infer_meta.func": _TEXT,
    "infer_meta.param": _LIST,
    "infer_meta.spmd_rule": _TEXT,
    "infer_meta.local_shape": _TEXT,
    "infer_meta.global_shape": _TEXT,
    "kernel": _TABLE,
    "kernel.func": _TEXT,
    "kernel.param": _LIST,
    "kernel.backend": _TEXT,
    "kernel.layout": _TEXT,
    "kernel.data_type": _TEXT,
    "kernel.force_backend": _TEXT,
    "data_transform": _TABLE,
    "data_transform.skip_transform": _TEXT,
    "data_transform.support_trans_dtype": _TEXT,
    "invoke": _TEXT,
    "composite": _TEXT,
    "optional": _TEXT,
    "intermediate": _TEXT,
    "no_need_buffer": _TEXT,
    "inplace": _TEXT,
    "view": _TEXT,
    "backward": _TEXT,
    "support_dygraph_mode": "boolean",
    "support_tensor": _LIST,
    "traits": _TEXT,
    "interfaces": _TEXT,
}
"""By path, with the kind of value that each takes, in their customary order."""
KEYS_OF_2022 = ("kernel.use_gpudnn",)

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

HANDWRITTEN_AUTOGRAD = frozenset({"conv2d", "add_n", "sync_batch_norm_", "multiply"})
"""The autograd generator passes over these operators, and over their gradients."""


def cpp_kind(type_: str) -> str:
    """Types that differ only in a scalar's precision are one type in C++."""
    return "Scalar" if type_.startswith("Scalar(") else type_
