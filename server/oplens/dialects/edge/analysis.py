"""The analysis of one version of an edge.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oplens.dialects.edge.model import Entry
from oplens.dialects.edge.rules import entries
from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import Rules, checks_in
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node


class EdgeAnalysis(ListAnalysis[Entry, Sequence[Entry]]):
    dialect_name = "edge"
    entry_rules = Rules(*(c for c in checks_in(entries) if c is not entries.repeated_operator))
    family_rules = Rules(entries.repeated_operator)
    may_be_empty = True

    def read_entry(self, block: Block, node: Node | None) -> Entry:
        return Entry(block, node)

    def check_entry(self, entry: Entry, node: Node | None) -> list[Found]:
        return self.entry_rules.run(entry) if entry.is_readable else []

    def family_key(self, entry: Entry) -> str:
        return entry.name

    def file_findings(self, found: list[Found]) -> Iterable[Found]:
        """Unlike torchgen's loader, this one knows merge keys. Such entries go unchecked."""
        return (
            (rule, finding)
            for rule, finding in found
            if finding.place.block.text[slice(*finding.place.span)] != "<<"
        )
