"""Our side of a child that runs a driver (see `oplens_codegen.drivers.harness`)."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from oplens.engine.build.builder import Event, Log, Progress, Written
from oplens.engine.errors import UserError
from oplens.engine.workspace.files import cache_folder
from oplens_codegen.drivers import launch
from oplens_codegen.drivers.harness import MARK
from oplens_codegen.interpreters import environment_for
from oplens_codegen.processes import Process


class Generator(NamedTuple):
    """All that a child depends on before it is given a job."""

    name: str
    driver: str
    """The module that has the `Driver` class."""
    python: Path
    root: Path
    """The folder that holds the generator's package."""
    stamp: str
    """Changes when the generator's source does."""
    package: Path | None = None
    """The generator's own folder, where `root` holds only a package that it builds on."""


class Failure(NamedTuple):
    message: str
    origin: str | None
    """Where in the generator it was raised; None if the child just died."""
    place: tuple[str, int] | None = None
    """The name of an input and a line in it, counted from 1."""
    operators: Sequence[str] = ()
    """Those that it may have been working on, the likeliest first."""


class Child(Process):
    """Loads the generator at once, and then does one job. Any method may raise UserError."""

    def __init__(self, generator: Generator) -> None:
        self.generator = generator
        setup = {"root": str(generator.root), "bytecode": str(cache_folder() / "bytecode")}
        if generator.package:
            setup["package"] = str(generator.package)
        script = Path(launch.__file__)
        try:
            super().__init__(
                [str(generator.python), "-B", str(script), generator.driver, json.dumps(setup)],
                cwd=script.parent,
                env=environment_for(generator.root),
                takes_input=True,
            )
        except OSError as error:
            raise UserError(self._unusable(str(error.strerror or error))) from None
        self._early_output: list[str] = []
        self._greeting = asyncio.ensure_future(self._next_message(self._early_output.append))

    async def ready(self) -> bool:
        """False if it was killed before it could say."""
        message = await asyncio.shield(self._greeting)
        name, python = self.generator.name, self.generator.python
        root = self.generator.package or self.generator.root
        if message is None:
            status = await self.stop()
            if status < 0:
                return False
            said = [line for line in self._early_output if line.strip()]
            raise UserError(self._unusable(said[-1] if said else f"it ended with status {status}"))
        if message["kind"] == "missing":
            names = message["names"]
            raise UserError(
                f"the {name} in {root} needs {' and '.join(names)}, which {python} lacks; run "
                f"`{python} -m pip install {' '.join(names)}`, or choose another interpreter "
                "with --python or the editor's `python` setting"
            )
        if message["kind"] == "unable":
            raise UserError(f"{root}: {' '.join(message['message'].split())}")
        return True

    async def work(
        self,
        job: Mapping[str, object],
        report: Callable[[Event], None],
        on_installed: Callable[[Written], None],
    ) -> Written | Failure:
        """`on_installed` is called before the child tidies up."""
        outcome: Written | Failure | None = None
        if await self.ready():
            self.give_input(json.dumps(job).encode())
        while message := await self._next_message(lambda line: report(Log(line))):
            kind = message.pop("kind")
            if kind == "progress":
                report(Progress(**message))
            elif kind == "installed":
                changed, removed = tuple(message["changed"]), tuple(message["removed"])
                outcome = Written(Path(str(job["folder"])), changed, removed, message["unchanged"])
                on_installed(outcome)
            elif kind == "failed":
                outcome = Failure(**message)
            elif outcome is None:
                raise UserError(f"cannot write the generated files: {message['message']}")
        status = await self.stop()
        ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return outcome or Failure(f"its process {ending}", None)

    async def _next_message(self, log: Callable[[str], None]) -> dict[str, Any] | None:
        while (line := await self.read_line()) is not None:
            output, mark, message = line.partition(MARK)
            if output or not mark:
                log(output)
            # A kill can cut a message short.
            if mark and message.endswith("}"):
                return dict(json.loads(message))
        return None

    def _unusable(self, reason: str) -> str:
        return (
            f"cannot run {self.generator.name} with {self.generator.python}: {reason}; choose a "
            "Python interpreter with --python or the editor's `python` setting"
        )
