"""Short explanations of the file's vocabulary. Each is an empty page for an unknown word."""

from __future__ import annotations

import re

from oplens.engine.ide.pages import Page, Prose
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.keys import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.tokens import quoted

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

_SPECIAL_KEYS = {
    IMPLICIT: "One kernel for every backend that has none of its own. It calls other operators "
    "and autograd follows those calls, so it needs no formula in `derivatives.yaml`.",
    EXPLICIT: "One kernel for every backend that has none of its own. It runs below autograd, so "
    "a differentiable operator needs a formula in `derivatives.yaml`.",
    NON_FUNCTIONAL: f"Like `{EXPLICIT}`, for an operator that aliases nothing but whose kernel "
    "calls views or mutations. Functional backends, such as XLA and Lazy, do not use it.",
    IMPLICIT_NESTED: f"Like `{IMPLICIT}`, for nested tensors only; for those it comes first.",
    "Meta": "The kernel for meta tensors, which have sizes and dtypes but no data. It only works "
    "out what the outputs look like. Structured operators get one generated. A meta function "
    "or decomposition that is written in Python usually replaces it on `import torch`.",
    "ZeroTensor": "The kernel for tensors that are known to be all zeros and have no storage. "
    "Forward-mode autograd uses them to skip work.",
}
_DEVICES = {
    "CPU": "the CPU",
    "CUDA": "CUDA GPUs (and AMD GPUs, in a ROCm build)",
    "MPS": "Apple GPUs, through Metal",
    "XPU": "Intel GPUs",
    "HPU": "Intel Gaudi accelerators",
    "MTIA": "MTIA accelerators",
    "IPU": "Graphcore IPUs",
    "HIP": "HIP devices",
    "XLA": "XLA devices, such as TPUs",
    "Lazy": "the lazy backend, which records a graph",
    "Meta": "the meta device, where they have no data",
    **{f"PrivateUse{n}": "a backend from outside PyTorch's tree" for n in (1, 2, 3)},
}
# A prefix stands before any prefix of its own.
_FUNCTIONALITIES = {
    "SparseCsr": "The kernel for compressed sparse tensors (CSR, CSC, BSR and BSC)",
    "Sparse": "The kernel for sparse COO tensors",
    "Quantized": "The kernel for quantized tensors",
    "NestedTensor": "The kernel for nested tensors",
    "Mkldnn": "The kernel for tensors in oneDNN's opaque layout",
    "Autograd": "The layer that records gradients for tensors",
    "Autocast": "The layer that applies mixed precision to tensors",
    "": "The kernel for dense tensors",
}
_UFUNC_KEYS = {
    "Generic": "Supplies every CPU and CUDA loop that is not given, the vectorised one included.",
    "ScalarOnly": "Like `Generic`, but without the vectorised CPU loop: for dtypes such as `Bool`.",
    "CPUScalar": "The CPU loop that takes one element at a time.",
    "CPUVector": "The vectorised CPU loop. Each of its dtypes needs a scalar loop too.",
    "CUDAFunctor": "The CUDA functor for when all tensors are on the GPU.",
    "CUDAFunctorOnSelf": "The CUDA functor that runs over `self`, when `other` is a CPU scalar.",
    "CUDAFunctorOnOther": "The CUDA functor that runs over `other`, when `self` is a CPU scalar.",
}
_TORCH_DTYPES = {
    "Byte": "uint8",
    "Char": "int8",
    "Short": "int16",
    "Int": "int32",
    "Long": "int64",
    "Half": "float16",
    "Float": "float32",
    "Double": "float64",
    "ComplexHalf": "complex32",
    "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
}

_BASES = {
    "Tensor": "a tensor",
    "Scalar": "a number of any kind: boolean, integer, real or complex",
    "int": "a 64-bit integer",
    "SymInt": "a 64-bit integer that may stay symbolic while a compiler traces, such as a size",
    "float": "a real number, `double` in C++",
    "bool": "a boolean",
    "SymBool": "a boolean that may stay symbolic while a compiler traces",
    "str": "a string",
    "ConstQuantizerPtr": "a pointer to a quantizer",
    "ScalarType": "a dtype, such as `torch.float32`",
    "Layout": "a layout, such as `torch.strided`",
    "Device": "a device, such as `cuda:0`",
    "DeviceIndex": "the number of a device",
    "MemoryFormat": "an order of dimensions in memory, such as `torch.channels_last`",
    "Generator": "a random number generator",
    "Dimname": "the name of a dimension of a named tensor",
    "DimVector": "a short vector of sizes that owns its items",
    "QScheme": "a quantization scheme, such as `torch.per_tensor_affine`",
    "Storage": "the memory behind a tensor",
    "Stream": "a device's queue of work",
    "GraphModule": "a `torch.fx` graph, for higher-order operators",
}
_DEFAULTS = {
    "None": "No value: an empty optional in C++. Only a type with `?` can default to it.",
    "True": "`true` in C++.",
    "False": "`false` in C++.",
    "[]": "An empty list: `{}` in C++.",
    "Mean": "A loss is averaged over its elements: `at::Reduction::Mean` in C++.",
    "long": "The dtype `torch.int64`: `at::kLong` in C++.",
    "contiguous_format": "`torch.contiguous_format`: the last dimension varies fastest in memory.",
}
_TYPE = re.compile(r"(\w+)(?:\(([^()]*)\))?((?:\?|\[\d*\]){0,8})")
_SUFFIX = re.compile(r"\?|\[\d*\]")
_ANNOTATION = re.compile(r"([a-z](?:\|[a-z])*)(!?)(?: -> (\*|[a-z](?:\|[a-z])*))?")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")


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
    text = declared[0].description or "`tags.yaml` gives this tag no description."
    return tuple(Prose(" ".join(part.split())) for part in text.split("\n\n") if part.strip())


