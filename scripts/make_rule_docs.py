"""Writes docs/rules.md and docs/rules/ from the rules' docstrings. Run it after changing a rule."""

from __future__ import annotations

from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.dialect.settings_reader import all_rules
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.rule_docs import rule_markdown

DOCS = Path(__file__).resolve().parent.parent / "docs"
FOLDER = DOCS / "rules"

_COMMON = "common"
_NOTICE = (
    "<!-- Made by scripts/make_rule_docs.py from the rules' docstrings. "
    "Edit those, not this page. -->\n"
)
_INTRODUCTION = """\
# Rules

An error means that the framework's own build refuses the file. A warning means that it builds but
is almost surely wrong. Each code leads to an explanation with examples, which `oplens rule CODE`
prints in a terminal. [Settings](settings.md) says how to turn a rule off or silence one finding.
"""
_TABLE_HEAD = "| Code | Name | Severity | Fault |\n|---|---|---|---|\n"


def pages() -> dict[Path, str]:
    """The index, and a page for each dialect. Each rule is explained on one page."""
    titles = {each.name: each.title for each in DIALECTS} | {_COMMON: "Most kinds of file"}
    homes = {rule.code: _home(rule) for rule in all_rules(DIALECTS)}
    made, contents, tables = {}, [], []
    for name, title in titles.items():
        rules = [rule for rule in all_rules(DIALECTS) if homes[rule.code] == name]
        if not rules:
            continue
        sections = [rule_markdown(rule, level=2) for rule in rules]
        head = [_NOTICE, f"# Rules: {title}\n", _see_also(name, homes)]
        made[FOLDER / f"{name}.md"] = "\n".join(head + sections)
        contents.append(f"- [{title}](rules/{name}.md)\n")
        tables += [f"## {title}\n", _TABLE_HEAD + "".join(_row(rule, name) for rule in rules)]
    made[DOCS / "rules.md"] = "\n".join([_NOTICE, _INTRODUCTION, "".join(contents), *tables])
    return made


def _home(rule: Rule) -> str:
    """A shared rule goes to the dialect that has the most codes with its letters."""
    users = [each for each in DIALECTS if any(r.code == rule.code for r in each.rules)]
    if 2 * len(users) > len(list(DIALECTS)):
        return _COMMON
    return max(users, key=lambda each: sum(r.code[:2] == rule.code[:2] for r in each.rules)).name


def _see_also(name: str, homes: dict[str, str]) -> str:
    borrowed = [
        f"[{rule.code}]({homes[rule.code]}.md#{_anchor(rule)})"
        for rule in all_rules(each for each in DIALECTS if each.name == name)
        if homes[rule.code] != name
    ]
    also = f" These from other pages apply here too: {', '.join(borrowed)}." if borrowed else ""
    return f"[The index](../rules.md) lists every rule.{also}\n"


def _anchor(rule: Rule) -> str:
    return f"{rule.code.lower()}-{rule.name}"


def _row(rule: Rule, page: str) -> str:
    """The row has the rule's anchor too, so that a link to `rules.md#anchor` lands on it."""
    link = f'<a id="{_anchor(rule)}"></a>[{rule.code}](rules/{page}.md#{_anchor(rule)})'
    summary = rule.summary.replace("|", r"\|")
    return f"| {link} | `{rule.name}` | {rule.severity.value} | {summary} |\n"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for old in FOLDER.glob("*.md"):
        old.unlink()
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
