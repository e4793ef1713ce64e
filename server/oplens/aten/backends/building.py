"""Generates a backend's stubs with the user's `torchgen.gen_backend_stubs`.

On save and in `oplens build`, against the native_functions.yaml that the file refers to. No
checkout is needed, even for releases whose own command insists on one. The files are those of
`python -m torchgen.gen_backend_stubs -s FILE -o OUT`, with OUT as an absolute path: the generator
writes it into an `#include`. They cover all operators, so `--only` and the generator options change
nothing. `--impl-path` is not passed, and the lazy generator is not run.

An error in the file, or in its native_functions.yaml, stops the build. Any other failure is NF901,
on the operator that the generator was working on or else on the `backend` key.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from oplens.aten.dialects import ATEN, TAGS
from oplens.aten.discovery import native_functions_for
from oplens.aten.rules.generator import GENERATOR_FAILURE
from oplens.aten.torchgen_layout import find_torchgen, layout_of, torchgen_root
from oplens.engine.builds import Builder, BuildOptions, Event, Failed, Result
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.dialect import Analysis
from oplens.engine.driver_builder import DriverBuilder
from oplens.engine.errors import UserError
from oplens.engine.generator_child import Generator
from oplens.engine.meaning import plain
from oplens.engine.snapshots import Snapshot, digest_of, stamp_of
from oplens.engine.workspace import Workspace
from oplens_codegen.drivers.installing import owned_files
from oplens_grammar.text import Buffer, Span
from oplens_grammar.yaml.parser import parse

_CONTEXT = re.compile(r"\n +in .*\.yaml:\d+:")
_MAX_MESSAGE = 600
_BACKEND_KEY = re.compile(r"""^\ufeff?[ {]*["']?(backend)\b""", re.MULTILINE)


def backend_builder(path: Path, workspace: Workspace) -> Builder:
    return BackendBuilder(path, workspace)


class _Checked(Analysis):
    """An analysis along with its findings across files, where unknown operators are."""

    def __init__(self, analysis: Analysis, across: Iterable[Diagnostic]) -> None:
        self.buffer = analysis.buffer
        self._analysis, self._across = analysis, list(across)

    def diagnostics(self) -> list[Diagnostic]:
        return [*self._analysis.diagnostics(), *self._across]

    def entry_at(self, offset: int) -> Span | None:
        return self._analysis.entry_at(offset)


@dataclass
class BackendSnapshot(Snapshot):
    """Each generated file covers all operators, so the file is never cut into families."""

    analyses: Mapping[Path, Analysis]
    paths: Mapping[str, Path]
    """By the name that the driver knows an input by."""
    templates: Path
    folder: Path

    def __post_init__(self) -> None:
        self.rule = GENERATOR_FAILURE

    def fingerprint(self) -> object:
        task = self.full_task()
        meaning = plain(parse(self._buffer("backend").text.removeprefix("\ufeff")).root)
        return task | {"backend": meaning}, stamp_of([self.templates])

    def full_task(self) -> dict[str, object]:
        return {
            **{name: self._buffer(name).text for name in self.paths},
            "templates": str(self.templates),
            "folder": str(self.folder),
            "owner": _owner(self.paths["backend"]),
        }

    def slice_task(self, families: Collection[str] | None) -> dict[str, object]:
        return self.full_task()

    def trial_task(self, entries: Sequence[int]) -> dict[str, object]:
        return self.full_task()

    def entries_by_family(self) -> dict[str, list[int]]:
        return {}

    def changed_since(self, old: BackendSnapshot) -> set[str]:
        return set()

    def families_named(self, operators: Sequence[str]) -> set[str]:
        return set()

    def operators_of(self, families: Collection[str]) -> list[str]:
        return []

    def files_of(self, families: Collection[str]) -> list[str]:
        return []

    def place_of(self, entry: int) -> tuple[Path, Span]:
        """The whole file is one entry, for which its `backend` key stands."""
        buffer = self._buffer("backend")
        key = _BACKEND_KEY.search(buffer.text)
        return self.paths["backend"], Span(*key.span(1)) if key else buffer.line(0)

    def place_at(self, name: str, line: int) -> tuple[Path, Span]:
        buffer = self._buffer(name)
        span = buffer.line(line - 1)
        text = buffer.text[span.start : span.end].partition(" #")[0].rstrip()
        end = span.start + len(text)
        return self.paths[name], Span(end - len(text.lstrip("- ")), end)

    def summary(self, message: str) -> str:
        return " ".join(_CONTEXT.split(message, 1)[0].split())[:_MAX_MESSAGE]

    def _buffer(self, name: str) -> Buffer:
        return self.analyses[self.paths[name]].buffer


class BackendBuilder(DriverBuilder[BackendSnapshot]):
    folder_name = "stubs"
    _latest: BackendSnapshot | None = None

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

    def generator(self, disk: Workspace) -> Generator:
        return find_torchgen(self.path, disk, "oplens_codegen.drivers.backend_stubs")

    def snapshot(
        self, disk: Workspace, generator: Generator, options: BuildOptions
    ) -> BackendSnapshot:
        def needed(found: Path | None, what: str) -> Path:
            if found is None:
                raise UserError(
                    f"found no {what} for {self.path}; point --aten at a {ATEN.file_name}, and "
                    "--torchgen at a whole checkout or an installed torch"
                )
            return found

        # With `torch-version` set, the rules do not look into torchgen's folder.
        homes = filter(None, ATEN.usual_folders)
        native = native_functions_for(self.path.parent, disk) or next(
            filter(disk.files.exists, (generator.root / each / ATEN.file_name for each in homes)),
            None,
        )
        native = needed(native, ATEN.file_name)
        layout = layout_of(native, generator.root)
        tags = needed(layout.tags, TAGS.file_name)
        templates = needed(layout.templates, "ATen/templates folder")
        paths = {"backend": self.path, "native_functions": native, "tags": tags}
        # The editor has analysed ATen already, which serves unless it has unsaved changes.
        shown = self._workspace.files
        is_saved = all(shown.buffer(p).text == disk.files.saved(p).text for p in paths.values())
        source = self._workspace if is_saved else disk
        dialect = source.dialect(self.path)
        if dialect is None:
            raise UserError(f"{self.path} is not a backend file as it is saved")
        analyses = {}
        for path, kind in ((self.path, dialect), (native, ATEN), (tags, TAGS)):
            analysis = source.analysis(path, kind)
            assert analysis
            analyses[path] = analysis
        own = analyses[self.path]
        analyses[self.path] = _Checked(own, dialect.cross_checks(own, self.path, source))
        self._latest = BackendSnapshot(analyses, paths, templates, self.folder(options))
        return self._latest

    def is_wide(self, name: str) -> bool:
        return False

    async def build(
        self,
        options: BuildOptions,
        report: Callable[[Event], None],
        *,
        only: Sequence[str] = (),
        force: bool = False,
    ) -> Result:
        result = await super().build(options, report, force=force)
        if isinstance(result, Failed) and not result.diagnostics and self._latest:
            path, span = self._latest.place_of(0)
            found = Diagnostic(GENERATOR_FAILURE, span, result.message)
            return Failed(result.message, {path: [found]})
        return result


def _owner(path: Path) -> str:
    return digest_of(path.name)[:8]
