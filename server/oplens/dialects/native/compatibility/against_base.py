"""Compares a file, as it is being edited, with its text in a git commit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from oplens.dialects.native.compatibility.allow_list import AllowList, allow_list_for
from oplens.dialects.native.compatibility.comparison import operators_of
from oplens.dialects.native.compatibility.rules import EDIT_RULES, REMOVAL_RULES, Edited, Removed
from oplens.engine.dialect.baselines import Baseline, base_text
from oplens.engine.lint.findings import Found, Place
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import File
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.kernels.roots import is_in_checkout
from oplens.pytorch.operators import Operator


@dataclass(eq=False)
class _Break:
    old: Operator
    new: Operator | None
    found: list[Found]


_Baseline = Baseline[Operator, Family, list[_Break]]


def breaks_since(base: str, file: File[NativeAnalysis]) -> Iterator[Found]:
    """Raises UserError for a base that git does not know."""
    analysis, files = file.analysis, file.workspace.files
    text = base_text(base, file.path, files)
    if text is None:
        return
    baseline: _Baseline = files.derived(
        ("baseline", file.path),
        lambda: Baseline(NativeAnalysis(text, analysis.context, analysis), _within_family),
        basis=(text, analysis.context),
    )
    if is_in_checkout(file.path):
        from oplens.dialects.native.additions.conditions import failing_tests

        yield from failing_tests(baseline.old.families, file)
    breaks: list[_Break] = []
    for before, verdict in baseline.differences(analysis):
        breaks += _family_gone(before, baseline, analysis) if verdict is None else verdict
    allowed, today = allow_list_for(file.path, files) if breaks else None, date.today()
    for each in breaks:
        yield from _unless_allowed(each, allowed, today) if allowed else each.found


@derived
def _unless_allowed(broken: _Break, allowed: AllowList, today: date) -> list[Found]:
    """Its findings, with the repair that would add it to the list."""
    if allowed.allows(broken.old, broken.new, today):
        return []
    addition = allowed.addition(broken.old, broken.new, today)
    return [(rule, finding.or_else(addition)) for rule, finding in broken.found]


def _family_gone(before: Family, baseline: _Baseline, analysis: NativeAnalysis) -> list[_Break]:
    near, gap = baseline.stand_in(
        before.written[0], analysis, lambda op: analysis.entry_named(op.name)
    )
    # While an entry there cannot be read, it may well be the same operator.
    if near and "func" in near.faults:
        return []
    return _removals(before, near.at_name if near and baseline.is_new(near) else gap)


@derived
def _removals(before: Family, place: Place) -> list[_Break]:
    written = ((name, old) for name, old in operators_of(before).items() if not old.source)
    return [
        _Break(old, None, REMOVAL_RULES.run(Removed(name, old, place))) for name, old in written
    ]


def _within_family(before: Family, family: Family) -> list[_Break]:
    if family.has_unread_signature:
        return []
    was, now = operators_of(before), operators_of(family)
    breaks: dict[Operator, _Break] = {}
    for name, old in was.items():
        new = now.get(name)
        # A generated operator follows its source, and an error can keep it from being made.
        if old.source in breaks or not old.schema.complete:
            continue
        if new is None and not any(group.faults for group in family.groups):
            arrivals = [each for key, each in now.items() if key not in was] or family.written
            found = REMOVAL_RULES.run(Removed(name, old, arrivals[0].at_name))
            breaks[old] = _Break(old, None, found)
        elif new and new.schema.text != old.schema.text:
            group = family.group_of(new)
            variants = [
                (was[key], op)
                for key, op in now.items()
                if key in was and group and op in group.written
            ]
            if found := EDIT_RULES.run(Edited(old, new, variants)):
                breaks[old] = _Break(old, new, found)
    return list(breaks.values())
