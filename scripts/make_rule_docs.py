"""Writes docs/rules.md from the rules' docstrings. Run it after changing a rule."""

from __future__ import annotations

from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.diagnostics import Rule
from oplens.engine.rule_docs import rule_markdown
from oplens.engine.settings import all_rules

PAGE = Path(__file__).resolve().parent.parent / "docs" / "rules.md"

_INTRODUCTION = """\
<!-- Made by scripts/make_rule_docs.py from the rules' docstrings. Edit those, not this page. -->

# Rules

An error means that the framework's own build refuses the file. A warning means that it builds but
is almost surely wrong. `oplens rule CODE` prints a rule's section in a terminal, and
[Settings](settings.md) says how to turn a rule off or silence one finding.
"""


def page() -> str:
    parts = [_INTRODUCTION]
    for dialect in DIALECTS:
        rows = "".join(map(_row, all_rules([dialect])))
        parts.append(f"## {dialect.title}\n")
        parts.append(f"| Code | Name | Severity | Fault |\n|---|---|---|---|\n{rows}")
    parts.append("## Reference\n")
    parts += [rule_markdown(rule, level=3) for rule in all_rules(DIALECTS)]
    return "\n".join(parts)


def _row(rule: Rule) -> str:
    link = f"[{rule.code}](#{rule.code.lower()}-{rule.name})"
    summary = rule.summary.replace("|", r"\|")
    return f"| {link} | `{rule.name}` | {rule.severity.value} | {summary} |\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
