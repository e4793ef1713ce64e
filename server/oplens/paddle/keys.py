"""The keys of a forward or backward entry, in their customary order."""

from oplens.engine.dialect.keys import Key, Keys

_PARAM = "arguments or literals, in order. By default, the tensors and then the attributes."
_SELECTOR = "an argument, or `attribute > fallback` where the attribute may be left undefined."

_INFER_META = Keys(
    Key(
        "func",
        "string",
        "The InferMeta function, in namespace `phi`. It is passed `param`, then "
        "a pointer for each output.",
    ),
    Key("param", "list null", f"What the InferMeta function is passed: {_PARAM}", opening="[]"),
    Key("spmd_rule", "string", "The C++ function that finds how distributed outputs are sharded."),
    Key("local_shape", "string", "The output whose shape is worked out again for each shard."),
    Key("global_shape", "string", "The output that has the shape of the whole distributed tensor."),
)
_KERNEL = Keys(
    Key(
        "func",
        "string",
        "Kernels, by their registered names. Each may give the storage that it is for, "
        "as in `{sparse_coo, dense -> sparse_coo}`. The first that matches runs.",
    ),
    Key("param", "list null", f"What the kernel is passed: {_PARAM}", opening="[]"),
    Key("backend", "string", f"What decides the kernel's device: {_SELECTOR}"),
    Key("layout", "string", f"What decides the kernel's layout: {_SELECTOR}"),
    Key("data_type", "string", f"What decides the kernel's data type: {_SELECTOR}"),
    Key("force_backend", "string", "An attribute that overrides the device in a static graph."),
    Key("use_gpudnn", "", "Whether a cuDNN kernel is preferred: a boolean, or an attribute."),
)
_DATA_TRANSFORM = Keys(
    Key(
        "skip_transform",
        "string",
        "Tensors that reach the kernel as they are, whatever their device, layout or data type.",
    ),
    Key("support_trans_dtype", "string", "Tensors that are cast to the kernel's data type."),
)
KEYS = Keys(
    Key("op", "string", "Declares an operator. With a last `_`, it exists only in place."),
    Key("backward_op", "string", "Declares a gradient. Its operator names it under `backward`."),
    Key(
        "forward",
        "string",
        "Repeats the signature of the entry whose gradient this is, and so gives the "
        "names that `args` and `output` use.",
    ),
    Key(
        "args",
        "string",
        "The tensors, then the attributes, in brackets: `(Tensor x, int axis = -1)`. "
        "A default is C++.",
        opening="()",
    ),
    Key(
        "output",
        "string",
        "The results, each as `Type(name){size}`. The name is `out` unless given; "
        "only `Tensor[]` has a size.",
    ),
    Key(
        "infer_meta",
        "mapping",
        "How the shapes and data types of the outputs are found before the kernel runs.",
        rivals=("invoke",),
        keys=_INFER_META,
    ),
    Key(
        "kernel",
        "mapping",
        "Which kernel computes the outputs, and how it is chosen.",
        rivals=("invoke",),
        keys=_KERNEL,
    ),
    Key(
        "data_transform",
        "mapping",
        "How inputs are converted to suit the chosen kernel.",
        keys=_DATA_TRANSFORM,
    ),
    Key(
        "invoke",
        "string",
        "Calls another operator or a handwritten function, in place of a kernel.",
        rivals=("kernel", "infer_meta"),
    ),
    Key("composite", "string", "A call that expresses this entry in primitive operators."),
    Key("optional", "string", "Tensors that may be absent."),
    Key(
        "intermediate",
        "string",
        "Outputs that are kept for the gradient, and not returned. They come last.",
    ),
    Key(
        "no_need_buffer",
        "string",
        "Tensors whose shape and data type are read but not their data, "
        "which can then be freed early.",
    ),
    Key(
        "inplace",
        "string",
        "Pairs such as `(x -> out)`: the output can be stored in the input. "
        "An operator gains a variant with a last `_`.",
    ),
    Key("view", "string", "Pairs such as `(x -> out)`: the output shares the memory of the input."),
    Key("backward", "string", "The backward entry that computes the gradient of this one."),
    Key(
        "support_dygraph_mode",
        "boolean",
        "Whether this fused operator also gets a C++ API and autograd code.",
        expected="`true` or `false`",
    ),
    Key(
        "support_tensor",
        "list null",
        "`Scalar` and `IntArray` attributes that a static graph may give as tensors.",
        opening="[]",
    ),
    Key("traits", "string", "C++ trait classes that mark the operator in Paddle's IR."),
    Key("interfaces", "string", "C++ interfaces that the operator implements in Paddle's IR."),
    takes_later=True,
)
ONLY_IN_2022 = "kernel.use_gpudnn"
