"""Runs the rules that need only one entry, or the entries of one name."""

from __future__ import annotations

from collections.abc import Sequence

from oplens.engine.checks import Found, checks_in
from oplens.engine.diagnostics import Rule
from oplens.paddle.faults import By, Fault
from oplens.paddle.operators import Operator
from oplens.paddle.rules import gradients, kernels, keys, names, namesakes, signature
from oplens.paddle.rules.severity import graded

# What a rule `needs` must have been checked before it.
_ENTRY_CHECKS = checks_in(keys, signature, names, kernels, gradients)
_NAMESAKE_CHECKS = checks_in(namesakes)
CHECKS = (*_ENTRY_CHECKS, *_NAMESAKE_CHECKS)


def check_entry(op: Operator) -> tuple[list[Found], list[tuple[Rule, Fault]]]:
    """Also gives what the autograd generator would refuse, should an operator lead it here."""
    found: list[Found] = []
    if_reached: list[tuple[Rule, Fault]] = []
    if op.block.parsed.salvaged or not op.pairs:
        op.faults.update(("yaml", "signature"))
        return found, if_reached
    for check in _ENTRY_CHECKS:
        if (check.when and check.when not in op.pairs) or not op.faults.isdisjoint(check.needs):
            continue
        for fault in check.run(op):
            if op.role.is_backward and fault.by & By.EAGER and not fault.by & op.readers:
                if_reached.append((check.rule, fault))
            else:
                found += graded(check.rule, [fault], op.readers)
            if check.breaks and fault.by & op.readers:
                op.faults.add(check.breaks)
    return found, if_reached


def check_namesakes(members: Sequence[Operator]) -> list[Found]:
    checks = _NAMESAKE_CHECKS if len(members) > 1 else ()
    return [(check.rule, each) for check in checks for each in check.run(members)]
