"""The files in which a change to others can cause a fault, for `check --changed`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from oplens.cli.sources import code_beyond, find_sources, ours_among, projects_at
from oplens.cli.walking import Source, Walk
from oplens.engine.dialect.code_files import is_code
from oplens.engine.dialect.host import Host
from oplens.engine.errors import GitError, UserError
from oplens.engine.lint.new_findings import NewFindingsHost
from oplens.engine.workspace.git import tracked_files


def dependents_of(changed: list[Path], workspace: Host) -> Iterator[Source]:
    """Those below the current folder whose check reads one of `changed`.

    Where only new findings count, also each untouched file that has one. Its cause may be a
    deletion, or a file of any kind.
    """
    wanted = {os.path.realpath(path) for path in changed}
    passed = set(wanted)
    for source in _in_projects(changed, workspace):
        if (real := os.path.realpath(source.path)) not in passed:
            passed.add(real)
            yield source
    for source in _candidates(workspace, _may_affect_code(changed, workspace)):
        if os.path.realpath(source.path) in passed:
            continue
        # A file that cannot be checked matters only if it got as far as a changed one, or git.
        is_affected = False
        try:
            with workspace.files.recording() as read, workspace.sources.recording() as trees:
                report = workspace.check(source.path)
            if report and report.diagnostics and isinstance(workspace, NewFindingsHost):
                is_affected = not workspace.base_files(source.path).differs(source.path)
        except UserError as error:
            is_affected = isinstance(error, GitError)
        is_affected |= any(tree.names_for(path) for tree in trees for path in changed)
        if is_affected or not wanted.isdisjoint(map(os.path.realpath, read)):
            yield source


def _in_projects(changed: list[Path], workspace: Host) -> list[Source]:
    """The code that shares an operator with the changed code."""
    here, paths = Path.cwd(), set[Path]()
    if isinstance(workspace, NewFindingsHost):
        with suppress(GitError):
            in_base = workspace.base_files(here / "_").changed_files(("",), below=here)
            changed = [*changed, *filterfalse(os.path.lexists, in_base)]
    code = list(filter(is_code, changed))
    for project in projects_at(here, workspace) if code else ():
        paths |= project.dependents(code)
    names = sorted(str(each.relative_to(here)) for each in paths if each.is_relative_to(here))
    walk = Walk(workspace, lambda problem: None, ordinary_code=True)
    return code_beyond(ours_among(names, walk), walk) if names else []


def _may_affect_code(changed: list[Path], workspace: Host) -> bool:
    """Whether the declarations have changed. Only then are thousands of files worth a search."""
    name = workspace.dialects.fallback.file_name
    for path in changed:
        with suppress(UserError):
            if (dialect := workspace.dialect(path)) and dialect.file_name == name:
                return True
    if isinstance(workspace, NewFindingsHost):
        with suppress(GitError):
            return bool(workspace.base_files(Path.cwd() / name).changed_files((name,)))
    return False


def _candidates(workspace: Host, ordinary_code: bool) -> list[Source]:
    """Git's list is quicker than a walk, and leaves out scratch files and submodules."""
    walk = Walk(workspace, lambda problem: None, ordinary_code=ordinary_code)
    try:
        sources = ours_among(tracked_files(Path.cwd()), walk)
    except GitError:
        sources = find_sources(["."], walk)
    return sources + code_beyond(sources, walk)
