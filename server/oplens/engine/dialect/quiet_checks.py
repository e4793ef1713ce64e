"""Which checks of code found nothing in the last run, and all that each of them looked at."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from oplens.engine.lint.diagnostics import Diagnostic
from oplens.engine.sources.readers import Reader
from oplens.engine.workspace.digests import digest
from oplens.engine.workspace.files import Question, Stamp, is_settled, stamp_of
from oplens.engine.workspace.workspace import Workspace

_Index = tuple[tuple[Any, ...], tuple[str, ...], str]
"""A reader, its roots, and the word that its files hold."""


class _Inputs(NamedTuple):
    stamps: dict[str, Stamp]
    """Of the files that were read."""
    digests: dict[_Index, str]
    """Of the facts in the indexes that were asked for."""


class QuietChecks:
    """For a run that changes no file, and for dialects whose `rests_on_code_alone` is set."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._began = workspace, time.time_ns()
        self._key = ("quiet", str(workspace.top), repr(sorted(vars(workspace.overrides).items())))
        self._new: dict[tuple[str, str], tuple[Any, ...]] = {}
        self._stamp_of, self._digest_of = cache(stamp_of), cache(self._digest)

    def among(self, paths: Iterable[str], dialect: str) -> set[str]:
        """The files whose check would look at the same things again."""
        _, known = self._stored
        inputs = {path: known[path, dialect] for path in paths if (path, dialect) in known}
        return {path for path, each in inputs.items() if self._are_unchanged(_Inputs(*each))}

    def note(
        self, path: Path, dialect: str, check: Callable[[], Iterable[Diagnostic]]
    ) -> list[Diagnostic]:
        """Runs the check."""
        files, sources = self._workspace.files, self._workspace.sources
        with files.recording() as read, sources.recording() as trees:
            # They say which rules run.
            self._workspace.settings(path)
            found = list(check())
        stamps = {str(each): files.stamp(each) for each in read}
        if not found and all(is_settled(each, self._began) for each in stamps.values()):
            indexes = [(tuple(tree.kind.reader), tree.roots, tree.word) for tree in trees]
            self._new[str(path), dialect] = stamps, {at: self._digest_of(at) for at in indexes}
        return found

    def save(self) -> None:
        if self._new:
            answers, known = self._stored
            answers = answers | self._workspace.files.answers()
            self._workspace.cache.store((answers, known | self._new), *self._key)

    @cached_property
    def _stored(self) -> tuple[dict[Question, object], dict[tuple[str, str], Any]]:
        """Nothing if a file has come or gone where any check looked for one."""
        answers, known = self._workspace.cache.load(*self._key) or ({}, {})
        return (answers, known) if self._workspace.files.would_give(answers) else ({}, {})

    def _are_unchanged(self, inputs: _Inputs) -> bool:
        if any(self._stamp_of(path) != stamp for path, stamp in inputs.stamps.items()):
            return False
        return all(self._digest_of(index) == each for index, each in inputs.digests.items())

    def _digest(self, index: _Index) -> str:
        reader, roots, word = index
        return digest(self._workspace.sources.saved_facts(Reader(*reader), roots, word))
