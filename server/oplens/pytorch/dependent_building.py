"""Builds a file that refers to ATen's operators, and whose output cannot be split by operator."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from oplens.engine.build.builder import BuildOptions, Failed, Result
from oplens.engine.build.driver_builder import DriverBuilder
from oplens.engine.build.generator_child import Generator
from oplens.engine.build.snapshots import Snapshot, digest_of
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.workspace import Workspace
from oplens.generator_failure import GENERATOR_FAILURE
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.discovery import native_functions_for
from oplens.pytorch.environment import USUAL_FOLDERS
from oplens.pytorch.recognition import NATIVE_FILE, TAGS_FILE
from oplens.pytorch.tags import TagsAnalysis
from oplens.pytorch.torchgen_layout import layout_of, torchgen_root
from oplens_codegen.drivers.installing import owned_files
from oplens_grammar.text import Buffer, Span

_A = TypeVar("_A", bound=Analysis)


@dataclass
class Inputs(Generic[_A]):
    source: _A
    paths: Mapping[str, Path]
    """By the name that the driver knows an input by: "source", "native_functions", "tags"."""
    analyses: Mapping[Path, Analysis]
    across: Sequence[Diagnostic]
    """The findings in the source that rest on ATen, where unknown operators are."""


class DependentSnapshot(Snapshot):
    """Each generated file covers all operators, so the file is never cut into families."""

    rule = GENERATOR_FAILURE

    def __init__(self, inputs: Inputs[Any], templates: Path) -> None:
        self.paths, self.analyses, self.across = inputs.paths, inputs.analyses, inputs.across
        self.templates = templates

    def full_task(self) -> dict[str, object]:
        return {
            **{name: self.buffer(name).text for name in self.paths},
            "templates": str(self.templates),
            "owner": _owner(self.paths["source"]),
        }

    def place_at(self, name: str, line: int) -> tuple[Path, Span]:
        buffer = self.buffer(name)
        span = buffer.line(line - 1)
        text = buffer.text[span.start : span.end].partition(" #")[0].rstrip()
        end = span.start + len(text)
        return self.paths[name], Span(end - len(text.lstrip("- ")), end)

    def buffer(self, name: str) -> Buffer:
        return self.analyses[self.paths[name]].buffer


_S = TypeVar("_S", bound=DependentSnapshot)


class DependentBuilder(DriverBuilder[_S], Generic[_S, _A]):
    analysis_kind: type[_A]
    kind: str
    """For messages: "a backend file"."""

    def inputs(self) -> list[Path]:
        found: list[Path | None] = [self.path]
        # A setting that is wrong is for the build to report.
        with suppress(UserError):
            disk = self.disk()
            if native := native_functions_for(self.path.parent, disk):
                found += native, layout_of(native, torchgen_root(self.path, disk)).tags
        return list(filter(None, found))

    def files_of(self, operator: str, options: BuildOptions) -> list[Path]:
        names = owned_files(self.folder(options), _owner(self.path))
        return sorted(names, key=lambda path: path.suffix != ".h")

    def errors_across(self, snapshot: _S, path: Path) -> Iterable[Diagnostic]:
        return snapshot.across if path == self.path else ()

    def needed(self, found: Path | None, what: str) -> Path:
        if found is None:
            raise UserError(
                f"found no {what} for {self.path}; point --aten at a {NATIVE_FILE}, and "
                "--torchgen at a whole checkout or an installed torch"
            )
        return found

    def saved_inputs(self, disk: Workspace, generator: Generator) -> Inputs[_A]:
        # With `torch-version` set, the rules do not look into torchgen's folder.
        homes = filter(None, USUAL_FOLDERS)
        native = native_functions_for(self.path.parent, disk) or next(
            filter(disk.files.exists, (generator.root / each / NATIVE_FILE for each in homes)),
            None,
        )
        native = self.needed(native, NATIVE_FILE)
        tags = self.needed(layout_of(native, generator.root).tags, TAGS_FILE)
        paths = {"source": self.path, "native_functions": native, "tags": tags}
        # The editor has analysed ATen already, which serves unless it has unsaved changes.
        shown = self._workspace.files
        is_saved = all(shown.buffer(p).text == disk.files.saved(p).text for p in paths.values())
        source = self._workspace if is_saved else disk
        if not source.is_a(self.path, self.analysis_kind):
            raise UserError(f"{self.path} is not {self.kind} as it is saved")
        analysis = source.read(self.path, self.analysis_kind)
        analyses: dict[Path, Analysis] = {
            self.path: analysis,
            native: source.read(native, NativeAnalysis),
            tags: source.read(tags, TagsAnalysis),
        }
        own = set(analysis.diagnostics())
        across = [each for each in source.findings(self.path) if each not in own]
        return Inputs(analysis, paths, analyses, across)

    def after_failure(self, snapshot: _S, failed: Failed) -> Result:
        """A failure that has no other place goes on the first entry."""
        if failed.diagnostics:
            return failed
        path, span = snapshot.place_of(0)
        return Failed(failed.message, {path: [Diagnostic(GENERATOR_FAILURE, span, failed.message)]})


def _owner(path: Path) -> str:
    return digest_of(path.name)[:8]