def split_dispatch_key(name: str) -> tuple[str, str]:
    """`Sparse` and `CPU` for `SparseCPU`. The first is empty for a dense backend."""
    prefix = next(each for each in _FUNCTIONALITIES if name.startswith(each))
    return prefix, name[len(prefix) :]


def dispatch_key(name: str, profile: Profile | None = None) -> Page:
    """With a profile, also for the keys that only it knows."""
    if name in _SPECIAL_KEYS:
        return (Prose(_SPECIAL_KEYS[name]),)
    prefix, device = split_dispatch_key(name)
    if device in _DEVICES and (profile is None or name in profile.dispatch_keys):
        return (Prose(f"{_FUNCTIONALITIES[prefix]} on {_DEVICES[device]}."),)
    if profile and name in profile.generated_keys:
        return (Prose(f"The kernel that runs when the dispatcher selects the key `{name}`."),)
    if profile and name in profile.dispatch_keys:
        return (Prose("A dispatch key whose kernels are registered in C++, not in this file."),)
    return ()


def ufunc_key(name: str) -> Page:
    return (Prose(_UFUNC_KEYS[name]),) if name in _UFUNC_KEYS else ()


def dtype(name: str, profile: Profile) -> Page:
    if name in profile.dtype_classes:
        members = ", ".join(f"`{d}`" for d in profile.dtypes if d in profile.dtype_classes[name])
        return (Prose(f"Stands for the dtypes {members}."),)
    if name in profile.dtypes:
        return (Prose(f"The dtype `torch.{_TORCH_DTYPES.get(name, name.lower())}`."),)
    return ()


def type_(text: str, profile: Profile | None = None) -> Page:
    """With a profile, also for the base types that only it knows."""
    found = _TYPE.fullmatch(text)
    if not found:
        return ()
    base, alias, suffixes = found.groups()
    if base in _BASES:
        meaning = _BASES[base]
    elif profile and base in profile.cpp_types:
        meaning = f"a value of the C++ type `{profile.cpp_types[base]}`"
    elif profile and base in profile.base_types:
        meaning = "a type that this torchgen declares"
    else:
        return ()
    sentences, inner = [f"`{base}` is {meaning}."], base
    for suffix in _SUFFIX.findall(suffixes):
        sentences.insert(0, f"{quoted(inner + suffix)} is {_wrapped(inner, suffix)}.")
        inner += suffix
    return (Prose(" ".join(sentences)), *annotation(alias or ""))


def _wrapped(inner: str, suffix: str) -> str:
    item, size = quoted(inner), suffix[1:-1]
    if suffix == "?":
        return f"either {item} or `None`"
    if not size:
        return f"a list of {item}, of any length"
    if inner in ("int", "SymInt"):
        return f"a list of {item}, for which one number may stand, as if given {size} times"
    return f"a list of {size} {item}"


def annotation(text: str) -> Page:
    found = _ANNOTATION.fullmatch(text)
    if not found:
        return ()
    before, writes, after = found.groups()
    sentences = [
        f"The tensor is in the alias set {_sets(before)}: it may share memory with the other "
        "arguments and returns of that set.",
        "`!` says that the operator writes to it." if writes else "Without `!`, it is only read.",
    ]
    if after == "*":
        sentences.append("`-> *` says that anything may alias it afterwards, as a list's items do.")
    elif after:
        sentences.append(f"After the call it is in the set {_sets(after)}.")
    return (Prose(" ".join(sentences)),)


def _sets(text: str) -> str:
    return " or ".join(f"`{name}`" for name in text.split("|"))


def default(text: str) -> Page:
    if text in _DEFAULTS:
        return (Prose(_DEFAULTS[text]),)
    if _NUMBER.fullmatch(text):
        meaning = "A number, used where the caller gives none. It fills a list of fixed size."
    elif text.startswith("[") and text.endswith("]"):
        meaning = "A list, used where the caller gives none. It has no space after a comma."
    elif len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        meaning = "A string, used where the caller gives none."
    else:
        return ()
    return (Prose(meaning),)
