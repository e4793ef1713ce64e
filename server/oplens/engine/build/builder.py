"""What the fronts give a builder, and what they get back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from oplens.engine.lint.diagnostics import Diagnostic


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
    "mtia": "generate for MTIA too",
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
    changed: tuple[str, ...]
    removed: tuple[str, ...]
    unchanged: int
    operators: tuple[str, ...] = ()
    """Whose headers these are; empty for a full run."""
    wide: tuple[str, ...] = ()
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
