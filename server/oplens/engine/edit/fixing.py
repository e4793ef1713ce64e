"""Applies fixes in bulk, in memory, until none is left."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from oplens.engine.dialect.code_files import CodeAnalysis
from oplens.engine.dialect.host import Host
from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.engine.edit.edits import applied, overlap
from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Diagnostic, Edit, Fix, Rule
from oplens.engine.workspace.analysis import Analysis
from oplens.engine.workspace.files import Files
from oplens_grammar.text import Buffer, Span
from oplens_grammar.yaml.document import ListDocument

MAX_PASSES = 100

_NEW_ENTRY = re.compile(r"^ *- \w+:.*", re.MULTILINE)


class Fixed(NamedTuple):
    text: str
    applied: int
    """How many fixes led to it."""


def fix_all(workspace: Host, path: Path, *, unsafe: bool) -> Fixed:
    """Fixing the result again changes nothing. Neither the disk nor the workspace is changed."""
    original = workspace.files.buffer(path)
    endless: set[Rule] = set()
    while True:
        fixed, unsettled = _run_passes(workspace, path, original, unsafe, endless)
        if not unsettled:
            return fixed
        endless |= unsettled


def bulk_fix(diagnostic: Diagnostic, analysis: Analysis) -> Fix | None:
    """The fix that `fix_all` takes for the diagnostic, if its safety allows."""
    fix = diagnostic.fixes[0] if diagnostic.fixes else None
    if fix and fix.automatic and not any(edit.path for edit in fix.edits):
        return fix if is_sound(fix, analysis) else None
    return None


def is_sound(fix: Fix, analysis: Analysis) -> bool:
    """Whether it changes something, and leaves as valid YAML each entry that was."""
    own = [edit for edit in fix.edits if edit.path is None]
    if overlap(own):
        return False
    before, after = _excerpts(own, analysis)
    if before == after:
        return len(own) < len(fix.edits)
    return not _breaks_yaml(before, after, analysis)


def is_current(fix: Fix, files: Files) -> bool:
    """Whether the files still hold the texts that the fix was made for."""
    try:
        return all(
            files.buffer(path).text[span.start : span.end].split() == text.split()
            and not files.is_outdated(path)
            for (path, span), text in fix.expects
        )
    except UserError:
        return False


def _run_passes(
    workspace: Host, path: Path, buffer: Buffer, unsafe: bool, skipped: set[Rule]
) -> tuple[Fixed, set[Rule]]:
    """Also gives the rules that were still being fixed when the passes ran out."""
    counts = {buffer.text: 0}
    rules: set[Rule] = set()
    for _ in range(MAX_PASSES):
        with workspace.files.standing_in({path: buffer}):
            report, analysis = workspace.check(path), workspace.analysis(path)
        text, count = buffer.text, counts[buffer.text]
        if report and analysis:
            wanted = [
                each
                for each in report.diagnostics
                if each.fixes and (unsafe or each.fixes[0].safe) and each.rule not in skipped
            ]
            text, taken = _one_pass(wanted, analysis)
            count, rules = count + len(taken), {each.rule for each in taken}
        # Where fixes undo each other, stop at the text that they come back to.
        if text in counts:
            return Fixed(text, counts[text]), set()
        counts[text] = count
        buffer = Buffer(text)
    return Fixed(text, count), rules


def _one_pass(diagnostics: list[Diagnostic], analysis: Analysis) -> tuple[str, list[Diagnostic]]:
    taken: list[Diagnostic] = []
    edits: list[Edit] = []
    busy: set[Span | str] = set()
    for diagnostic in sorted(diagnostics, key=lambda each: not each.fixes[0].safe):
        claims = set(_claims(diagnostic, analysis))
        if busy.isdisjoint(claims) and (fix := bulk_fix(diagnostic, analysis)):
            busy |= claims
            taken.append(diagnostic)
            edits += fix.edits
    text = applied(analysis.buffer.text, edits)
    if len(taken) > 1 and (overlap(edits) or _breaks_yaml(analysis.buffer.text, text, analysis)):
        return applied(analysis.buffer.text, taken[0].fixes[0].edits), taken[:1]
    return text, taken


def _claims(diagnostic: Diagnostic, analysis: Analysis) -> Iterator[Span | str]:
    """The entries that a fix rests on, edits or adds. No other fix of the pass may share one."""
    offsets = [diagnostic.span.start]
    offsets += [other.span.start for other in diagnostic.related if other.path is None]
    for span, text, _ in diagnostic.fixes[0].edits:
        # What is inserted between two entries belongs to the first.
        last = max(0, span.end - 1)
        offsets += min(span.start, last), last
        yield from _NEW_ENTRY.findall(text)
    # Outside its entries, each line of code stands alone.
    is_code = isinstance(analysis, CodeAnalysis)
    for offset in offsets:
        elsewhere = analysis.buffer.line_at(offset) if is_code else Span(0, 0)
        yield analysis.entry_at(offset) or elsewhere


def _excerpts(edits: list[Edit], analysis: Analysis) -> tuple[str, str]:
    """The stretch that the edits bear on, before and after. A file may have thousands of fixes."""
    text, start = analysis.buffer.text, 0
    if edits and isinstance(analysis, ListAnalysis):
        edited = Span(min(each.span.start for each in edits), max(each.span.end for each in edits))
        start, end = analysis.document.surroundings(edited)
        text = text[start:end]
    return text, applied(text, [each._replace(span=each.span.shifted(-start)) for each in edits])


def _breaks_yaml(before: str, after: str, analysis: Analysis) -> bool:
    if isinstance(analysis, CodeAnalysis):
        return False
    known = isinstance(analysis, ListAnalysis) and analysis.document
    old = known if known and known.text == before else ListDocument(before)
    return _broken_entries(ListDocument(after, old)) > _broken_entries(old)


def _broken_entries(document: ListDocument) -> int:
    return len([block for block in document.blocks if block.problems]) + bool(document.problem)
