"""The analysis of a YAML file that is read as a whole, such as a mapping of lists."""

from __future__ import annotations

from collections.abc import Iterable

from oplens.engine.edit.yaml_repairs import yaml_finding
from oplens.engine.lint import yaml_rules
from oplens.engine.lint.diagnostics import Diagnostic, Rule
from oplens.engine.lint.findings import OneBlock
from oplens.engine.workspace.analysis import Analysis
from oplens_grammar.yaml import faults

# The checks of these rules would offer repairs that suit only a list of entries.
_YAML_RULES = {
    faults.SYNTAX: yaml_rules.invalid_yaml.rule,
    faults.REPEATED_KEY: yaml_rules.repeated_key.rule,
    faults.LIMIT: yaml_rules.limit_exceeded.rule,
}


class WholeYamlAnalysis(Analysis):
    """It reports the faults of the YAML. A subclass sets `document`."""

    document: OneBlock

    @classmethod
    def rules(cls) -> Iterable[Rule]:
        return _YAML_RULES.values()

    def diagnostics(self) -> Iterable[Diagnostic]:
        block = self.document.block
        for problem in block.problems:
            rule = _YAML_RULES.get(problem.kind, yaml_rules.invalid_yaml.rule)
            yield yaml_finding(block, problem).resolve(rule, self.document)
