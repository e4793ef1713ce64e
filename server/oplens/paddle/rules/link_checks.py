"""Runs the rules that compare an entry with those that it is linked to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from oplens.engine.checks import Found, checks_in
from oplens.paddle.analysis import LinksChecked, PaddleAnalysis
from oplens.paddle.faults import By
from oplens.paddle.file_sets import Group
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import Operator
from oplens.paddle.rules import links
from oplens.paddle.rules.severity import graded

LINK_CHECKS = checks_in(links)
_HIGHEST_ORDER = 8


def check_links(analysis: PaddleAnalysis, around: Neighbourhood) -> Iterator[Found]:
    """Each entry keeps its findings for as long as its partners stay the same."""
    if analysis.context.group is Group.UNVALIDATED:
        return
    paths = [*map(str, around.files.forward)], [*map(str, around.files.backward)]
    others = paths, [each.version for each in around.analyses.values() if each is not analysis]
    keys: Iterable[str] = analysis.families
    last = analysis.links_checked
    # Backward entries lead to each other, but a forward one only to the other files.
    if last and last.others == others and not analysis.context.is_backward:
        changed = analysis.version.changed_since(last.version)
        keys = keys if changed is None else sorted(changed | last.unsettled)
    unsettled = set()
    for key in keys:
        for op in analysis.families.get(key, ()):
            if (op.backward_name or op.role.is_backward) and "yaml" not in op.faults:
                found, is_lost = _check_link(op, around, paths)
                if found or is_lost or op.forward:
                    unsettled.add(key)
                yield from found
    analysis.links_checked = LinksChecked(analysis.version, others, unsettled)


def _check_link(op: Operator, around: Neighbourhood, paths: object) -> tuple[list[Found], bool]:
    """Also says whether a link leads nowhere, so that its advice rests on all the entries."""
    forward = around.named(op.forward.name.text) if op.forward and op.forward.name else None
    backward = around.backward_of(op)
    owner = around.owner_of(op) if op.role.is_backward else None
    is_reached = op.role.is_backward and _is_reached(op, around)
    basis = forward, backward, owner, is_reached, paths
    is_lost = bool((op.backward_name and not backward) or (forward and forward is not owner))
    if op.linked is None or op.linked[0] != basis or is_lost:
        readers = op.readers | (By.EAGER if is_reached else By.NOBODY)
        link = links.Link(op, forward, backward, owner, around)
        faults = [*op.if_reached, *((c.rule, each) for c in LINK_CHECKS for each in c.run(link))]
        op.linked = basis, [each for rule, f in faults for each in graded(rule, [f], readers)]
    return op.linked[1], is_lost


def _is_reached(op: Operator, around: Neighbourhood) -> bool:
    """Whether the autograd generator comes to a backward entry, from an operator that it reads."""
    for _ in range(_HIGHEST_ORDER):
        owner = around.owner_of(op) if op.readers & By.API else None
        if owner is None or not owner.role.is_backward:
            return bool(owner and owner.readers & By.EAGER)
        op = owner
    return False
