"""Generates a backend's stubs with the user's `torchgen.gen_backend_stubs`.

On save and in `oplens build`, against the native_functions.yaml that the file refers to. No
checkout is needed, even for releases whose own command insists on one. The files are those of
`python -m torchgen.gen_backend_stubs -s FILE -o OUT`, with OUT as an absolute path: the generator
writes it into an `#include`. They cover all operators, so `--only` and the generator options change
nothing. `--impl-path` is not passed, and the lazy generator is not run.

An error in the file, or in its native_functions.yaml, stops the build, unless it is a missing
kernel. Any other failure is NF901, on the operator that the generator was working on or else on the
`backend` key.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from oplens.dialects.backend.rules.sources import undefined_backend_kernel
from oplens.dialects.backend.subject import BackendAnalysis
from oplens.engine.build.builder import BuildOptions
from oplens.engine.build.driver_builder import Builder
from oplens.engine.build.generator_child import Generator
from oplens.engine.build.snapshots import stamp_of
from oplens.engine.edit.yaml_values import plain
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.pytorch.dependent_building import DependentBuilder, DependentSnapshot, needed
from oplens.pytorch.torchgen_layout import find_torchgen
from oplens_grammar.text import BOM, Span
from oplens_grammar.yaml.parser import parse

_BACKEND_KEY = re.compile(r"""^\ufeff?[ {]*["']?(backend)\b""", re.MULTILINE)


class BackendSnapshot(DependentSnapshot[BackendAnalysis]):
    def __init__(self, builder: Builder, root: Path, folder: Path) -> None:
        super().__init__(builder, root, BackendAnalysis, "a backend file")
        self.templates = needed(self.layout.templates, "ATen/templates folder", builder.path)
        self._folder = folder

    def fingerprint(self) -> object:
        meaning = plain(parse(self.buffer("source").text.removeprefix(BOM)).root)
        return self.full_task() | {"source": meaning}, stamp_of([self.templates])

    def full_task(self) -> dict[str, object]:
        return super().full_task() | {"folder": str(self._folder)}

    def place_of(self, entry: int) -> tuple[Path, Span]:
        """The whole file is one entry, for which its `backend` key stands."""
        buffer = self.buffer("source")
        key = _BACKEND_KEY.search(buffer.text)
        return self.paths["source"], Span(*key.span(1)) if key else buffer.line(0)

    def place_named(self, operator: str) -> tuple[Path, Span] | None:
        listed = self.source.file.under("supported", "autograd", "full_codegen")
        spans = [each.span for each in listed if each.name == operator]
        return (self.paths["source"], max(spans)) if spans else None

    def errors_across(self, path: Path) -> Iterable[Diagnostic]:
        """Whoever has yet to write a kernel needs the header that declares it."""
        found = super().errors_across(path)
        return (each for each in found if each.rule is not undefined_backend_kernel.rule)


class BackendBuilder(DependentBuilder):
    folder_name = "stubs"

    def generator(self) -> Generator:
        return find_torchgen(self.path, self.disk, "oplens_codegen.drivers.backend_stubs")

    def snapshot(self, generator: Generator, options: BuildOptions) -> BackendSnapshot:
        return BackendSnapshot(self, generator.root, self.folder(options))
