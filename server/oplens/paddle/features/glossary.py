"""Short explanations of Paddle's keys, types and storage kinds."""

from __future__ import annotations

from oplens.engine.pages import Code, Page, Prose
from oplens.paddle.vocabulary import API_ATTRIBUTE_TYPES
from oplens_codegen.paddle import parameter_type
from oplens_grammar.paddle.fields import TENSOR_TYPES

_PARAM = "arguments or literals, in order. By default, the tensors and then the attributes."
_SELECTOR = "an argument, or `attribute > fallback` where the attribute may be left undefined."
_KEYS = {
    "op": "Declares an operator. With a last `_`, it exists only in place.",
    "backward_op": "Declares a gradient. The entry that it belongs to names it under `backward`.",
    "forward": "Repeats the signature of the entry whose gradient this is, and so gives the "
    "names that `args` and `output` use.",
    "args": "The tensors, then the attributes, in brackets: `(Tensor x, int axis = -1)`. "
    "A default is C++.",
    "output": "The results, each as `Type(name){size}`. The name is `out` unless given; "
    "only `Tensor[]` has a size.",
    "infer_meta": "How the shapes and data types of the outputs are found before the kernel runs.",
    "infer_meta.func": "The InferMeta function, in namespace `phi`. It is passed `param`, then "
    "a pointer for each output.",
    "infer_meta.param": f"What the InferMeta function is passed: {_PARAM}",
    "infer_meta.spmd_rule": "The C++ function that finds how distributed outputs are sharded.",
    "infer_meta.local_shape": "The output whose shape is worked out again for each shard.",
    "infer_meta.global_shape": "The output whose shape is that of the whole distributed tensor.",
    "kernel": "Which kernel computes the outputs, and how it is chosen.",
    "kernel.func": "Kernels, by their registered names. Each may give the storage that it is for, "
    "as in `{sparse_coo, dense -> sparse_coo}`. The first that matches runs.",
    "kernel.param": f"What the kernel is passed: {_PARAM}",
    "kernel.backend": f"What decides the kernel's device: {_SELECTOR}",
    "kernel.layout": f"What decides the kernel's layout: {_SELECTOR}",
    "kernel.data_type": f"What decides the kernel's data type: {_SELECTOR}",
    "kernel.force_backend": "An attribute that overrides the kernel's device in a static graph.",
    "kernel.use_gpudnn": "Whether a cuDNN kernel is preferred: a boolean, or an attribute.",
    "data_transform": "How inputs are converted to suit the chosen kernel.",
    "data_transform.skip_transform": "Tensors that reach the kernel as they are, whatever their "
    "device, layout or data type.",
    "data_transform.support_trans_dtype": "Tensors that are cast to the kernel's data type.",
    "invoke": "Calls another operator or a handwritten function, in place of a kernel.",
    "composite": "A call that expresses this entry in primitive operators.",
    "optional": "Tensors that may be absent.",
    "intermediate": "Outputs that are kept for the gradient, and not returned. They come last.",
    "no_need_buffer": "Tensors whose shape and data type are read but not their data, "
    "which can then be freed early.",
    "inplace": "Pairs such as `(x -> out)`: the output can be stored in the input. "
    "An operator gains a variant with a last `_`.",
    "view": "Pairs such as `(x -> out)`: the output shares the memory of the input.",
    "backward": "The backward entry that computes the gradient of this one.",
    "support_dygraph_mode": "Whether this fused operator also gets a C++ API and autograd code.",
    "support_tensor": "`Scalar` and `IntArray` attributes that a static graph may give as tensors.",
    "traits": "C++ trait classes that mark the operator in Paddle's IR.",
    "interfaces": "C++ interfaces that the operator implements in Paddle's IR.",
}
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


def key(path: str) -> Page:
    return _said(_KEYS.get(path))


def storage(kind: str) -> Page:
    return _said(_STORAGE.get(kind))


def type_(name: str) -> Page:
    element, _, precision = name.removesuffix("[]").removesuffix(")").partition("(")
    text = _TYPES.get(element)
    if text and name.endswith("[]"):
        text = f"A list of `{element}` values."
    elif text and precision:
        text += f" A static graph stores it as `{precision}`."
    if name in API_ATTRIBUTE_TYPES or name in TENSOR_TYPES:
        return Code("cpp", parameter_type(name)), *_said(text)
    return _said(text)


def _said(text: str | None) -> Page:
    return (Prose(text),) if text else ()
