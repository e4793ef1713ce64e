"""The builds of one file: one at a time, the newest replacing any that is under way."""

from __future__ import annotations

import asyncio
import logging
import shlex
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from oplens.engine.build.builder import Event, Failed, Log, Progress, Result, Skipped, Written
from oplens.engine.build.compiler_output import CompilerOutput, fraction_done, plain
from oplens.engine.build.driver_builder import UP_TO_DATE, Builder
from oplens.engine.build.snapshots import digest_of
from oplens.engine.dialect.dialect import AnyDialect
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Severity
from oplens.lsp.build.findings import BuildFindings, from_compiler, from_generator
from oplens.lsp.build.progress import BuildProgress, impact
from oplens.lsp.build.status import BuildStatus, State
from oplens.lsp.state.folders import Folder
from oplens.lsp.wire.protocol import Connection
from oplens.lsp.wire.uris import real_path
from oplens_codegen import processes
from oplens_grammar.text import BOM

_log = logging.getLogger(__name__)

_UNTRUSTED = "nothing is built in a workspace that is not trusted"
_REPLACED = "Replaced by a newer build"
_Outcome = tuple[State, str]
_Work = Callable[[BuildProgress], Awaitable[_Outcome | None]]


class Job:
    def __init__(
        self,
        connection: Connection,
        findings: BuildFindings,
        path: Path,
        folder: Folder,
        dialect: AnyDialect,
        builder: Builder,
    ) -> None:
        self.path = path
        self.folder = folder
        self.status = BuildStatus(connection, path.as_uri())
        self.token: str | None = None
        self._connection = connection
        self._findings = findings
        self._dialect = dialect
        self._builder = builder
        # Whoever holds it may use the builder, so a build starts once the last one's child is gone.
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._running: asyncio.Task[None] | None = None
        self._preparing: asyncio.Task[None] | None = None
        self._built_with = folder.build
        self._generated_from: dict[str | None, str] = {}
        """The `_saved_state` of each operator's last build. None stands for all the others."""
        self._was_started = False
        self._last_outcome: _Outcome = "idle", ""
        self._command_failure: _Outcome | None = None
        # What a replaced build leaves for the next, even if that one's save changed nothing.
        self._owes_build = self._owes_force = self._owes_command = False

    def reads(self, path: Path) -> bool:
        return real_path(path) in map(real_path, self._inputs())

    def is_current(self, operator: str) -> bool:
        """Whether its generated files are known to come from the saved text."""
        states = self._generated_from
        return states.get(operator, states.get(None)) == self._saved_state()

    def plea_to_save(self) -> str | None:
        files = self.folder.workspace.files
        for path in self._inputs():
            # Editors drop a byte-order mark and even out line ends, and neither is a change.
            if path in files.open:
                shown = files.buffer(path).text.removeprefix(BOM)
                if shown.splitlines() != _saved_text(path).splitlines():
                    return f"the generated code is out of date; save {path.name} first"
        return None

    def look_around(self) -> None:
        status, settings, workspace = self.status, self.folder.build, self.folder.workspace
        try:
            is_ours = not workspace.settings(self.path).excludes(self.path)
            status.toolchain = self._dialect.toolchain(self.path, workspace)
        except UserError:
            is_ours, status.toolchain = False, None
        has_generator = status.toolchain is None or status.toolchain.can_build
        status.can_build = settings.trusted and is_ours and has_generator
        status.on_save = settings.on_save and is_ours

    def follow_editor(self, uri: str | None) -> None:
        """`uri` is None while the file is closed."""
        status, could_build, was_on = self.status, self.status.can_build, self.status.on_save
        status.uri = uri or status.uri
        self.look_around()
        if not self.folder.build.trusted or (was_on and not status.on_save):
            self.cancel()
        if status.can_build and not could_build and status.state == "unavailable":
            status.state, status.message = "idle", ""
        if uri and status.on_save and status.can_build:
            # Merely looking at a file must not run the generator beside it, which is anyone's code.
            is_welcome = self.folder.build.declared_trusted or self._was_started
            if not self._preparing and self.folder.path and is_welcome:
                self._preparing = self._spawn(self._prepare)
        elif self._preparing:
            self._preparing = None
            self._spawn(self._rest)
        status.send()

    def build_on_save(self) -> None:
        self.look_around()
        if self.status.on_save:
            self._owes_build = True
            self._start(partial(self._build, None), is_asked_for=False)

    def build_now(self) -> None:
        """Raises UserError."""
        self._demand_trust()
        self._owes_build = self._owes_force = True
        self._start(partial(self._build, None), is_asked_for=True)

    def existing_files_of(self, operator: str) -> Sequence[Path]:
        """Raises UserError."""
        return self._builder.files_of(operator, self.folder.build.options)

    async def files_of(self, operator: str) -> Sequence[Path]:
        """Generates them if need be, ahead of a build that is under way. Raises UserError."""
        self.look_around()
        # A build that is under way will renew them, and one that failed has tried.
        may_renew = self.status.can_build and self.status.state not in ("building", "failed")
        files = self.existing_files_of(operator)
        if files and (self.is_current(operator) or not may_renew):
            return files
        self._demand_trust()
        ready = asyncio.Event()
        task = self._start(partial(self._build, (operator, ready)), is_asked_for=True)
        task.add_done_callback(lambda _: ready.set())
        await ready.wait()
        return self.existing_files_of(operator)

    def cancel(self) -> None:
        self._owes_build = self._owes_force = False
        if self._interrupt():
            self._log_end("Cancelled")
            self.status.set("cancelled", "Cancelled")

    def retire(self) -> asyncio.Task[None]:
        self.cancel()
        if self._preparing:
            self._preparing.cancel()
        for source in ("generator", "compiler"):
            self._findings.replace((self, source), ())
        return self._spawn(self._builder.close)

    def _inputs(self) -> Sequence[Path]:
        with suppress(UserError):
            return self._builder.inputs()
        return [self.path]

    def _saved_state(self) -> str:
        return digest_of([self.folder.build.options, *map(_saved_text, self._inputs())])

    def _error_in_dependents(self) -> str | None:
        """The generators that have run need not be those that read the broken file."""
        roots = filter(None, [self.folder.path])
        for report in self.folder.workspace.dependents_of(self.path, roots):
            for found in report.diagnostics:
                if found.rule.severity is Severity.ERROR:
                    where = f"{report.path.name}:{report.buffer.line_number(found.span.start)}"
                    return f"A file that depends on it has an error. {where}: {found.message}"
        return None

    def _demand_trust(self) -> None:
        if not self.folder.build.trusted:
            raise UserError(_UNTRUSTED)

    def _log_end(self, message: str) -> None:
        name = self.path.name
        _log.info("%s", message if message.startswith(f"{name} ") else f"{name}: {message}")

    def _spawn(self, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        async def in_turn() -> None:
            async with self._turn:
                try:
                    await work()
                except Exception:
                    _log.exception("Work on the build of %s failed", self.path)

        task = asyncio.ensure_future(in_turn())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _interrupt(self) -> bool:
        """A task is cancelled only once, as a second time would cut its cleaning up short."""
        running, self._running, self.token = self._running, None, None
        return bool(running and running.cancel())

    def _start(self, work: _Work, *, is_asked_for: bool) -> asyncio.Task[None]:
        if self._interrupt():
            self._log_end(_REPLACED)
        if self.status.state != "building":
            self._last_outcome = self.status.state, self.status.message
        self._was_started = True
        self._running = self._spawn(partial(self._run, work, is_asked_for))
        self.look_around()
        self.status.set("building", "Starting")
        return self._running

    async def _prepare(self) -> None:
        try:
            if self.folder.build.on_save:
                await self._builder.prepare(self.folder.build.options)
        except UserError as error:
            if not self._running:
                self.status.set("unavailable", str(error))

    async def _rest(self) -> None:
        """Ends the child that waits for the next save."""
        await self._builder.close()
        self._builder = self._dialect.builder(self.path, self.folder.workspace) or self._builder

    async def _run(self, work: _Work, is_asked_for: bool) -> None:
        progress = BuildProgress(self._connection, f"Building {self.path.name}")
        self.token = progress.token
        state: State
        try:
            self._demand_trust()
            outcome = await work(progress)
            state, message = outcome or self._last_outcome
            is_asked_for &= outcome is not None
            is_built = state == "succeeded" or message == UP_TO_DATE.reason
            if is_built and (error := self._error_in_dependents()):
                state, message = "failed", error
        except asyncio.CancelledError:
            progress.end(_REPLACED if self._running else "Cancelled")
            raise
        except UserError as error:
            state, message = "unavailable", str(error)
        except Exception:
            _log.exception("Building %s failed", self.path)
            state, message = "failed", "could not build; the log has the details of this bug"
        progress.end(message)
        self._log_end(message)
        self._running = self.token = None
        self._owes_build = self._owes_force = False
        self.status.set(state, message)
        if is_asked_for and state != "succeeded" and not self.status.is_up_to_date:
            self._connection.pop_up(message)

    async def _build(
        self, first: tuple[str, asyncio.Event] | None, progress: BuildProgress
    ) -> _Outcome | None:
        """`first` is an operator whose files someone is waiting for.

        None if only that was wanted and it was refused, which says nothing about the build.
        """
        if first:
            try:
                result = await self._generate(progress, only=first[:1])
            except UserError as error:
                self._connection.pop_up(self.plea_to_save() or str(error))
                if not self._owes_build:
                    return None
            if not self._owes_build:
                return _outcome(result)
            first[1].set()
        settings = self.folder.build
        self._owes_command |= settings.command != self._built_with.command
        result = await self._generate(progress, force=self._owes_force)
        self._built_with, self._owes_force = settings, False
        if isinstance(result, Written):
            self._owes_command = True
        elif result is UP_TO_DATE and self._command_failure and not self._owes_command:
            return self._command_failure
        elif isinstance(result, Failed) or result.has_errors or not self._owes_command:
            return _outcome(result)
        self._findings.replace((self, "compiler"), ())
        state, message = _outcome(result)
        if settings.command:
            state, verdict = await self._compile(settings.command, progress)
            message = f"{message.rstrip('.')}. {verdict}"
        self._owes_command = False
        self._command_failure = (state, message) if state == "failed" else None
        return state, message

    async def _generate(
        self, progress: BuildProgress, *, only: Sequence[str] = (), force: bool = False
    ) -> Result:
        task = self._running

        def report(event: Event) -> None:
            if isinstance(event, Log):
                progress.log(event.line)
            elif isinstance(event, Progress):
                self._owes_command |= not only
                progress.report(*event)
                if task is self._running:
                    self.status.set("building", event.message)
            else:
                self.status.send(event)

        options, saved = self.folder.build.options, self._saved_state()
        result = await self._builder.build(options, report, only=only, force=force)
        if isinstance(result, Written) and result.operators:
            self._generated_from |= dict.fromkeys(result.operators, saved)
        elif isinstance(result, Written) or result is UP_TO_DATE:
            self._generated_from = {None: saved}
        if isinstance(result, Written):
            self.status.send(result)
        found = result.diagnostics if isinstance(result, Failed) else {}
        self._findings.replace((self, "generator"), from_generator(found))
        return result

    async def _compile(self, command: Sequence[str], progress: BuildProgress) -> _Outcome:
        self._demand_trust()
        folder, name = self.folder.path or self.path.parent, Path(command[0]).name
        output = CompilerOutput(command, folder)

        def read(line: str) -> None:
            progress.log(line := plain(line))
            output.feed(line)
            if (done := fraction_done(line)) is not None:
                progress.report(f"Running {name}: {done:.0%}", None)

        progress.log(f"$ {shlex.join(command)}")
        progress.report(f"Running {name}", None)
        self.status.set("building", f"Running {name}")
        try:
            code = await processes.run(command, read, cwd=folder)
        except OSError as error:
            return "failed", f"Cannot run {command[0]}: {error.strerror or error}"
        self._findings.replace((self, "compiler"), from_compiler(output.messages))
        if code == 0:
            return "succeeded", f"{name} succeeded"
        errors = [each.main for each in output.messages if each.severity is Severity.ERROR]
        where = "; see the log"
        if errors:
            where = f": {errors[0].path.name}:{errors[0].line}: {errors[0].text}"
        return "failed", f"{name} exited with {code}{where}"


def _outcome(result: Result) -> _Outcome:
    if isinstance(result, Skipped):
        return "skipped", result.reason
    if isinstance(result, Failed):
        return "failed", result.message
    return "succeeded", impact(result)


def _saved_text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text("utf-8-sig", errors="replace")
    return ""
