"""What the fronts need in order to run a dialect's generator."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from oplens.engine.diagnostics import Diagnostic


@dataclass(frozen=True)
class BuildOptions:
    """Only ever from the command line or the editor's own settings, never from a repository."""

    out: Path | None = None
    """None for a cache folder that belongs to the file."""
    flags: frozenset[str] = frozenset({"per-operator-headers"})
    """Of `FLAGS`. A generator passes over those that it does not know."""


FLAGS = {
    "per-operator-headers": "write a set of headers for each operator",
    "mps": "generate for MPS too",
    "xpu": "generate for XPU too",
    "rocm": "generate for ROCm instead of CUDA",
    "autograd": "generate the autograd code too",
    "python-bindings": "generate the Python bindings too",
}


class Progress(NamedTuple):
    message: str
    fraction: float | None = None


class Log(NamedTuple):
    """A line of the generator's own output."""

    line: str


class Written(NamedTuple):
    """Files that are now in place. Paths are relative to the folder."""

    folder: Path
    operators: tuple[str, ...]
    """Whose headers these are; empty for a full run."""
    changed: tuple[str, ...]
    removed: tuple[str, ...]
    unchanged: int
    wide: tuple[str, ...]
    """The changed files that most of a build includes."""


Event = Progress | Log | Written


class Skipped(NamedTuple):
    reason: str
    has_errors: bool


class Failed(NamedTuple):
    message: str
    diagnostics: Mapping[Path, Sequence[Diagnostic]]
    """Their spans are in the saved text."""


Result = Written | Skipped | Failed


class Builder(ABC):
    """Generates from one file as it is saved, and remembers what it last built.

    Methods that take no time are called on the event loop. Any may raise UserError.
    """

    @abstractmethod
    def inputs(self) -> Sequence[Path]:
        """The files whose saving calls for a build, this one among them."""

    @abstractmethod
    def folder(self, options: BuildOptions) -> Path:
        """Where the output goes."""

    @abstractmethod
    def files_of(self, operator: str, options: BuildOptions) -> Sequence[Path]:
        """The generated files of an operator that exist now, the most telling first."""

    @abstractmethod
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

    @abstractmethod
    async def prepare(self, options: BuildOptions) -> None:
        """Notes the saved text as the one to compare with, and readies a child for the next save.

        This runs the generator's code, so it is only for a user who has switched builds on.
        """

    @abstractmethod
    async def close(self) -> None:
        """Ends every child."""
