"""`oplens rule`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from oplens.cli.terminal import emit
from oplens.dialects import DIALECTS
from oplens.engine.dialect.settings_reader import all_rules, rules_matching
from oplens.engine.lint.rule_docs import rule_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "rule", nargs="?", metavar="RULE", help="a code or name to explain, or a prefix to list"
    )


def run(arguments: Namespace) -> int:
    wanted: str | None = arguments.rule
    rules = all_rules(DIALECTS) if wanted is None else rules_matching(wanted, DIALECTS)
    if wanted and len(rules) == 1:
        emit(rule_text(rules[0]))
    else:
        width = max(len(rule.name) for rule in rules)
        rows = (f"{r.code}  {r.name:{width}}  {r.severity.value:7}  {r.summary}\n" for r in rules)
        emit("".join(rows))
    return 0
