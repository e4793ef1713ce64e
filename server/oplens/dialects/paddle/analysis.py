"""Runs the rules on entries and on their links, and grades each fault by who refuses it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from weakref import ref

from oplens.dialects.paddle.rules import gradients, kernels, keys, links, names, signature
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.findings import Finding, Found
from oplens.engine.lint.rules import ERROR, WARNING, Rules, rule
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.derived import derived
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import Group, Role
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.operators import By, Operator
from oplens.paddle.repeated_keys import PADDLE_YAML_CHECKS
from oplens_grammar.text import Buffer
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.nodes import Node

TOLERATED = Rule(
    "PD091",
    "tolerated-paddle-fault",
    WARNING,
    """An entry has a fault that the generators which read this file let through.

    Examples are a name in `param`, `layout` or `data_type` that is no argument, storage kinds that
    do not match the tensors, and an unknown key in the files of 2022.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow
            data_type : y
                        ^

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow
            data_type : x
    """,
)
LINK_RULES: Rules[links.Link] = Rules(links)
_HIGHEST_ORDER = 8
_PASSED_KEYS = ("args", "optional", "infer_meta.param", "kernel.param", "kernel.func")


def _graded(found: Iterable[Found], readers: By) -> Iterator[Found]:
    """The findings as they are reported for an entry that these generators read."""
    for checked, finding in found:
        by = finding.refusers
        if by is None or by & readers:
            yield checked, finding
        elif by & By.SENSE:
            yield TOLERATED, finding


@rule("PD090", "repeated-paddle-operator", WARNING)
def repeated_paddle_operator(members: Sequence[Operator]) -> Iterator[Finding]:
    """Two entries have the same name. The generators let that through, and C++ does not.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
        - op : glow
               ^^^^
          args : (Tensor x)
          output : Tensor
          invoke : shimmer(x)

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shimmer(x)
    """
    seen: dict[str, Operator] = {}
    for op in (each for each in members if each.written_name):
        if (first := seen.setdefault(op.name, op)) is not op:
            message = f"{quoted(op.name)} is already declared; remove or rename one of the two"
            yield Finding(op.at_name, message, ((first.at_name, "first declared here"),))


class _EntryRules(Rules[Operator]):
    def graded(self, rule: Rule, findings: list[Finding], subject: Operator) -> list[Found]:
        found: list[Found] = []
        for finding in findings:
            by = finding.refusers
            if subject.role.is_backward and by and by & By.EAGER and not by & subject.readers:
                subject.if_reached.append((rule, finding))
            else:
                found.append((rule, finding))
        return list(_graded(found, subject.readers))


class CheckedAnalysis(PaddleAnalysis):
    entry_rules = _EntryRules(keys, signature, names, kernels, gradients, parts=["forward"])
    family_rules = Rules(repeated_paddle_operator)
    yaml_checks = PADDLE_YAML_CHECKS

    def __init__(self, buffer: Buffer, context: Role, previous: PaddleAnalysis | None) -> None:
        super().__init__(buffer, context, previous)
        # The parser takes an empty file, and nothing else reads these.
        self.may_be_empty = context.group in (Group.STATIC, Group.UNVALIDATED)

    def check_entry(self, entry: Operator, node: Node | None) -> list[Found]:
        found = [] if "yaml" in entry.faults else self.entry_rules.run(entry)
        passed = [pair.value.span for key in _PASSED_KEYS if (pair := entry.pair(key))]
        entry.is_sound = not any(
            checked.severity is ERROR or any(map(finding.place.span.meets, passed))
            for checked, finding in found
        )
        return found


def check_links(path: Path, around: Neighbourhood) -> Iterator[Found]:
    """While the other files stay the same, a sound forward entry is checked only once."""
    analysis = around.analyses[path]
    if analysis.context.group is Group.UNVALIDATED:
        return
    versions = [each.version for each in around.analyses.values() if each is not analysis]
    unsettled = around.disk.derived(
        ("paddle links", path), ByFamily[list[list[Found]]], basis=(around.files, versions)
    )

    def check_family(key: str) -> list[list[Found]]:
        """The findings of each entry that an edit of another family can affect."""
        results = []
        for op in analysis.families.get(key, ()):
            if (op.backward_name or op.role.is_backward) and "yaml" not in op.faults:
                found = _check_link(op, around)
                if found or op.forward or op.role.is_backward:
                    results.append(found)
        return results

    def affected(changed: set[str]) -> Iterable[str]:
        if analysis.context.is_backward or _is_relinked(path, analysis, around):
            return unsettled.results
        # The guess at a misspelt `backward` rests only on the `backward` lines.
        others = unsettled.results.keys() - changed
        return [key for key in others if any(op.forward for op in analysis.families[key])]

    unsettled.follow(check_family, analysis, affected=affected)
    for family in unsettled.results.values():
        for found in family:
            yield from found


def _is_relinked(path: Path, analysis: PaddleAnalysis, around: Neighbourhood) -> bool:
    """Whether the names on the file's `backward` lines have changed since the last call."""
    names = around.disk.derived(("paddle backward names", path), ByFamily[list[str]])

    def names_in(key: str) -> list[str]:
        return [op.backward_name for op in analysis.families.get(key, ())]

    former = names.follow(names_in, analysis)
    before = {name for each in former.values() for name in each or ()}
    return before != {name for key in former for name in names.results.get(key, ())}


def _check_link(op: Operator, around: Neighbourhood) -> list[Found]:
    name = op.forward_name
    forward = around.named(name) if name else None
    backward = around.backward_of(op)
    owner = around.owner_of(op) if op.role.is_backward else None
    is_reached = owner is not None and _is_reached(op, around)
    is_borrowed = op.forward is not None and owner is None and around.is_borrowed(op)
    # Where a link leads nowhere, the advice rests on more than its two ends.
    advice = (
        op.backward_name and not backward and around.orphan_speller.closest(op.backward_name),
        name and not forward and around.is_declared_elsewhere(name),
        forward and forward is not owner and around.named(forward.backward_name) is None,
    )
    # Weak, as two partners would keep each other alive.
    partners = [each and ref(each) for each in (forward, backward, owner)]
    link = links.Link(op, forward, backward, owner, is_borrowed, around)
    return _findings(op, is_reached, (partners, is_borrowed, advice, around.files), link=link)


@derived
def _findings(op: Operator, is_reached: bool, basis: object, *, link: links.Link) -> list[Found]:
    readers = op.readers | By.EAGER if is_reached else op.readers
    return list(_graded([*op.if_reached, *LINK_RULES.run(link)], readers))


def _is_reached(op: Operator, around: Neighbourhood) -> bool:
    """Whether the autograd generator comes to a backward entry, from an operator that it reads."""
    for _ in range(_HIGHEST_ORDER):
        owner = around.owner_of(op) if op.readers & By.API else None
        if owner is None or not owner.role.is_backward:
            return bool(owner and owner.readers & By.EAGER)
        op = owner
    return False
