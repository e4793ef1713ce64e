"""Runs one build, and tells the terminal how it goes."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from oplens.cli import formats
from oplens.cli.outcome import Outcome, short_name
from oplens.cli.progress import ProgressLine
from oplens.cli.terminal import emit, printable, tell
from oplens.cli.walking import Source
from oplens.engine.build.builder import BuildOptions, Event, Failed, Progress, Skipped, Written
from oplens.engine.build.driver_builder import Builder
from oplens.engine.dialect.host import Host, Report
from oplens.engine.lint.diagnostics import Diagnostic, Severity
from oplens_grammar.tokens import counted

_MOST_FILES_LISTED = 40


@dataclass
class BuildRun:
    source: Source
    workspace: Host
    builder: Builder
    options: BuildOptions
    only: Sequence[str]
    verbose: bool

    async def once(self, *, force: bool) -> int:
        """Returns the exit status."""
        line = ProgressLine()
        told: list[Written] = []
        clock = asyncio.create_task(_keep_time(line))
        try:
            report = partial(self._report, line, told)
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
        if result not in told:
            self._written(result, line)
        return 0

    def _report(self, line: ProgressLine, told: list[Written], event: Event) -> None:
        if isinstance(event, Progress):
            line.update(*event)
        elif isinstance(event, Written):
            line.clear()
            told.append(event)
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
