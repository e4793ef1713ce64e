"""The course of a build, whatever the generator. A dialect adds a `Snapshot` and a driver."""

from __future__ import annotations

import asyncio
import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from oplens.engine.build.builder import (
    BuildOptions,
    Event,
    Failed,
    Progress,
    Result,
    Skipped,
    Written,
)
from oplens.engine.build.generator_child import Child, Failure, Generator
from oplens.engine.build.snapshots import Snapshot, digest_of
from oplens.engine.lint.diagnostics import Diagnostic, Severity
from oplens.engine.lint.suppression import without_ignored
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.files import cache_folder
from oplens.engine.workspace.workspace import Workspace
from oplens_codegen.drivers.installing import is_current

_Analysis = TypeVar("_Analysis", bound=Analysis)

UP_TO_DATE = Skipped("the generated files are up to date", has_errors=False)


class Builder(ABC):
    """Generates from one file as it is saved, and remembers what it last built.

    Methods that take no time are called on the event loop. Any may raise UserError.
    """

    folder_name: str
    """The last part of the default folder, which is how C++ includes its files."""
    splits_by_operator = False
    """If not, each generated file covers all operators, and `only` changes nothing."""
    wide_files: Collection[str] = ()
    """The generated files that most of a build includes."""

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.path = path
        self.shown = workspace
        self.disk = Workspace(workspace.dialects, workspace.overrides)
        """The workspace as it is saved, without the editor's buffers."""
        self._analyses: dict[Path, Any] = {}
        self._baseline: Snapshot | None = None
        self._suspects: set[str] = set()
        """The families that have changed since the last run that succeeded."""
        self._is_prepared = False
        self._spare: Child | None = None
        self._busy: set[Child] = set()

    @abstractmethod
    def inputs(self) -> Sequence[Path]:
        """The files whose saving calls for a build, this one among them."""

    @abstractmethod
    def files_of(self, operator: str, options: BuildOptions) -> Sequence[Path]:
        """The generated files of an operator that exist now, the most telling first."""

    @abstractmethod
    def generator(self) -> Generator:
        """Raises UserError, which says what was looked for."""

    @abstractmethod
    def snapshot(self, generator: Generator, options: BuildOptions) -> Snapshot: ...

    def refresh(self) -> None:
        """Brings `disk` up to date."""
        self.disk.overrides = self.shown.overrides
        self.disk.files.refresh()

    def saved_analysis(self, path: Path, kind: type[_Analysis]) -> _Analysis:
        """Starts from the editor's analysis, which has mostly done the work already."""
        is_open = path in self.shown.files.open
        known = self.shown.read(path, kind) if is_open else self._analyses.get(path)
        buffer = self.disk.files.saved(path)
        if known and known.buffer.text == buffer.text:
            buffer = known.buffer
        analysis = self._analyses[path] = self.disk.analyse(path, kind, buffer, known)
        return analysis

    def folder(self, options: BuildOptions) -> Path:
        if options.out:
            return Path(os.path.abspath(options.out))
        return cache_folder() / "builds" / _key_of(self.main_input()) / self.folder_name

    def main_input(self) -> Path:
        """Files that are built together have the same one, and so the same default folder."""
        return self.path

    async def prepare(self, options: BuildOptions) -> None:
        """Notes the saved text as the one to compare with, and readies a child for the next save.

        This runs the generator's code, so it is only for a user who has switched builds on.
        """
        self._is_prepared = True
        self.refresh()
        generator = self.generator()
        spare = await self._keep_spare(generator)
        self._baseline = self._baseline or self.snapshot(generator, options)
        await spare.ready()

    async def close(self) -> None:
        children = [*self._busy, *filter(None, [self._spare])]
        self._is_prepared, self._spare = False, None
        await asyncio.gather(*(child.stop() for child in children))

    async def build(
        self,
        options: BuildOptions,
        report: Callable[[Event], None],
        *,
        only: Sequence[str] = (),
        force: bool = False,
    ) -> Result:
        """First the changed operators, if it knows which they are; then everything.

        `only` names operators whose headers are all that is wanted. `force` builds even if the
        meaning is unchanged. Cancelling it ends the generator's process group before it returns.
        """
        self.refresh()
        generator = self.generator()
        try:
            # The child loads the generator while we analyse.
            await self._keep_spare(generator)
            snapshot = self.snapshot(generator, options)
            if reason := self._errors_in(snapshot):
                return Skipped(reason, has_errors=True)
            run = _Run(generator, snapshot, self.folder(options), report)
            if only and self.splits_by_operator:
                result = await self._build_only(run, only)
            else:
                result = await self._build_all(run, force)
            return snapshot.after_failure(result) if isinstance(result, Failed) else result
        finally:
            if not self._is_prepared and (spare := self._spare):
                self._spare = None
                await spare.stop()

    def _errors_in(self, snapshot: Snapshot) -> str | None:
        for path, analysis in snapshot.analyses.items():
            selects = self.disk.settings(path).selects
            found = chain(analysis.diagnostics(), snapshot.errors_across(path))
            selected = (each for each in found if selects(each.rule))
            kept = without_ignored(selected, analysis)
            if errors := [each for each in kept if each.rule.severity is Severity.ERROR]:
                first = min(errors, key=lambda each: each.span)
                line = analysis.buffer.line_number(first.span.start)
                count = f"{len(errors)} errors, the first" if errors[1:] else "an error"
                return f"{path.name} has {count} on line {line}: {first.message}"
        return None

    async def _build_only(self, run: _Run, operators: Sequence[str]) -> Result:
        families = run.snapshot.families_named(operators)
        scope = run.snapshot.files_of(families)
        outcome = await self._work(run.quietly(), run.snapshot.slice_task(families), scope=scope)
        if isinstance(outcome, Failure) and outcome.origin:
            # The cut itself may be what the generator refuses, so the whole file decides.
            outcome = await self._work(run, run.snapshot.slice_task(None), scope=scope)
        if isinstance(outcome, Failure):
            return await self._explain(run, outcome, families)
        return self._described(outcome, operators)

    async def _build_all(self, run: _Run, force: bool) -> Result:
        snapshot = run.snapshot
        families = snapshot.changed_since(self._baseline) if self._baseline else set()
        self._suspects |= families
        early = await self._build_slice(run, families) if families and snapshot.has_slices else None
        self._baseline = snapshot
        fingerprint = digest_of([run.generator, await asyncio.to_thread(snapshot.fingerprint)])
        if not force and await asyncio.to_thread(is_current, run.folder, fingerprint):
            return UP_TO_DATE
        run.report(Progress(f"Running {run.generator.name}", 0.0))
        outcome = await self._work(run, snapshot.full_task(), fingerprint=fingerprint)
        if isinstance(outcome, Failure):
            return await self._explain(run, outcome, self._suspects)
        self._suspects.clear()
        if early:
            changed = sorted({*early.changed, *outcome.changed}.difference(outcome.removed))
            unchanged = outcome.unchanged + len(outcome.changed) - len(changed)
            removed = sorted({*early.removed, *outcome.removed})
            outcome = Written(run.folder, tuple(changed), tuple(removed), unchanged)
        return self._described(outcome, ())

    async def _build_slice(self, run: _Run, families: set[str]) -> Written | None:
        """A failure is left for the full run to confirm, as the cut itself may be the cause."""
        names = run.snapshot.operators_of(families)
        run.report(Progress("Generating the changed operators"))
        outcome = await self._work(
            run.quietly(),
            run.snapshot.slice_task(families),
            scope=run.snapshot.files_of(families),
            on_installed=lambda done: run.report(self._described(done, names)),
        )
        return outcome if isinstance(outcome, Written) else None

    async def _explain(self, run: _Run, failure: Failure, suspects: set[str]) -> Failed:
        async def fails(entries: list[int]) -> bool:
            again = await self._work(run.quietly(), run.snapshot.trial_task(entries), trial=True)
            return isinstance(again, Failure) and again.origin == failure.origin

        if failure.place:
            place = run.snapshot.place_at(*failure.place)
        else:
            place = next(filter(None, map(run.snapshot.place_named, failure.operators)), None)
        if place is None and failure.origin:
            run.report(Progress("Looking for the entry at fault"))
            families: dict[str, list[int]] = {}
            for entry, key in enumerate(run.snapshot.family_keys()):
                families.setdefault(key, []).append(entry)
            likely = [entries for key, entries in families.items() if key in suspects]
            index = await _narrow(list(families.values()), likely, fails)
            place = None if index is None else run.snapshot.place_of(index)
        message = f"{run.generator.name} failed: {run.snapshot.summary(failure.message)}"
        if failure.origin:
            message += f" ({failure.origin})"
        if place is None:
            return Failed(message, {})
        return Failed(message, {place[0]: [Diagnostic(run.snapshot.rule, place[1], message)]})

    def _described(self, done: Written, operators: Sequence[str]) -> Written:
        wide = tuple(name for name in done.changed if name in self.wide_files)
        return done._replace(operators=tuple(operators), wide=wide)

    async def _work(
        self,
        run: _Run,
        task: Mapping[str, object],
        *,
        scope: Sequence[str] | None = None,
        fingerprint: str = "",
        trial: bool = False,
        on_installed: Callable[[Written], None] = lambda done: None,
    ) -> Written | Failure:
        job = {
            "task": task,
            "folder": str(run.folder),
            "staging": str(cache_folder() / "staging" / _key_of(run.folder)),
            "scope": scope,
            "fingerprint": fingerprint,
            "trial": trial,
        }
        child = await self._keep_spare(run.generator)
        self._spare = None
        self._busy.add(child)
        try:
            # The next save needs a child too, but loading one must not slow a slice down.
            if self._is_prepared and scope is None:
                await self._keep_spare(run.generator)
            return await child.work(job, run.report, on_installed)
        finally:
            await child.stop()
            self._busy.discard(child)
            if self._is_prepared:
                await self._keep_spare(run.generator)

    async def _keep_spare(self, generator: Generator) -> Child:
        """A child does one job, as generators keep state in their modules."""
        while (old := self._spare) and not (old.generator == generator and old.is_running):
            self._spare = None
            await old.stop()
        self._spare = self._spare or Child(generator)
        return self._spare


@dataclass(frozen=True)
class _Run:
    generator: Generator
    snapshot: Snapshot
    folder: Path
    report: Callable[[Event], None]

    def quietly(self) -> _Run:
        return replace(self, report=lambda event: None)


def _key_of(path: Path) -> str:
    return digest_of(os.path.realpath(path))[:16]


async def _narrow(
    families: Sequence[Sequence[int]],
    suspects: Sequence[Sequence[int]],
    fails: Callable[[list[int]], Awaitable[bool]],
) -> int | None:
    """The index of the entry on which a generator fails, found by running it on ever fewer.

    None if the failure needs no entry, or those of several families.
    """

    async def fail(some: Sequence[Sequence[int]]) -> bool:
        return await fails(sorted(index for family in some for index in family))

    if not families or await fail([]):
        return None
    left = suspects if suspects and await fail(suspects) else families
    while len(left) > 1:
        first, second = left[: len(left) // 2], left[len(left) // 2 :]
        if await fail(first):
            left = first
        elif await fail(second):
            left = second
        else:
            return None
    # Entries of a family need each other, so drop only those without which it still fails.
    needed = list(left[0])
    for index in left[0]:
        others = [each for each in needed if each != index]
        if others and await fails(others):
            needed = others
    return needed[-1]
