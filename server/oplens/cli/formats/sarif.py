"""SARIF 2.1.0, for code-scanning services."""

from __future__ import annotations

import json
import os
from pathlib import Path
from urllib.parse import quote

from oplens import __version__
from oplens.cli.outcome import Outcome, Region, Remedy, Reported
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.rule_docs import rule_markdown, rule_text


def render(outcome: Outcome) -> str:
    rules = sorted({finding.rule for finding in outcome.findings}, key=lambda rule: rule.code)
    driver = {"name": "oplens", "version": __version__, "rules": [_rule(each) for each in rules]}
    invocation = {
        "executionSuccessful": not outcome.problems,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(problem)} for problem in outcome.problems
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, rules.index(finding.rule)) for finding in outcome.findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation or rule.summary},
        "help": {"text": rule_text(rule), "markdown": rule_markdown(rule)},
        "defaultConfiguration": {"level": rule.severity.value},
    }


def _result(finding: Reported, rule_index: int) -> dict[str, object]:
    return {
        "ruleId": finding.rule.code,
        "ruleIndex": rule_index,
        "level": finding.rule.severity.value,
        "message": _message(finding.message),
        "locations": [_location(finding.place)],
        "relatedLocations": [
            {"id": number, "message": _message(note.message), **_location(note.place)}
            for number, note in enumerate(finding.notes, 1)
        ],
        "fixes": [_fix(remedy) for remedy in finding.remedies],
    }


def _fix(remedy: Remedy) -> dict[str, object]:
    by_path: dict[str, list[object]] = {}
    for place, text in (*remedy.changes, *remedy.source_changes):
        replacement = {"deletedRegion": _region(place), "insertedContent": {"text": text}}
        by_path.setdefault(place.path, []).append(replacement)
    return {
        "description": _message(remedy.title),
        "artifactChanges": [
            {"artifactLocation": _artifact(path), "replacements": each}
            for path, each in by_path.items()
        ],
        "properties": {"safe": remedy.safe},
    }


def _message(text: str) -> dict[str, str]:
    # In SARIF, single braces mark a placeholder, and `[a](b)` is a link.
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(place: Region) -> dict[str, object]:
    return {
        "physicalLocation": {"artifactLocation": _artifact(place.path), "region": _region(place)}
    }


def _artifact(name: str) -> dict[str, str]:
    path = Path(name)
    return {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))}


def _region(place: Region) -> dict[str, int]:
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
