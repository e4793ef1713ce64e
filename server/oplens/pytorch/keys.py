"""The keys of an entry of native_functions.yaml, and the composite dispatch keys."""

from oplens.engine.dialect.keys import Key, Keys

KEYS = Keys(
    Key(
        "func",
        "string",
        "The operator's name, optional `.overload`, arguments and returns. Arguments after `*` "
        "are keyword-only. A name that ends in `_` is in-place, and keyword-only tensors that are "
        "written to make an out overload.",
        expected="a signature, such as `glow(Tensor self) -> Tensor`",
        example="- func: glow.level(Tensor self, int level=1) -> Tensor",
        required=True,
    ),
    Key(
        "variants",
        "string",
        "Whether the operator is a `function`, a `method` of `Tensor`, or both. The default is "
        "`function`.",
        expected="`function`, `method` or `function, method`, without brackets",
    ),
    Key(
        "python_module",
        "string null",
        "Binds the function in a submodule, such as `torch._C._nn`, and not in `torch`. Such an "
        "operator cannot be a method.",
        expected="the name of a module, such as `nn`",
    ),
    Key(
        "category_override",
        "string null",
        "Tells the Python binding whether this is a factory, which takes `dtype`, `layout`, "
        "`device` and the like, where name and signature would mislead it.",
        expected="a word, such as `factory`",
    ),
    Key(
        "device_check",
        "string null",
        "Whether the generated wrapper of a GPU kernel checks that the tensors are on one device. "
        "The default is `ExactSame`.",
        expected="`NoCheck` or `ExactSame`",
    ),
    Key(
        "device_guard",
        "boolean",
        "Whether the generated wrapper of a GPU kernel makes the arguments' device current while "
        "the kernel runs. The default is `True`.",
    ),
    Key(
        "manual_cpp_binding",
        "boolean",
        "The C++ function and method are written by hand, usually as a fast path. The generated "
        "ones get the prefix `__dispatch_`. The default is `False`.",
    ),
    Key(
        "manual_kernel_registration",
        "boolean",
        "No kernel is registered for the operator; hand-written C++ does that. It cannot have a "
        "`dispatch` table or be structured. The default is `False`.",
    ),
    Key(
        "use_const_ref_for_mutable_tensors",
        "boolean",
        "Tensors that are written to are `const Tensor &` in C++, not `Tensor &`. The default is "
        "`False`.",
    ),
    Key(
        "cpp_no_default_args",
        "list",
        "The arguments whose defaults are left out of the C++ API, where they would make "
        "overloads ambiguous. Python keeps them.",
        expected="a list of argument names in brackets",
    ),
    Key(
        "structured",
        "boolean",
        "Splits an out overload into a `meta` function, which checks the arguments and sizes the "
        "outputs, and an `impl` function for each backend. The functional and in-place variants "
        "reuse both through `structured_delegate`. The default is `False`.",
    ),
    Key(
        "structured_delegate",
        "string null",
        "The structured out overload from which this variant's kernels are generated. A "
        "`dispatch` table beside it adds other layouts, such as sparse.",
        expected="the name of an out overload",
    ),
    Key(
        "structured_inherits",
        "string null",
        "The C++ base class of a structured operator's `meta` class. The default is "
        "`at::impl::MetaBase`.",
        expected="the name of a C++ class",
    ),
    Key(
        "precomputed",
        "list null",
        "Values that a structured operator's `meta` function works out and hands to `impl`. Each "
        "line replaces an argument; the last may have no `->`, and only add values.",
        expected="a list of `- argument -> type name` lines",
        example="precomputed:\n- size -> int height, int width\n- int batches",
        opening="unindented items",
    ),
    Key(
        "ufunc_inner_loop",
        "string mapping",
        "Generates a structured operator's CPU and CUDA kernels from a function of single "
        "elements in `ATen/native/ufunc`, for the dtypes listed.",
        expected="lines such as `Generic: glow (AllAndComplex)`",
        example="ufunc_inner_loop:\n  Generic: glow (AllAndComplex, Half)",
    ),
    Key(
        "dispatch",
        "mapping null",
        "The C++ kernel for each dispatch key. Without it, an operator that is not structured "
        "gets one `CompositeImplicitAutograd` kernel, named after the operator.",
        expected="indented lines such as `CPU: glow_cpu`",
        example="dispatch:\n  CPU, CUDA: glow\n  MPS: glow_mps",
    ),
    Key(
        "autogen",
        "string",
        "The out and functional variants that torchgen derives from this operator, with their "
        "kernels. It must list exactly the names that torchgen gives them.",
        expected="operator names separated by `, `, without brackets",
    ),
    Key(
        "tags",
        "string list",
        "Properties that compilers and tests look up at run time. Each is declared in `tags.yaml`.",
        expected="one tag, or a list of tags in brackets",
    ),
)

IMPLICIT = "CompositeImplicitAutograd"
IMPLICIT_NESTED = "CompositeImplicitAutogradNestedTensor"
EXPLICIT = "CompositeExplicitAutograd"
NON_FUNCTIONAL = "CompositeExplicitAutogradNonFunctional"
COMPOSITE_KEYS = (IMPLICIT, IMPLICIT_NESTED, EXPLICIT, NON_FUNCTIONAL)
