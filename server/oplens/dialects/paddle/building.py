"""Runs a Paddle checkout's own generators on a file's group, on save and in `oplens build`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from oplens.dialects.paddle.analysis import check_links
from oplens.dialects.paddle.checkout import LAYOUTS, Checkout, find_checkout, steps_for
from oplens.engine.build.builder import BuildOptions
from oplens.engine.build.driver_builder import Builder
from oplens.engine.build.generator_child import Generator
from oplens.engine.build.snapshots import Snapshot, stamp_of
from oplens.engine.edit.yaml_values import digest
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.lint.findings import resolve_across
from oplens.generator_failure import GENERATOR_FAILURE
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.neighbourhood import Neighbourhood, neighbourhood
from oplens.paddle.operators import Operator
from oplens_codegen.drivers.installing import owned_files
from oplens_codegen.interpreters import interpreter_for
from oplens_grammar.text import Span


class PaddleSnapshot(Snapshot):
    """Each generated file covers all operators. Entries are counted through the whole group."""

    rule = GENERATOR_FAILURE

    def __init__(self, around: Neighbourhood, checkout: Checkout, autograd: bool) -> None:
        self.around, self.analyses = around, around.analyses
        files = around.files
        # The autograd generator tells files apart by endings such as `/ops.yaml`.
        self._names = {p: f"yaml/{p.relative_to(files.root).as_posix()}" for p in self.analyses}
        forward, backward = (
            [self._names[path] for path in side] for side in (files.forward, files.backward)
        )
        self._steps = steps_for(checkout.layout, files.group, forward, backward, autograd)
        self._entries = [
            (path, index, op)
            for path, analysis in around.analyses.items()
            for index, op in enumerate(analysis.all_entries())
        ]

    def fingerprint(self) -> object:
        return self._steps, [digest(each.document) for each in self.around.analyses.values()]

    def full_task(self) -> dict[str, object]:
        return {
            "owner": self.around.files.group.value,
            "inputs": {name: self.analyses[path].buffer.text for path, name in self._names.items()},
            "steps": self._steps,
            "entries": None,
        }

    def trial_task(self, entries: Sequence[int]) -> dict[str, object]:
        kept: dict[str, list[int]] = {name: [] for name in self._names.values()}
        for path, index, _ in map(self._entries.__getitem__, entries):
            kept[self._names[path]].append(index)
        return self.full_task() | {"entries": kept}

    def family_keys(self) -> Iterable[str]:
        """A family is an operator with its chain of gradients."""
        return (self._family_of(op) for _, _, op in self._entries)

    def changed_since(self, old: PaddleSnapshot) -> set[str]:
        known = {op.block.text for _, _, op in old._entries}
        return {self._family_of(op) for _, _, op in self._entries if op.block.text not in known}

    def place_of(self, entry: int) -> tuple[Path, Span]:
        path, _, op = self._entries[entry]
        return path, op.at_name.resolve(self.analyses[path].document)

    def place_named(self, operator: str) -> tuple[Path, Span] | None:
        entries = [entry for entry, (_, _, op) in enumerate(self._entries) if op.name == operator]
        return self.place_of(entries[-1]) if entries else None

    def errors_across(self, path: Path) -> Iterable[Diagnostic]:
        document = self.analyses[path].document
        return resolve_across(check_links(path, self.around), document, self.around.others)

    def _family_of(self, op: Operator) -> str:
        return self.around.lineage(op)[0].name


class PaddleBuilder(Builder):
    folder_name = "generated"
    wide_files = ("api.h", "dygraph_functions.h")

    def generator(self) -> Generator:
        root, layout = self._checkout()
        python = interpreter_for(self.disk.settings(self.path).python, root)
        stamp = stamp_of((root / each for each in layout.folders), ".py")
        return Generator("Paddle generator", "oplens_codegen.drivers.paddle", python, root, stamp)

    def snapshot(self, generator: Generator, options: BuildOptions) -> PaddleSnapshot:
        return PaddleSnapshot(self._group(), self._checkout(), "autograd" in options.flags)

    def inputs(self) -> list[Path]:
        self.refresh()
        # A file that cannot be read is for the build to report.
        with suppress(UserError):
            return list(self._group().analyses)
        return [self.path]

    def main_input(self) -> Path:
        return self.inputs()[0]

    def files_of(self, operator: str, options: BuildOptions) -> list[Path]:
        self.refresh()
        around = self._group()
        op = around.named(operator)
        is_backward = bool(op and op.role.is_backward)

        def rank(path: Path) -> tuple[bool, bool, bool]:
            for_backward = "backward" in path.name or "_bw_" in path.name
            return for_backward != is_backward, not path.stem.endswith("api"), path.suffix != ".cc"

        return sorted(owned_files(self.folder(options), around.files.group.value), key=rank)

    def _group(self) -> Neighbourhood:
        return neighbourhood(self.disk.read(self.path, PaddleAnalysis), self.path, self.disk)

    def _checkout(self) -> Checkout:
        if checkout := find_checkout(self.path, self.disk.files):
            return checkout
        places = " and ".join(sorted({f"{each.api_folder}/api_gen.py" for each in LAYOUTS}))
        raise UserError(
            f"no Paddle generators found: looked for {places} in the folders above {self.path}; "
            "keep the file in a Paddle checkout"
        )
