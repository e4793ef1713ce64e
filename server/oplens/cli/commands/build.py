"""`oplens build`."""

from __future__ import annotations

import asyncio
import gc
import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from oplens.cli import formats
from oplens.cli.interrupting import run_until_interrupted
from oplens.cli.options import add_common_options, open_workspace
from oplens.cli.outcome import Outcome, short_name
from oplens.cli.progress import ProgressLine
from oplens.cli.sources import declaring_source, dialect_of
from oplens.cli.terminal import complain, emit, printable, tell
from oplens.cli.walking import Source
from oplens.engine.build.builder import (
    FLAGS,
    BuildOptions,
    Event,
    Failed,
    Progress,
    Skipped,
    Written,
)
from oplens.engine.build.driver_builder import Builder
from oplens.engine.dialect.host import Host, Report
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic, Severity
from oplens.engine.workspace.files import stamp_of
from oplens_grammar.tokens import counted

_POLL_SECONDS = 0.1
_MOST_FILES_LISTED = 40


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the file to generate from")
    add("--out", metavar="DIR", help="where to write (default: a cache folder for this file)")
    add(
        "--only",
        action="append",
        default=[],
        metavar="OP",
        help="write just this operator's headers, in DIR/ops/; may be repeated",
    )
    add("--watch", action="store_true", help="build again whenever an input is saved")
    add("--force", action="store_true", help="build even if the output is up to date")
    add("--verbose", action="store_true", help="list every file, and show the generator's output")
    group = parser.add_argument_group("generator options")
    for flag, summary in FLAGS.items():
        if flag in BuildOptions().flags:
            group.add_argument(
                f"--{flag}", dest=flag, action=BooleanOptionalAction, default=True, help=summary
            )
        else:
            group.add_argument(f"--{flag}", dest=flag, action="store_true", help=summary)
    add_common_options(parser)


def run(arguments: Namespace) -> int:
    workspace = open_workspace(arguments)
    source = declaring_source(arguments.file, workspace)
    dialect = dialect_of(source, workspace)
    builder = dialect.builder(source.path, workspace)
    if builder is None:
        raise UserError(f"{source.name}: nothing is generated from a {dialect.title}")
    out = None if arguments.out is None else Path(os.path.abspath(arguments.out))
    options = BuildOptions(out, frozenset(flag for flag in FLAGS if getattr(arguments, flag)))
    job = _BuildRun(source, workspace, builder, options, arguments.only, arguments.verbose)
    return run_until_interrupted(job.run(watch=arguments.watch, force=arguments.force))


@dataclass
class _BuildRun:
    source: Source
    workspace: Host
    builder: Builder
    options: BuildOptions
    only: Sequence[str]
    verbose: bool

    async def run(self, *, watch: bool, force: bool) -> int:
        try:
            if watch:
                await self._watch(force)
            return await self._once(force)
        finally:
            await self.builder.close()

    async def _watch(self, force: bool) -> None:
        """Until it is cancelled. A save replaces the running build."""
        gc.enable()
        await self.builder.prepare(self.options)
        inputs = self.builder.inputs()
        while True:
            seen = _stamps(inputs)
            build = asyncio.create_task(self._then_wait(force))
            try:
                while (now := _stamps(inputs)) == seen:
                    await asyncio.sleep(_POLL_SECONDS)
            finally:
                build.cancel()
                await asyncio.wait([build])
            # An editor may save in several steps.
            while now != seen:
                await asyncio.sleep(_POLL_SECONDS / 4)
                seen, now = now, _stamps(inputs)
            self.workspace.files.refresh()
            force = False
            with suppress(UserError):
                inputs = self.builder.inputs()

    async def _then_wait(self, force: bool) -> None:
        try:
            await self._once(force)
        except UserError as error:
            complain(str(error))
        tell("Watching for changes; press Ctrl-C to stop.")

    async def _once(self, force: bool) -> int:
        """Returns the exit status."""
        line = ProgressLine()
        clock = asyncio.create_task(_keep_time(line))
        try:
            report = partial(self._report, line)
            result = await self.builder.build(self.options, report, only=self.only, force=force)
        finally:
            clock.cancel()
            line.clear()
        if isinstance(result, Skipped):
            if result.has_errors:
                self._show(self._errors())
            tell(result.reason)
            return int(result.has_errors)
        if isinstance(result, Failed):
            self._show(result.diagnostics)
            for text in result.message.splitlines():
                tell(text)
            return 1
        self._written(result, line)
        return 0

    def _report(self, line: ProgressLine, event: Event) -> None:
        if isinstance(event, Progress):
            line.update(*event)
        elif isinstance(event, Written):
            line.clear()
            self._written(event, line)
        elif self.verbose:
            line.clear()
            tell(event.line)

    def _written(self, written: Written, line: ProgressLine) -> None:
        folder = Path(short_name(written.folder))
        files = [f"wrote {folder / name}" for name in written.changed]
        files += [f"removed {folder / name}" for name in written.removed]
        if self.verbose or len(files) <= _MOST_FILES_LISTED:
            emit("".join(f"{printable(each)}\n" for each in files))
        counts = f"{counted(len(written.changed), 'file')} written"
        counts += f", {len(written.removed)} removed" if written.removed else ""
        what = "The operator's headers" if written.operators else "Generated"
        tell(f"{what} in {folder}: {counts}, {written.unchanged} unchanged ({line.seconds:.1f} s).")
        if written.wide and written.unchanged:
            tell(f"Expect a wide rebuild: most sources include {', '.join(written.wide)}.")

    def _errors(self) -> dict[Path, list[Diagnostic]]:
        existing = filter(self.workspace.files.exists, self.builder.inputs())
        return {
            report.path: [d for d in report.diagnostics if d.rule.severity is Severity.ERROR]
            for report in filter(None, map(self.workspace.check, existing))
        }

    def _show(self, diagnostics: Mapping[Path, Sequence[Diagnostic]]) -> None:
        outcome = Outcome()
        for path, found in diagnostics.items():
            if found and (analysis := self.workspace.analysis(path)):
                name = self.source.name if path == self.source.path else short_name(path)
                report = Report(path, analysis.buffer, list(found))
                outcome.add_report(name, report, analysis, self.workspace.files)
        emit(formats.render("text", outcome))


async def _keep_time(line: ProgressLine) -> None:
    while True:
        await asyncio.sleep(0.25)
        line.redraw()


def _stamps(paths: Sequence[Path]) -> list[object]:
    return list(map(stamp_of, paths))
