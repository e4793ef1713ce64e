"""Editor features for kernel files. Each module's docstring says what a user gets from it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oplens.engine.features import Features
    from oplens.engine.workspace import Workspace
    from oplens.executorch.analysis import KernelAnalysis


def kernel_features(analysis: KernelAnalysis, path: Path, workspace: Workspace) -> Features:
    # `oplens check` comes through this package for the missing-kernel rule, and needs no more.
    from oplens.executorch.features.file import KernelFile
    from oplens.executorch.features.requests import KernelFeatures

    return KernelFeatures(KernelFile(analysis, path, workspace))
