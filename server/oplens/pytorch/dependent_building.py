"""Builds a file that refers to ATen's operators, and whose output cannot be split by operator."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from oplens.engine.build.builder import BuildOptions, Failed, Result
from oplens.engine.build.driver_builder import Builder
from oplens.engine.build.snapshots import Snapshot, content_of_line, digest_of
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.workspace.analysis import Analysis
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


class DependentSnapshot(Snapshot, Generic[_A]):
    """Each generated file covers all operators, so the file is never cut into families."""

    rule = GENERATOR_FAILURE
    templates: Path

    def __init__(self, builder: Builder, root: Path, kind: type[_A], title: str) -> None:
        """`root` holds torchgen. `title` is for messages: "a backend file"."""
        path, disk = builder.path, builder.disk
        # With `torch-version` set, the rules do not look into torchgen's folder.
        in_torchgen = (root / each / NATIVE_FILE for each in USUAL_FOLDERS if each)
        native = native_functions_for(path.parent, disk)
        native = native or next(filter(disk.files.exists, in_torchgen), None)
        native = needed(native, NATIVE_FILE, path)
        self.layout = layout_of(native, root)
        tags = needed(self.layout.tags, TAGS_FILE, path)
        self.paths = {"source": path, "native_functions": native, "tags": tags}
        """By the name that the driver knows an input by."""
        # The editor has analysed ATen already, which serves unless it has unsaved changes.
        shown = builder.shown.files
        is_saved = all(
            shown.buffer(p).text == disk.files.saved(p).text for p in self.paths.values()
        )
        workspace = builder.shown if is_saved else disk
        if not workspace.is_a(path, kind):
            raise UserError(f"{path} is not {title} as it is saved")
        self.source = workspace.read(path, kind)
        self.analyses = {
            path: self.source,
            native: workspace.read(native, NativeAnalysis),
            tags: workspace.read(tags, TagsAnalysis),
        }
        own = set(self.source.diagnostics())
        self._across = [each for each in workspace.findings(path) if each not in own]

    def full_task(self) -> dict[str, object]:
        return {
            **{name: self.buffer(name).text for name in self.paths},
            "templates": str(self.templates),
            "owner": _owner(self.paths["source"]),
        }

    def place_at(self, name: str, line: int) -> tuple[Path, Span]:
        return self.paths[name], content_of_line(self.buffer(name), line)

    def errors_across(self, path: Path) -> Iterable[Diagnostic]:
        return self._across if path == self.paths["source"] else ()

    def after_failure(self, failed: Failed) -> Result:
        """A failure that has no other place goes on the first entry."""
        if failed.diagnostics:
            return failed
        path, span = self.place_of(0)
        return Failed(failed.message, {path: [Diagnostic(self.rule, span, failed.message)]})

    def buffer(self, name: str) -> Buffer:
        return self.analyses[self.paths[name]].buffer


class DependentBuilder(Builder):
    def inputs(self) -> list[Path]:
        self.refresh()
        found: list[Path | None] = [self.path]
        # A setting that is wrong is for the build to report.
        with suppress(UserError):
            if native := native_functions_for(self.path.parent, self.disk):
                found += native, layout_of(native, torchgen_root(self.path, self.disk)).tags
        return list(filter(None, found))

    def files_of(self, operator: str, options: BuildOptions) -> list[Path]:
        names = owned_files(self.folder(options), _owner(self.path))
        return sorted(names, key=lambda path: path.suffix != ".h")


def needed(found: Path | None, what: str, path: Path) -> Path:
    if found is None:
        raise UserError(
            f"found no {what} for {path}; point --aten at a {NATIVE_FILE}, and "
            "--torchgen at a whole checkout or an installed torch"
        )
    return found


def _owner(path: Path) -> str:
    return digest_of(path.name)[:8]
