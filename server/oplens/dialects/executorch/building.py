"""Runs ExecuTorch's own generator on a kernel file, on save and in `oplens build`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from oplens.dialects.executorch.model import KernelAnalysis
from oplens.engine.build.builder import BuildOptions, Failed, Result, Skipped
from oplens.engine.build.driver_builder import Builder
from oplens.engine.build.generator_child import Generator
from oplens.engine.build.snapshots import stamp_of
from oplens.engine.edit.yaml_values import digest
from oplens.engine.errors import UserError
from oplens.engine.lint.findings import Place
from oplens.engine.workspace.workspace import Workspace
from oplens.pytorch.dependent_building import DependentBuilder, DependentSnapshot
from oplens.pytorch.profiles.environment import import_folders
from oplens.pytorch.torchgen_layout import find_torchgen
from oplens_grammar.text import Span

_MODULES = ("gen.py", "parse.py", "api/et_cpp.py")


class KernelSnapshot(DependentSnapshot[KernelAnalysis]):
    def __init__(self, builder: Builder, generator: Generator) -> None:
        super().__init__(builder, generator.root, KernelAnalysis, "an ExecuTorch kernel file")
        assert generator.package
        self.templates = generator.package / "templates"
        entries = list(self.source.all_entries())
        self._names = [
            (entry.name, Place(entry.block, written.span).resolve(self.source.document))
            for entry in entries
            if (written := entry.func or entry.op or entry.node)
        ]
        """For each entry, its operator without the namespace, and where that is written."""
        is_custom = "functions" not in builder.path.name and all(entry.func for entry in entries)
        self._option = "custom-ops-yaml-path" if is_custom else "functions-yaml-path"

    def fingerprint(self) -> object:
        task = self.full_task() | {"source": digest(self.source.document)}
        return task, stamp_of([self.templates])

    def full_task(self) -> dict[str, object]:
        return super().full_task() | {"option": self._option, "entries": None}

    def family_keys(self) -> Iterable[str]:
        # Each trial reads all of ATen, which is too dear for a failure that will not be shown.
        return () if self.source.is_selection else (name for name, _ in self._names)

    def place_of(self, entry: int) -> tuple[Path, Span]:
        span = self._names[entry][1] if self._names else self.buffer("source").line(0)
        return self.paths["source"], span

    def place_named(self, operator: str) -> tuple[Path, Span] | None:
        span = dict(self._names).get(operator)
        return span and self.place_at("source", self.source.buffer.line_number(span.start))

    def after_failure(self, failed: Failed) -> Result:
        if self.source.is_selection:
            name = self.paths["source"].name
            reason = f"{name} binds no kernels, and can serve only as a selection list"
            return Skipped(f"{reason}; {failed.message}", has_errors=False)
        return super().after_failure(failed)


class KernelBuilder(DependentBuilder):
    folder_name = "generated"

    def generator(self) -> Generator:
        package = _find_codegen(self.path, self.disk)
        torchgen = find_torchgen(self.path, self.disk, "oplens_codegen.drivers.executorch")
        stamp = torchgen.stamp + stamp_of([package], ".py", skip=("test", "tools"))
        return torchgen._replace(name="ExecuTorch generator", stamp=stamp, package=package)

    def snapshot(self, generator: Generator, options: BuildOptions) -> KernelSnapshot:
        return KernelSnapshot(self, generator)


def _find_codegen(path: Path, workspace: Workspace) -> Path:
    def is_generator(folder: Path) -> bool:
        return all(workspace.files.exists(folder / name) for name in _MODULES)

    above = [*path.parents, *Path(os.path.realpath(path)).parents]
    installed = import_folders(workspace.settings(path).python, workspace.files)
    homes = [*above, *(each / "executorch" for each in installed)]
    found = next(filter(is_generator, (each / "codegen" for each in homes)), None)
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
