"""Runs ExecuTorch's own generator on a kernel file, on save and in `oplens build`.

The generator is `codegen/` of the checkout that holds the file, or else the `executorch.codegen`
that the interpreter has. The PyPI wheel lacks `codegen/templates`, so it serves only once that
folder is copied into it. torchgen and native_functions.yaml are found as for any other file.

A file is passed as `--custom-ops-yaml-path` if all its entries have `func` and its name does not
contain `functions`, and otherwise as `--functions-yaml-path`. The output is that of
`python -m codegen.gen` with that one file and every operator selected, so `--only` and the
generator options change nothing. Every file gives the same file names, so each needs a folder of
its own.

An error in the file, or in its native_functions.yaml, stops the build. Any other failure is NF901,
on the entry at fault. A selection list, which binds no kernels, is skipped if the generator refuses
it, since `--use-aten-lib` never reads it.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from oplens.aten.dependent_building import DependentBuilder, DependentSnapshot, Inputs
from oplens.aten.profiles.environment import import_folders
from oplens.aten.torchgen_layout import find_torchgen
from oplens.engine.building.builder import Builder, BuildOptions, Failed, Result, Skipped
from oplens.engine.building.generator_child import Generator
from oplens.engine.building.snapshots import stamp_of
from oplens.engine.errors import UserError
from oplens.engine.meaning import digest
from oplens.engine.workspace import Workspace
from oplens.executorch.analysis import KernelAnalysis
from oplens_grammar.text import Span
from oplens_grammar.yaml.nodes import Mapping, string

_MODULES = ("gen.py", "parse.py", "api/et_cpp.py")


def kernel_builder(path: Path, workspace: Workspace) -> Builder:
    return KernelBuilder(path, workspace)


class KernelSnapshot(DependentSnapshot):
    def __init__(self, inputs: Inputs, templates: Path) -> None:
        super().__init__(inputs, templates)
        path = self.paths["source"]
        analysis = self.analyses[path]
        assert isinstance(analysis, KernelAnalysis)
        self.is_selection, self._document = analysis.is_selection, analysis.document
        self._names: list[tuple[str, Span]] = []
        """For each entry, its operator without the namespace, and where that is written."""
        is_custom = "functions" not in path.name
        for block, start in zip(self._document.blocks, self._document.starts, strict=False):
            for item in block.items:
                pairs = item.named if isinstance(item, Mapping) else {}
                pair = pairs.get("func") or pairs.get("op")
                written = string(pair.value) if pair else None
                name = written.value.partition("(")[0].rpartition("::")[2] if written else ""
                self._names.append((name, (written or item).span.shifted(start)))
                is_custom &= "func" in pairs
        self._option = "custom-ops-yaml-path" if is_custom else "functions-yaml-path"

    def fingerprint(self) -> object:
        task = self.full_task() | {"source": digest(self._document), "lines": None}
        return task, stamp_of([self.templates])

    def full_task(self) -> dict[str, object]:
        position = self.buffer("source").position
        lines = {name: position(span.start).line + 1 for name, span in self._names}
        return super().full_task() | {"option": self._option, "lines": lines, "entries": None}

    def trial_task(self, entries: Sequence[int]) -> dict[str, object]:
        return self.full_task() | {"entries": entries}

    def entries_by_family(self) -> dict[str, list[int]]:
        families: dict[str, list[int]] = {}
        # Each trial reads all of ATen, which is too dear for a failure that will not be shown.
        for index, (name, _) in enumerate(() if self.is_selection else self._names):
            families.setdefault(name, []).append(index)
        return families

    def place_of(self, entry: int) -> tuple[Path, Span]:
        span = self._names[entry][1] if self._names else self.buffer("source").line(0)
        return self.paths["source"], span


class KernelBuilder(DependentBuilder[KernelSnapshot]):
    folder_name = "generated"
    dialect_name = "executorch"
    kind = "an ExecuTorch kernel file"

    def generator(self, disk: Workspace) -> Generator:
        package = _find_codegen(self.path, disk)
        torchgen = find_torchgen(self.path, disk, "oplens_codegen.drivers.executorch")
        stamp = torchgen.stamp + stamp_of([package], ".py", skip=("test", "tools"))
        return torchgen._replace(name="ExecuTorch generator", stamp=stamp, package=package)

    def snapshot(
        self, disk: Workspace, generator: Generator, options: BuildOptions
    ) -> KernelSnapshot:
        assert generator.package
        inputs = self.saved_inputs(disk, generator)
        return KernelSnapshot(inputs, generator.package / "templates")

    def after_failure(self, snapshot: KernelSnapshot, failed: Failed) -> Result:
        if snapshot.is_selection:
            reason = f"{self.path.name} binds no kernels, and can serve only as a selection list"
            return Skipped(f"{reason}; {failed.message}", has_errors=False)
        return super().after_failure(snapshot, failed)


def _find_codegen(path: Path, workspace: Workspace) -> Path:
    def is_generator(folder: Path) -> bool:
        return all(workspace.files.exists(folder / name) for name in _MODULES)

    above = [*path.parents, *Path(os.path.realpath(path)).parents]
    installed = import_folders(workspace.settings(path).python, workspace.files)
    found = next(filter(is_generator, (each / "codegen" for each in above)), None) or next(
        filter(is_generator, (each / "executorch/codegen" for each in installed)), None
    )
    if found is None:
        raise UserError(
            f"no ExecuTorch generator found: looked for codegen/gen.py in the folders above {path} "
            "and for the `executorch` package in the interpreter's environment; keep the file in "
            "an ExecuTorch checkout, or choose an interpreter that has the package with --python "
            "or the editor's `python` setting"
        )
    if not os.path.isdir(found / "templates"):
        raise UserError(
            f"the ExecuTorch generator in {found} has no templates, as the PyPI wheel leaves them "
            "out; keep the file in an ExecuTorch checkout, or copy codegen/templates from a "
            "checkout of the same release into that folder"
        )
    return found
