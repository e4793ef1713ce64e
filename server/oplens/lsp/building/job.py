"""The builds of one file: one at a time, the newest replacing any that is under way."""

from __future__ import annotations

import asyncio
import logging
import shlex
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from oplens.engine.building.builder import (
    Builder,
    Event,
    Failed,
    Log,
    Progress,
    Result,
    Skipped,
    Written,
)
from oplens.engine.building.compiler_output import CompilerOutput, fraction_done, plain
from oplens.engine.diagnostics import Severity
from oplens.engine.dialect import Dialect
from oplens.engine.errors import UserError
from oplens.lsp.building.findings import BuildFindings, from_compiler, from_generator
from oplens.lsp.building.progress import BuildProgress, impact
from oplens.lsp.building.status import BuildStatus, State
from oplens.lsp.folders import Folder
from oplens.lsp.messages import pop_up
from oplens.lsp.protocol import Connection
from oplens.lsp.uris import real_path
from oplens_codegen import processes

_log = logging.getLogger(__name__)

_UNTRUSTED = "nothing is built in a workspace that is not trusted"
_REPLACED = "Replaced by a newer build"
_Outcome = tuple[State, str]


class Job:
    def __init__(
        self,
        connection: Connection,
        findings: BuildFindings,
        path: Path,
        folder: Folder,
        dialect: Dialect,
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
        # What a replaced build leaves for the next, even if that one's save changed nothing.
        self._owes_build = self._owes_force = self._owes_command = False

    def reads(self, path: Path) -> bool:
        inputs: Sequence[Path] = [self.path]
        with suppress(UserError):
            inputs = self._builder.inputs()
        return real_path(path) in map(real_path, inputs)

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
            # Merely looking at a file from elsewhere must not run the generator beside it.
            if not self._preparing and self.folder.path:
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

    async def files_of(self, operator: str) -> Sequence[Path]:
        """Generates them if need be, ahead of a build that is under way. Raises UserError."""
        options = self.folder.build.options
        if files := self._builder.files_of(operator, options):
            return files
        self._demand_trust()
        ready = asyncio.Event()
        task = self._start(partial(self._build, (operator, ready)), is_asked_for=True)
        task.add_done_callback(lambda _: ready.set())
        await ready.wait()
        return self._builder.files_of(operator, options)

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

    def _start(
        self, work: Callable[[BuildProgress], Awaitable[_Outcome]], *, is_asked_for: bool
    ) -> asyncio.Task[None]:
        if self._interrupt():
            self._log_end(_REPLACED)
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

    async def _run(
        self, work: Callable[[BuildProgress], Awaitable[_Outcome]], is_asked_for: bool
    ) -> None:
        progress = BuildProgress(self._connection, f"Building {self.path.name}")
        self.token = progress.token
        state: State
        try:
            self._demand_trust()
            state, message = await work(progress)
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
        if is_asked_for and state != "succeeded":
            pop_up(self._connection, message)

    async def _build(
        self, first: tuple[str, asyncio.Event] | None, progress: BuildProgress
    ) -> _Outcome:
        """`first` is an operator whose files someone is waiting for."""
        if first:
            if not self._owes_build:
                return _outcome(await self._generate(progress, only=first[:1]))
            try:
                await self._generate(progress, only=first[:1])
            except UserError as error:
                pop_up(self._connection, str(error))
            first[1].set()
        settings = self.folder.build
        self._owes_command |= settings.command != self._built_with.command
        result = await self._generate(progress, force=self._owes_force)
        self._built_with, self._owes_force = settings, False
        if isinstance(result, Written):
            self._owes_command = True
        elif isinstance(result, Failed) or result.has_errors or not self._owes_command:
            return _outcome(result)
        self._findings.replace((self, "compiler"), ())
        state, message = _outcome(result)
        if settings.command:
            state, verdict = await self._compile(settings.command, progress)
            message = f"{message.rstrip('.')}. {verdict}"
        self._owes_command = False
        return state, message

    async def _generate(
        self, progress: BuildProgress, *, only: Sequence[str] = (), force: bool = False
    ) -> Result:
        task, reported = self._running, None

        def report(event: Event) -> None:
            nonlocal reported
            if isinstance(event, Log):
                progress.log(event.line)
            elif isinstance(event, Progress):
                self._owes_command |= not only
                progress.report(*event)
                if task is self._running:
                    self.status.set("building", event.message)
            elif event is not reported:
                reported = event
                self.status.send(event)

        options = self.folder.build.options
        result = await self._builder.build(options, report, only=only, force=force)
        if isinstance(result, Written):
            report(result)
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
