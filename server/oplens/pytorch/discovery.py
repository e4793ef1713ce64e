"""The native_functions.yaml and the PyTorch that a user means when they name none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from oplens.engine.dialect.dialect import Dialect, Toolchain
from oplens.engine.dialect.registry import Fallback
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.environment import USUAL_FOLDERS, belongs_to, found_torchgen, profile_of
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.profiles.stored import torchgen_download
from oplens.pytorch.recognition import NATIVE_FILE
from oplens.pytorch.settings import ATEN_FILE, TORCH_VERSION

_Analysis = TypeVar("_Analysis", bound=Analysis)

_IN_CHECKOUT = Path("aten/src/ATen/native", NATIVE_FILE)
_IN_WHEEL = Path("torchgen/packaged/ATen/native", NATIVE_FILE)


def native_functions_for(folder: Path, workspace: Workspace, *others: Path) -> Path | None:
    """The `aten` setting, else the folder's own, its checkout's, or torchgen's.

    `others` are further folders to try before torchgen.
    """
    beside = folder / NATIVE_FILE
    chosen = ATEN_FILE.of(workspace.settings(beside))
    candidates = _candidates(beside, others, workspace)
    return chosen or next(filter(workspace.files.exists, candidates), None)


def operators_for(path: Path, workspace: Workspace) -> tuple[Path, NativeAnalysis] | None:
    """The native_functions.yaml that a dependent file refers to."""
    folder, *others = (each.parent for each in workspace.files.spellings(path))
    native = native_functions_for(folder, workspace, *others)
    return (native, workspace.read(native, NativeAnalysis)) if native else None


def dependent_profile(path: Path, workspace: Workspace) -> Profile:
    """That of the file's own torchgen, or else that of its native_functions.yaml."""
    leader = _leader(path, workspace)
    return leader.context.profile if leader else profile_of(path, workspace)


class DependentDialect(Dialect[_Analysis]):
    """A kind of file that names the operators of a native_functions.yaml."""

    has_generator = True

    def toolchain(self, path: Path, workspace: Workspace) -> Toolchain:
        profile = dependent_profile(path, workspace)
        found = toolchain_of(path, workspace, profile, _leader(path, workspace))
        return found._replace(can_build=found.can_build and self.has_generator)


def _leader(path: Path, workspace: Workspace) -> NativeAnalysis | None:
    if belongs_to(path, profile_of(path, workspace), workspace):
        return None
    native = operators_for(path, workspace)
    return native[1] if native else None


def _candidates(beside: Path, others: Sequence[Path], workspace: Workspace) -> Iterator[Path]:
    for own in (beside, *(folder / NATIVE_FILE for folder in others)):
        yield own
        yield from (folder / _IN_CHECKOUT for folder in own.parents)
    if root := profile_of(beside, workspace).torchgen:
        yield from (root / _IN_CHECKOUT, root / _IN_WHEEL)


def toolchain_of(
    path: Path, workspace: Workspace, used: Profile, native: NativeAnalysis | None
) -> Toolchain:
    """`native` is the analysis that `used` was taken from, if any."""
    # A chosen version decides the rules, but a build still needs a real torchgen.
    can_build = found_torchgen(path, workspace) is not None
    return Toolchain(
        "PyTorch", used.version, used.torchgen, can_build, native.fit if native else None
    )


PYTORCH = Fallback(
    NATIVE_FILE,
    USUAL_FOLDERS,
    "--aten, this folder, its checkout or torchgen",
    "this folder, its checkout or a torchgen",
    native_functions_for,
    TORCH_VERSION.key,
    torchgen_download,
)
