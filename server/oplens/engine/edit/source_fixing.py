"""Applies in bulk, in memory, the fixes that rewrite source files. None of them is safe."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied, by_path, fitted, overlap
from oplens.engine.edit.fixing import is_current
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix, Rule
from oplens.engine.sources.sources import is_source
from oplens_grammar.text import Buffer

_Mark = tuple[Rule, Path, int]


class FixedSource(NamedTuple):
    original: str
    applied: int


def rewrites_sources(fix: Fix) -> bool:
    """Whether it edits nothing but sources, in a way that may be applied in bulk."""
    is_apart = all(edit.path and is_source(edit.path) for edit in fix.edits)
    return is_apart and fix.automatic and bool(fix.expects)


def fix_sources_of(workspace: Host, paths: Sequence[Path]) -> dict[Path, FixedSource]:
    """For the findings in these files. The workspace then holds the new texts; the disk does not.

    A function that two entries want in different forms is left as it is.
    """
    wanted = [each for each in _findings(workspace, paths) if _is_fixable(each, workspace)]
    while taken := _uncontested(wanted):
        edits = _edits_of(taken)
        originals = {path: workspace.files.buffer(path).text for path in edits}
        show_sources(workspace, {path: applied(originals[path], edits[path]) for path in edits})
        left = {mark for each in _findings(workspace, paths) for mark in _marks(each)}
        wanted = [
            found
            for found in taken
            if left.isdisjoint(
                (rule, path, _moved(offset, edits.get(path, []), originals.get(path, "")))
                for rule, path, offset in _marks(found)
            )
        ]
        if len(wanted) == len(taken):
            homes = [each.fixes[0].edits[0].path for each in taken]
            return {path: FixedSource(text, homes.count(path)) for path, text in originals.items()}
        show_sources(workspace, originals)
    return {}


def show_sources(workspace: Host, texts: dict[Path, str]) -> None:
    """Later checks see these texts in place of the disk's."""
    workspace.files.open.update((path, Buffer(text)) for path, text in texts.items())
    workspace.sources.replace(texts)


def _findings(workspace: Host, paths: Sequence[Path]) -> Iterator[Diagnostic]:
    for path in paths:
        # The check that follows the fixes reports it.
        with suppress(UserError):
            if report := workspace.check(path):
                yield from report.diagnostics


def _is_fixable(found: Diagnostic, workspace: Host) -> bool:
    if not (found.fixes and rewrites_sources(fix := found.fixes[0])):
        return False
    is_excluded = any(path and workspace.settings(path).excludes(path) for _, _, path in fix.edits)
    return not is_excluded and is_current(fix, workspace.files)


def _edits_of(findings: list[Diagnostic]) -> dict[Path, list[Edit]]:
    """An edit that several findings ask for is there once."""
    return by_path(dict.fromkeys(edit for each in findings for edit in each.fixes[0].edits))


def _uncontested(findings: list[Diagnostic]) -> list[Diagnostic]:
    contested = {
        edit
        for edits in _edits_of(findings).values()
        for pair in combinations(edits, 2)
        if overlap(pair)
        for edit in pair
    }
    return [each for each in findings if contested.isdisjoint(each.fixes[0].edits)]


def _marks(found: Diagnostic) -> Iterator[_Mark]:
    for span, _, path, is_marked in found.related:
        if path and is_marked:
            yield found.rule, path, span.start


def _moved(offset: int, edits: list[Edit], text: str) -> int:
    before = (fitted(edit, text) for edit in edits if edit.span.end <= offset)
    return offset + sum(len(new) - (span.end - span.start) for span, new, _ in before)
