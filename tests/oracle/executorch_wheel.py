"""ExecuTorch's generator, from its released wheel, kept in the download cache."""

from pathlib import Path

from tests.oracle import wheels

RELEASE = "1.5.1"
TEMPLATES = (
    "Functions.h",
    "NativeFunctions.h",
    "RegisterCodegenUnboxedKernels.cpp",
    "RegisterDispatchKeyCustomOps.cpp",
    "RegisterKernels.cpp",
    "RegisterKernels.h",
    "RegisterSchema.cpp",
)
"""The wheel ships none of them; empty files of these names are enough to run it."""


def executorch_dir() -> Path:
    """The folder that holds `executorch/codegen`."""
    return wheels.unpacked("executorch", RELEASE, "executorch/codegen").parents[1]
