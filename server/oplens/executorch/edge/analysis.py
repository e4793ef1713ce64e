"""The analysis of one version of an edge.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

from oplens.aten.analysis import NativeAnalysis
from oplens.engine.checks import Found, checks_in
from oplens.engine.diagnostics import Diagnostic
from oplens.engine.list_analysis import ListAnalysis
from oplens.executorch.edge import operator_rules, own_rules
from oplens.executorch.edge.entry import Entry, operator_of
from oplens_grammar.text import Buffer
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.faults import NOT_A_LIST
from oplens_grammar.yaml.nodes import Node

_ENTRY_CHECKS = [each for each in checks_in(own_rules) if each is not own_rules.repeated_operator]
_OPERATOR_CHECKS = checks_in(operator_rules)
CHECKS = checks_in(own_rules, operator_rules)


class EdgeAnalysis(ListAnalysis[Entry, Sequence[Entry]]):
    def __init__(self, buffer: Buffer, previous: EdgeAnalysis | None) -> None:
        super().__init__(buffer, None, previous)
        self._judged: WeakKeyDictionary[Entry, tuple[object, list[Found]]] = (
            previous._judged if previous else WeakKeyDictionary()
        )

    def read_entry(self, block: Block, node: Node | None) -> tuple[Entry, list[Found]]:
        entry = Entry(block, node)
        checks = _ENTRY_CHECKS if entry.is_readable else ()
        return entry, [(check.rule, each) for check in checks for each in check.run(entry)]

    def family_key(self, entry: Entry) -> str:
        return entry.name

    def block_of(self, entry: Entry) -> Block:
        return entry.block

    def read_family(self, members: Sequence[Entry]) -> tuple[Sequence[Entry], list[Found]]:
        check = own_rules.repeated_operator
        return members, [(check.rule, each) for each in check.run(members)]

    def file_findings(self, found: list[Found]) -> Iterable[Found]:
        """Unlike torchgen's loader, this one knows merge keys. Such entries go unchecked."""
        return (
            (rule, finding)
            for rule, finding in found
            if finding.place.block.text[slice(*finding.place.span)] != "<<"
        )

    def diagnostics(self) -> list[Diagnostic]:
        problem = self.document.problem
        # The loader accepts a file without entries.
        return [] if problem and problem.kind == NOT_A_LIST else super().diagnostics()

    def findings_against(self, native: NativeAnalysis) -> Iterator[Diagnostic]:
        for entry in (each for each in self.all_entries() if each.is_readable):
            operator = operator_of(entry.name, native)
            # A guess at an unknown name depends on all the operators.
            basis = operator or native
            if entry not in self._judged or self._judged[entry][0] is not basis:
                subject = operator_rules.Inheritance(entry, native, operator)
                found = [(c.rule, each) for c in _OPERATOR_CHECKS for each in c.run(subject)]
                self._judged[entry] = basis, found
            yield from (each.resolve(rule, self.document) for rule, each in self._judged[entry][1])
