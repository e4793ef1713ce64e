"""The device that a kernel or a source is for, and the devices whose sources are all at hand."""

from __future__ import annotations

from collections import Counter
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

from oplens.engine.sources.ownership import has_nearly_all
from oplens.engine.spelling import is_slip
from oplens.pytorch.keys import COMPOSITE_KEYS

COMMON = ""
"""Stands for the CPU, composite and meta code, which every whole source tree has."""

_OPTIONAL = ("CUDA", "MPS")
_PREFIXES = ("SparseCsr", "Sparse", "NestedTensor", "Quantized", "Autograd")
_COMMON_KEYS = frozenset({*COMPOSITE_KEYS, "CPU", "MkldnnCPU", "Meta", "ZeroTensor", ""})
# A backend's own repository may define so many of the common kernels too.
_FEW = 20
# As in aten/src/ATen/CMakeLists.txt.
# A ROCm build compiles the CUDA sources too, and registers its kernels under the CUDA keys.
_BY_FOLDER = {
    **dict.fromkeys(("cuda", "cudnn", "hip", "miopen"), "CUDA"),
    "mps": "MPS",
    "xpu": "XPU",
}
_BY_SUFFIX = {".cu": "CUDA", ".hip": "CUDA", ".mm": "MPS"}


class Fault(Enum):
    """What can be wrong with a kernel whose name is defined."""

    MISMATCH = auto()
    NO_OVERLOAD = auto()
    OTHER_LIBRARY = auto()


@lru_cache(maxsize=1024)
def home_of(keys: tuple[str, ...]) -> str:
    """The device whose sources hold a kernel that serves these dispatch keys."""
    devices = {_device(key) for key in keys}
    return min(devices, key=lambda each: (each != COMMON, is_external(each), each), default=COMMON)


@lru_cache(maxsize=4096)
def device_of(source: Path, aten: Path) -> str:
    """`COMMON` for what every build has, and for a header, which any source may include."""
    if source.suffix != ".cpp":
        return _BY_SUFFIX.get(source.suffix, COMMON)
    folders = source.parts[len(aten.parts) : -1]
    return next((_BY_FOLDER[each] for each in folders if each in _BY_FOLDER), COMMON)


def is_external(home: str) -> bool:
    """Whether PyTorch leaves most of this backend's kernels to another repository."""
    return home != COMMON and home not in _OPTIONAL


def is_own(name: str, home: str) -> bool:
    """An external backend may borrow any kernel of PyTorch's, but not one named after itself."""
    device = home.lower()
    return not is_external(home) or any(
        device in word or (is_slip(word, device) and word not in ("cpu", "gpu"))
        for word in name.lower().split("_")
    )


def sure_homes(found: Counter[str], absent: Counter[str], *, in_checkout: bool) -> set[str]:
    """Takes the number of kernels with and without a definition, by home."""

    def is_here(home: str) -> bool:
        return has_nearly_all(found[home], absent[home])

    # A backend's own repository takes the kernels that it does not define from PyTorch.
    external = [home for home in found if found[home] and is_external(home)]
    is_backend = bool(external) and not any(found[home] for home in (COMMON, *_OPTIONAL))
    sure: set[str] = set()
    if is_here(COMMON) and not is_backend:
        sure.update(filter(is_here, (COMMON, *_OPTIONAL)))
    else:
        sure.update(home for home in _OPTIONAL if found[home] > absent[home] and is_here(home))
    # PyTorch's own file also names the kernels that such a repository defines.
    if not in_checkout and found[COMMON] <= max(_FEW, absent[COMMON]):
        sure.update(filter(is_here, external))
    return sure


def _device(key: str) -> str:
    device = next((key.removeprefix(each) for each in _PREFIXES if key.startswith(each)), key)
    return COMMON if device in _COMMON_KEYS else device
