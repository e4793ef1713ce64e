"""Which device's builds compile a source, as aten/src/ATen/CMakeLists.txt has it."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from oplens.dialects.native.kernels.certainty import COMMON

# A ROCm build compiles the CUDA sources too, and registers its kernels under the CUDA keys.
_BY_FOLDER = {
    **dict.fromkeys(("cuda", "cudnn", "hip", "miopen"), "CUDA"),
    "mps": "MPS",
    "xpu": "XPU",
}
_BY_SUFFIX = {".cu": "CUDA", ".hip": "CUDA", ".mm": "MPS"}


@lru_cache(maxsize=4096)
def device_of(source: Path, aten: Path) -> str:
    """`COMMON` for what every build has, and for a header, which any source may include."""
    if source.suffix != ".cpp":
        return _BY_SUFFIX.get(source.suffix, COMMON)
    folders = source.parts[len(aten.parts) : -1]
    return next((_BY_FOLDER[each] for each in folders if each in _BY_FOLDER), COMMON)
