"""The keys of an entry, their plain values, and tags."""

from __future__ import annotations

from oplens.aten.features.file import NativeFile
from oplens.engine.pages import Code, Page, Prose
from oplens_grammar.tokens import quoted

_KEYS = {
    "func": "The operator's name, optional `.overload`, arguments and returns. Arguments after "
    "`*` are keyword-only. A name that ends in `_` is in-place, and keyword-only tensors that are "
    "written to make an out overload.",
    "variants": "Whether the operator is a `function`, a `method` of `Tensor`, or both. The "
    "default is `function`.",
    "dispatch": "The C++ kernel for each dispatch key. Without it, an operator that is not "
    "structured gets one `CompositeImplicitAutograd` kernel, named after the operator.",
    "tags": "Properties that compilers and tests look up at run time. Each is declared in "
    "`tags.yaml`.",
    "autogen": "The out and functional variants that torchgen derives from this operator, with "
    "their kernels. It must list exactly the names that torchgen gives them.",
    "structured": "Splits an out overload into a `meta` function, which checks the arguments and "
    "sizes the outputs, and an `impl` function for each backend. The functional and in-place "
    "variants reuse both through `structured_delegate`. The default is `False`.",
    "structured_delegate": "The structured out overload from which this variant's kernels are "
    "generated. A `dispatch` table beside it adds other layouts, such as sparse.",
    "structured_inherits": "The C++ base class of a structured operator's `meta` class. The "
    "default is `at::impl::MetaBase`.",
    "precomputed": "Values that a structured operator's `meta` function works out and hands to "
    "`impl`. Each line replaces an argument; the last may have no `->`, and only add values.",
    "ufunc_inner_loop": "Generates a structured operator's CPU and CUDA kernels from a function "
    "of single elements in `ATen/native/ufunc`, for the dtypes listed.",
    "python_module": "Binds the function in a submodule, such as `torch._C._nn`, and not in "
    "`torch`. Such an operator cannot be a method.",
    "device_check": "Whether the generated wrapper of a GPU kernel checks that the tensors are on "
    "one device. The default is `ExactSame`.",
    "device_guard": "Whether the generated wrapper of a GPU kernel makes the arguments' device "
    "current while the kernel runs. The default is `True`.",
    "cpp_no_default_args": "The arguments whose defaults are left out of the C++ API, where they "
    "would make overloads ambiguous. Python keeps them.",
    "category_override": "Tells the Python binding whether this is a factory, which takes "
    "`dtype`, `layout`, `device` and the like, where name and signature would mislead it.",
    "manual_cpp_binding": "The C++ function and method are written by hand, usually as a fast "
    "path. The generated ones get the prefix `__dispatch_`. The default is `False`.",
    "manual_kernel_registration": "No kernel is registered for the operator; hand-written C++ "
    "does that. It cannot have a `dispatch` table or be structured. The default is `False`.",
    "use_const_ref_for_mutable_tensors": "Tensors that are written to are `const Tensor &` in "
    "C++, not `Tensor &`. The default is `False`.",
}
_EXAMPLES = {
    "func": "- func: glow.level(Tensor self, int level=1) -> Tensor",
    "dispatch": "dispatch:\n  CPU, CUDA: glow\n  MPS: glow_mps",
    "precomputed": "precomputed:\n- size -> int height, int width\n- int batches",
    "ufunc_inner_loop": "ufunc_inner_loop:\n  Generic: glow (AllAndComplex, Half)",
}
_VALUES = {
    "variants": {
        "function": "Generates a free function: `at::name(self, …)` in C++.",
        "method": "Generates a method: `self.name(…)`. It needs a positional `Tensor self`.",
    },
    "device_check": {
        "NoCheck": "The wrapper does not compare devices. Usual where `TensorIterator` does, or "
        "where tensors may be on different devices.",
        "ExactSame": "The wrapper of a GPU kernel refuses positional and out tensors that are on "
        "different devices. This is the default.",
    },
    "category_override": {
        "factory": "Python treats it as a factory, even if it takes a tensor.",
        "like": "Python treats it as a `*_like` factory, whose options default to the input's.",
        "new": "Python treats it as a `new_*` factory, whose options default to those of `self`.",
        "dummy": "Python does not treat it as a factory, and adds no tensor options.",
    },
    "structured_inherits": {
        "TensorIteratorBase": "`meta` builds a `TensorIterator`, which broadcasts and promotes "
        "the inputs, and `impl` runs it. Usual for pointwise operators.",
    },
}
_FLAGS = {
    "structured": ("The kernels are split into `meta` and `impl`.", "The kernels are plain."),
    "device_guard": (
        "The arguments' device is current while a GPU kernel runs.",
        "The current device is left alone.",
    ),
    "manual_cpp_binding": ("The C++ API is written by hand.", "The C++ API is generated."),
    "manual_kernel_registration": (
        "Kernels are registered by hand.",
        "Generated code registers the kernels.",
    ),
    "use_const_ref_for_mutable_tensors": (
        "A tensor that is written to is a `const Tensor &`.",
        "A tensor that is written to is a `Tensor &`.",
    ),
}


def key(name: str) -> Page:
    if name not in _KEYS:
        return ()
    text = Prose(_KEYS[name])
    return (text, Code("yaml", _EXAMPLES[name])) if name in _EXAMPLES else (text,)


def value(key: str, text: str) -> Page:
    if key in _FLAGS and text.lower() in ("true", "yes", "on", "false", "no", "off"):
        is_true = text.lower() in ("true", "yes", "on")
        note = " This is the default." if is_true == (key == "device_guard") else ""
        return (Prose(_FLAGS[key][not is_true] + note),)
    if key == "python_module" and text.isidentifier():
        return (Prose(f"Binds the function in {quoted(f'torch._C._{text}')}, not in `torch`."),)
    known = _VALUES.get(key, {}).get(text)
    return (Prose(known),) if known else ()


def tag(file: NativeFile, name: str) -> Page:
    if file.tags is None:
        if name not in file.analysis.context.tags:
            return ()
        release = f"PyTorch {file.profile.version}".rstrip()
        where = "Its description is in `tags.yaml`, and none was found for this file."
        return (Prose(f"A tag of {release}. {where}"),)
    declared = file.tags[1].families.get(name) if name else None
    if declared is None:
        return ()
    text = declared.description or "`tags.yaml` gives this tag no description."
    return tuple(Prose(" ".join(part.split())) for part in text.split("\n\n") if part.strip())
