"""Short explanations of Paddle's types and storage kinds."""

from __future__ import annotations

from oplens.engine.ide.pages import Code, Page, Prose
from oplens.paddle.vocabulary import API_ATTRIBUTE_TYPES
from oplens_codegen.paddle import parameter_type
from oplens_grammar.paddle.fields import TENSOR_TYPES

_TYPES = {
    "Tensor": "A tensor, in any storage. Tensors stand before attributes.",
    "SelectedRows": "Some rows of a tensor. Only for outputs of static-graph operators.",
    "Scalar": "A number of any type, or a tensor of one element.",
    "IntArray": "Integers such as a shape, given as numbers or as tensors.",
    "Place": "A device. `kernel` then needs `backend`.",
    "DataType": "The type of a tensor's elements. `kernel` then needs `data_type`.",
    "DataLayout": "An order of dimensions in memory. `kernel` then needs `layout`.",
    "bool": "`true` or `false`.",
    "int": "A 32-bit integer.",
    "int32_t": "A 32-bit integer.",
    "int64_t": "A 64-bit integer.",
    "size_t": "An unsigned size.",
    "float": "A 32-bit floating-point number.",
    "double": "A 64-bit floating-point number.",
    "str": "A string. Its default is written in double quotes.",
}
_STORAGE = {
    "dense": "Every element is stored: a `phi::DenseTensor`.",
    "selected_rows": "Only some rows are stored, with their indices: a `phi::SelectedRows`.",
    "sparse_coo": "Coordinates and values of the non-zero elements: a `phi::SparseCooTensor`.",
    "sparse_csr": "Compressed rows of non-zero elements: a `phi::SparseCsrTensor`.",
}


def storage(kind: str) -> Page:
    return (Prose(_STORAGE[kind]),) if kind in _STORAGE else ()


def type_(name: str) -> Page:
    element, _, precision = name.removesuffix("[]").removesuffix(")").partition("(")
    text = _TYPES.get(element)
    if text and name.endswith("[]"):
        text = f"A list of `{element}` values."
    elif text and precision:
        text += f" A static graph stores it as `{precision}`."
    prose = (Prose(text),) if text else ()
    is_in_api = name in API_ATTRIBUTE_TYPES or name in TENSOR_TYPES
    return (Code("cpp", parameter_type(name)), *prose) if is_in_api else prose
