"""Builds a file that refers to ATen's operators, and whose output cannot be split by operator."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from oplens.aten.dialects import ATEN, TAGS
from oplens.aten.discovery import native_functions_for
from oplens.aten.torchgen_layout import layout_of, torchgen_root
from oplens.engine.building.builder import BuildOptions, Failed, Result
from oplens.engine.building.driver_builder import DriverBuilder
from oplens.engine.building.generator_child import Generator
from oplens.engine.building.rules import GENERATOR_FAILURE
from oplens.engine.building.snapshots import Snapshot, digest_of
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis
from oplens.engine.errors import UserError
from oplens.engine.workspace import Workspace
from oplens_codegen.drivers.installing import owned_files
from oplens_grammar.text import Buffer, Span


@dataclass
class Inputs:
    paths: Mapping[str, Path]
    """By the name that the driver knows an input by: "source", "native_functions", "tags"."""
    analyses: Mapping[Path, Analysis]
    across: Sequence[Diagnostic]
    """The findings in the source that rest on ATen, where unknown operators are."""


class DependentSnapshot(Snapshot):
    """Each generated file covers all operators, so the file is never cut into families."""

    rule = GENERATOR_FAILURE

    def __init__(self, inputs: Inputs, templates: Path) -> None:
        self.paths, self.analyses, self.across = inputs.paths, inputs.analyses, inputs.across
        self.templates = templates

    def full_task(self) -> dict[str, object]:
        return {
            **{name: self.buffer(name).text for name in self.paths},
            "templates": str(self.templates),
            "owner": _owner(self.paths["source"]),
        }

    def slice_task(self, families: Collection[str] | None) -> dict[str, object]:
        return self.full_task()

    def trial_task(self, entries: Sequence[int]) -> dict[str, object]:
        return self.full_task()

    def entries_by_family(self) -> dict[str, list[int]]:
        return {}

    def changed_since(self, old: DependentSnapshot) -> set[str]:
        return set()

    def place_at(self, name: str, line: int) -> tuple[Path, Span]:
        buffer = self.buffer(name)
        span = buffer.line(line - 1)
        text = buffer.text[span.start : span.end].partition(" #")[0].rstrip()
        end = span.start + len(text)
        return self.paths[name], Span(end - len(text.lstrip("- ")), end)

    def buffer(self, name: str) -> Buffer:
        return self.analyses[self.paths[name]].buffer


_S = TypeVar("_S", bound=DependentSnapshot)


class DependentBuilder(DriverBuilder[_S]):
    dialect_name: str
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

    def is_wide(self, name: str) -> bool:
        return False

    def errors_across(self, snapshot: _S, path: Path) -> Iterable[Diagnostic]:
        return snapshot.across if path == self.path else ()

    def needed(self, found: Path | None, what: str) -> Path:
        if found is None:
            raise UserError(
                f"found no {what} for {self.path}; point --aten at a {ATEN.file_name}, and "
                "--torchgen at a whole checkout or an installed torch"
            )
        return found

    def saved_inputs(self, disk: Workspace, generator: Generator) -> Inputs:
        # With `torch-version` set, the rules do not look into torchgen's folder.
        homes = filter(None, ATEN.usual_folders)
        native = native_functions_for(self.path.parent, disk) or next(
            filter(disk.files.exists, (generator.root / each / ATEN.file_name for each in homes)),
            None,
        )
        native = self.needed(native, ATEN.file_name)
        tags = self.needed(layout_of(native, generator.root).tags, TAGS.file_name)
        paths = {"source": self.path, "native_functions": native, "tags": tags}
        # The editor has analysed ATen already, which serves unless it has unsaved changes.
        shown = self._workspace.files
        is_saved = all(shown.buffer(p).text == disk.files.saved(p).text for p in paths.values())
        source = self._workspace if is_saved else disk
        dialect = source.dialect(self.path)
        if dialect is None or dialect.name != self.dialect_name:
            raise UserError(f"{self.path} is not {self.kind} as it is saved")
        analyses = {}
        for path, kind in ((self.path, dialect), (native, ATEN), (tags, TAGS)):
            analysis = source.analysis(path, kind)
            assert analysis
            analyses[path] = analysis
        across = dialect.cross_checks(analyses[self.path], self.path, source)
        return Inputs(paths, analyses, list(across))

    def after_failure(self, snapshot: _S, failed: Failed) -> Result:
        """A failure that has no other place goes on the first entry."""
        if failed.diagnostics:
            return failed
        path, span = snapshot.place_of(0)
        return Failed(failed.message, {path: [Diagnostic(GENERATOR_FAILURE, span, failed.message)]})


def _owner(path: Path) -> str:
    return digest_of(path.name)[:8]
