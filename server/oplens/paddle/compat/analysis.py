"""The analysis of one version of an op_compat.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from oplens.engine.checks import WARNING, Check, Found, checks_in, resolve_across
from oplens.engine.diagnostics import Diagnostic, Rule
from oplens.engine.list_analysis import YAML_CHECKS, ListAnalysis
from oplens.engine.yaml_rules import repeated_key
from oplens.paddle.compat import operator_rules, own_rules, value_rules
from oplens.paddle.compat.entry import Entry, Fault
from oplens.paddle.compat.folder import Folder, Subject
from oplens.paddle.file_sets import Era
from oplens.paddle.rules.severity import REPEATED_KEY
from oplens_grammar.text import Buffer
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node

TOLERATED = Rule(
    "PD291",
    "tolerated-compat-fault",
    WARNING,
    """An entry of op_compat.yaml has a fault at which no generator stops.

    Most keys are read only for an operator in one of the files that static operators are made from.

    Bad:
        - op : glow
          inputs : x

    Good:
        - op : glow
          inputs : {x : X}
    """,
)
_REPEATED = own_rules.repeated_compat_entry
_ENTRY_CHECKS = [each for each in checks_in(own_rules) if each.rule is not _REPEATED.rule]
_SUBJECT_CHECKS = checks_in(value_rules, operator_rules)
RULES = (*(c.rule for c in (*YAML_CHECKS, *checks_in(own_rules), *_SUBJECT_CHECKS)), TOLERATED)


class CompatAnalysis(ListAnalysis[Entry, Sequence[Entry]]):
    context: Era | None

    def __init__(self, buffer: Buffer, era: Era | None, previous: CompatAnalysis | None) -> None:
        super().__init__(buffer, era, previous)
        self._folder: Folder | None = previous._folder if previous else None
        self._judged: WeakKeyDictionary[Entry, list[Found]] = (
            previous._judged if previous else WeakKeyDictionary()
        )

    def read_entry(self, block: Block, node: Node | None) -> tuple[Entry, list[Found]]:
        entry = Entry(block, node, self.context)
        return entry, _graded(_ENTRY_CHECKS, entry) if entry.is_readable else []

    def family_key(self, entry: Entry) -> str:
        return entry.name

    def block_of(self, entry: Entry) -> Block:
        return entry.block

    def read_family(self, members: Sequence[Entry]) -> tuple[Sequence[Entry], list[Found]]:
        return members, [(_REPEATED.rule, each) for each in _REPEATED.run(members)]

    def file_findings(self, found: list[Found]) -> list[Found]:
        return [(REPEATED_KEY if rule is repeated_key.rule else rule, each) for rule, each in found]

    def findings_against(self, folder: Folder) -> Iterator[Diagnostic]:
        if folder != self._folder:
            self._folder, self._judged = folder, WeakKeyDictionary()
        found = []
        for entry in (each for each in self.all_entries() if each.is_readable):
            if entry not in self._judged:
                self._judged[entry] = _graded(_SUBJECT_CHECKS, Subject(entry, folder))
            found += self._judged[entry]
        return resolve_across(found, self.document, folder.others)


def _graded(checks: Iterable[Check[Any, Fault]], subject: Entry | Subject) -> list[Found]:
    """One finding for each place, an error before a warning."""
    faults = [(check.rule, fault) for check in checks for fault in check.run(subject)]
    found: dict[object, Found] = {}
    for rule, (is_refused, finding) in sorted(faults, key=lambda each: not each[1].is_refused):
        stands = is_refused or rule.severity is WARNING
        found.setdefault(finding.place.span, (rule if stands else TOLERATED, finding))
    return list(found.values())
