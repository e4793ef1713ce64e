"""The analysis of native_functions.yaml, with its rules."""

from __future__ import annotations

from oplens.dialects.native.rules.across_families import reconsider
from oplens.dialects.native.rules.family_checks import FAMILY_RULES
from oplens.engine.lint.findings import Found
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.operators import Operator
from oplens.pytorch.rules.entry_checks import ENTRY_RULES
from oplens_grammar.yaml.nodes import Node


class CheckedAnalysis(NativeAnalysis):
    entry_rules = ENTRY_RULES
    family_rules = FAMILY_RULES

    def check_entry(self, entry: Operator, node: Node | None) -> list[Found]:
        """A signature is checked even where the YAML around it had to be guessed."""
        return ENTRY_RULES.run(entry)

    def file_findings(self, found: list[Found]) -> list[Found]:
        return reconsider(self, found)
