"""Dispatch keys, and the keys and dtypes of ufuncs."""

from __future__ import annotations

from oplens.engine.ide.pages import Page, Prose
from oplens.pytorch.keys import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from oplens.pytorch.profiles.model import Profile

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
