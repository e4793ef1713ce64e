"""Finds the torchgen to run, and the files that it needs beside native_functions.yaml."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from oplens.engine.build.generator_child import Generator
from oplens.engine.build.snapshots import stamp_of
from oplens.engine.errors import UserError
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.environment import found_torchgen
from oplens.pytorch.profiles.stored import stored_torchgens
from oplens.pytorch.settings import TORCH_VERSION
from oplens_codegen.interpreters import interpreter_for


def torchgen_root(path: Path, workspace: Workspace) -> Path | None:
    """`torch-version` does not stop this search. It only chooses among the fetched ones."""
    root = found_torchgen(path, workspace)
    version = TORCH_VERSION.of(workspace.settings(path))
    if version and root in (stored := stored_torchgens(workspace.files)).values():
        return stored.get(version, root)
    return root


def find_torchgen(path: Path, workspace: Workspace, driver: str) -> Generator:
    python = workspace.settings(path).python
    root = torchgen_root(path, workspace)
    if root is None:
        raise UserError(
            f"no torchgen found: looked for PyTorch's `torchgen` package in the folders above "
            f"{path} and in the environment of {interpreter_for(python, path.parent)}; point at a "
            "PyTorch checkout or a site-packages folder with --torchgen, or at an interpreter "
            "that has torch with --python, or use the settings of the same names, or run "
            "`oplens fetch`"
        )
    stamp = stamp_of([root / "torchgen"], ".py", skip=("packaged",))
    return Generator("torchgen", driver, interpreter_for(python, root), root, stamp)


class Layout(NamedTuple):
    """What lies with the file wins over what came with torchgen. None for what is nowhere."""

    tags: Path | None
    templates: Path | None
    autograd: Path | None
    """The folder of autograd's generators."""
    derivatives: Path | None
    borrowed: tuple[str, ...]
    """Of "derivatives" and "deprecated", the lists that were written for another file."""
    shim_headers: tuple[Path, ...]


def layout_of(path: Path, root: Path | None) -> Layout:
    aten = path.parent.parent
    atens, autograds = [aten], []
    # The autograd folder that belongs to this very file, in a checkout or a wheel.
    own, shims = None, []
    if aten.parts[-3:] == ("aten", "src", "ATen"):
        checkout = aten.parents[2]
        own = checkout / "tools/autograd"
        shims = sorted(checkout.glob("torch/csrc/inductor/aoti_torch/generated/c_shim_*.h"))
    elif aten.parts[-2:] == ("packaged", "ATen"):
        own = aten.parent / "autograd"
    if root:
        atens += [root / "aten/src/ATen", root / "torchgen/packaged/ATen"]
        autograds += [root / "tools/autograd", root / "torchgen/packaged/autograd"]
    is_torchgens = own is not None and os.path.realpath(own) in map(os.path.realpath, autograds)
    autograd = _holder([own, *autograds] if own and is_torchgens else autograds, "gen_autograd.py")
    homes = [path.parent, *filter(None, [own])]
    derivatives = _holder([*homes, *autograds], "derivatives.yaml")
    tags = _holder([path.parent, *(each / "native" for each in atens[1:])], "tags.yaml")
    borrowed = {"derivatives": derivatives not in homes, "deprecated": autograd != own}
    return Layout(
        tags and tags / "tags.yaml",
        _holder([each / "templates" for each in atens], "TensorBody.h"),
        autograd,
        derivatives and derivatives / "derivatives.yaml",
        tuple(name for name, is_borrowed in borrowed.items() if is_borrowed),
        tuple(shims) if is_torchgens else (),
    )


def _holder(folders: list[Path], name: str) -> Path | None:
    return next((folder for folder in folders if os.path.isfile(folder / name)), None)
