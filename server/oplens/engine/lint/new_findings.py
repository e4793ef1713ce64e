"""Leaves out the findings that a git base already had."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from oplens.engine.dialect.code_files import CodeAnalysis
from oplens.engine.dialect.dialect import AnyDialect
from oplens.engine.dialect.host import Host, Report
from oplens.engine.dialect.registry import Registry
from oplens.engine.errors import UserError
from oplens.engine.lint.finding_identity import Identity, identity_of, paired
from oplens.engine.workspace.base_files import BaseFiles, BaseSources
from oplens.engine.workspace.git import Commit, commit_for
from oplens.engine.workspace.settings import Settings


class NewFindingsHost(Host):
    """Its reports, and so its fixes, are of new findings alone. `overrides` must have a base."""

    def __init__(self, dialects: Registry, overrides: Settings) -> None:
        super().__init__(dialects, overrides)
        self._bases: dict[Commit, _Base] = {}
        self._moved_in: dict[Path, set[Identity]] = {}
        """For each file, the old findings that have come to it from other files."""

    def check(self, path: Path, dialect: AnyDialect | None = None) -> Report | None:
        report = super().check(path, dialect)
        if not (report and report.diagnostics):
            return report
        base, now = self._base_for(path), _identities(report, self)
        old = paired(base.identities(path), now, self.analysis(path))
        unmatched = [each for each in now if each not in old]
        if unmatched and (base.files.differs(path) or path in self.files.open):
            self._moved_in.pop(path, None)
            moved = paired(self._strays(base, path), unmatched)
            self._moved_in[path] = set(moved.values())
            old |= moved
        new = [d for d, each in zip(report.diagnostics, now, strict=True) if each not in old]
        return report._replace(diagnostics=new, older=len(old))

    def base_files(self, path: Path) -> BaseFiles:
        """The repository around a file, as the base has it. Raises GitError."""
        return self._base_for(path).files

    def _base_for(self, path: Path) -> _Base:
        assert self.overrides.base
        commit = commit_for(self.overrides.base, path, self.files)
        if commit not in self._bases:
            self._bases[commit] = _Base(commit, self)
        return self._bases[commit]

    def _strays(self, base: _Base, path: Path) -> list[Identity]:
        """The old findings that other files have lost, as by a rename or a move of entries."""
        is_code = isinstance(self.analysis(path), CodeAnalysis)
        kind = (path.suffix or path.name,) if is_code else (".yaml", ".yml", path.name)
        others = [p for p in base.files.changed_files(kind) if p not in base.files.spellings(path)]
        base.files.preload(others)
        taken = set().union(*self._moved_in.values())
        strays: list[Identity] = []
        for other in others:
            if had := base.identities(other):
                report = None
                with suppress(UserError):
                    report = super().check(other)
                kept = set(paired(had, _identities(report, self)).values())
                strays += [each for each in had if each not in kept and each not in taken]
        return strays


def workspace_at(base: str, path: Path, current: Host) -> _Base:
    """The repository around a file or folder, as a commit has it. Raises GitError."""
    return _Base(commit_for(base, path / "_" if path.is_dir() else path, current.files), current)


class _Base(Host):
    files: BaseFiles

    def __init__(self, commit: Commit, current: Host) -> None:
        super().__init__(current.dialects, current.overrides.changed(base=None))
        self.files = BaseFiles(commit, current.files)
        self.sources = BaseSources(self.files, current.sources)
        self._current = current

    def identities(self, path: Path) -> list[Identity]:
        """Of a file's findings. One that could not be checked had none. Raises GitError."""
        return self.files.derived(("findings", path), lambda: self._findings(path))

    def _findings(self, path: Path) -> list[Identity]:
        # Starting from today's analyses, only the entries that differ are read.
        self._analyses = self._current._analyses | self._analyses
        report = None
        with suppress(UserError):
            was_excluded = self.settings(path).excludes(path)
            if not was_excluded or self._current.settings(path).excludes(path):
                report = self.check(path)
        if self.files.failure:
            raise self.files.failure
        return _identities(report, self)


def _identities(report: Report | None, workspace: Host) -> list[Identity]:
    analysis = workspace.analysis(report.path) if report else None
    return (
        [identity_of(each, analysis) for each in report.diagnostics] if report and analysis else []
    )
