"""A rule's explanation, for the manual, SARIF, editors and the terminal."""

from __future__ import annotations

import re
import textwrap

from oplens.engine.lint.diagnostics import Rule


def rule_markdown(rule: Rule, level: int = 1) -> str:
    """`level` is that of the heading."""
    parts = [
        f"{'#' * level} {rule.code} {rule.name}",
        f"**{rule.severity.value.capitalize()}.** {rule.summary}",
        rule.explanation,
    ]
    for label, example in _examples(rule):
        parts.append(f"{label}:")
        for name, text in _files(example):
            parts += [name and f"`{name}`", f"```{_language(name, text)}\n{text}```"]
    return "\n\n".join(filter(None, parts)) + "\n"


def rule_text(rule: Rule) -> str:
    parts = [f"{rule.code} {rule.name} ({rule.severity.value})", rule.summary, rule.explanation]
    for label, example in _examples(rule):
        parts.append(f"{label}:")
        for name, text in _files(example):
            heading = f"# {name}\n" if name else ""
            parts.append(textwrap.indent(heading + text.rstrip("\n"), "    "))
    return "\n\n".join(filter(None, parts)) + "\n"


def _language(name: str, text: str) -> str:
    """Of the files without a name, only those in Python start with an assignment."""
    return "python" if name.endswith(".py") or re.match(r"\w+ = [\[{]", text) else "yaml"


def _examples(rule: Rule) -> list[tuple[str, str]]:
    return [("Bad", rule.bad), ("Good", rule.good)] if rule.has_examples else []


def _files(example: str) -> list[tuple[str, str]]:
    """The name and text of each file in an example. The first may have no name."""
    pieces = ["", *re.split(r"^#- (.+)\n", example, flags=re.MULTILINE)]
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return [(name, text.strip("\n") + "\n") for name, text in pairs if name or text.strip()]
