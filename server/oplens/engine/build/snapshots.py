"""A generator's inputs as they were saved at one moment."""

from __future__ import annotations

import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from oplens.engine.build.builder import Failed, Result
from oplens.engine.lint.diagnostics import Diagnostic, Rule
from oplens.engine.workspace.analysis import Analysis
from oplens_grammar.text import Buffer, Span

_Self = TypeVar("_Self", bound="Snapshot")
_CONTEXT = re.compile(r"(?:\n +|(?<=Error): )in .*\.yaml:\d+:")
_MAX_MESSAGE = 600


class Snapshot(ABC):
    """A task is what the driver's `generate` gets, by way of JSON."""

    analyses: Mapping[Path, Analysis]
    """An error in any of them stops the build."""
    rule: Rule
    """Under which a failure of the generator is reported."""
    has_slices = False
    """Whether the files of changed families are worth generating ahead of the rest."""

    @abstractmethod
    def fingerprint(self) -> object:
        """Whatever the output depends on, apart from the generator. Called in a thread."""

    @abstractmethod
    def full_task(self) -> Mapping[str, object]: ...

    def slice_task(self, families: Collection[str] | None) -> Mapping[str, object]:
        """One that gives at least `files_of` the families; for None, from the uncut file."""
        return self.full_task()

    def trial_task(self, entries: Sequence[int]) -> Mapping[str, object]:
        """A full run on those entries alone."""
        return {**self.full_task(), "entries": entries}

    def family_keys(self) -> Iterable[str]:
        """That of each entry, in order. With none, a failure is not narrowed down to an entry."""
        return ()

    def changed_since(self: _Self, old: _Self) -> set[str]:
        """The families that are new or mean something else."""
        return set()

    def families_named(self, operators: Sequence[str]) -> set[str]:
        """Raises UserError for an unknown operator. This and the next two are for slices."""
        return set()

    def operators_of(self, families: Collection[str]) -> list[str]:
        """Names for the user, which `Builder.files_of` accepts."""
        return []

    def files_of(self, families: Collection[str]) -> list[str]:
        """The output files that could be theirs, and nobody else's."""
        return []

    @abstractmethod
    def place_of(self, entry: int) -> tuple[Path, Span]: ...

    def place_at(self, name: str, line: int) -> tuple[Path, Span] | None:
        """For what the driver's `blame` returned."""
        return None

    def place_named(self, operator: str) -> tuple[Path, Span] | None:
        """For one of the driver's `operators_in`."""
        return None

    def errors_across(self, path: Path) -> Iterable[Diagnostic]:
        """Those in one of the files that rest on another of them."""
        return ()

    def after_failure(self, failed: Failed) -> Result:
        """What to report of a build that the generator refused."""
        return failed

    def summary(self, message: str) -> str:
        """One line of the generator's error, without the places that it appends."""
        text = " ".join(_CONTEXT.split(message, 1)[0].split())
        return text if len(text) <= _MAX_MESSAGE else text[:_MAX_MESSAGE] + "…"


def content_of_line(buffer: Buffer, line: int) -> Span:
    """Without its dash and its comment. Lines count from 1."""
    span = buffer.line(line - 1)
    text = buffer.text[span.start : span.end].partition(" #")[0].rstrip()
    end = span.start + len(text)
    return Span(end - len(text.lstrip("- ")), end)


def digest_of(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def stamp_of(folders: Iterable[Path], suffix: str = "", skip: Collection[str] = ()) -> str:
    """Changes when a file below the folders does. `skip` names files and folders to pass over."""
    stamps = []
    for folder in folders:
        for parent, inner, names in os.walk(folder):
            inner[:] = [name for name in inner if name != "__pycache__" and name not in skip]
            for name in names:
                if name.endswith(suffix) and name not in skip:
                    with suppress(OSError):
                        found = os.stat(os.path.join(parent, name))
                        stamps.append((parent, name, found.st_size, found.st_mtime_ns))
    return digest_of(sorted(stamps))
