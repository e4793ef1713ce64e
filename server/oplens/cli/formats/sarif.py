"""SARIF 2.1.0, for code-scanning services."""

from __future__ import annotations

import json
import os
from pathlib import Path
from urllib.parse import quote

from oplens import __version__
from oplens.cli.outcome import Finding, Outcome, Place
from oplens.engine.diagnostics import Rule
from oplens.engine.rule_docs import rule_markdown, rule_text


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


def _result(finding: Finding, rule_index: int) -> dict[str, object]:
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
    }


def _message(text: str) -> dict[str, str]:
    # In SARIF, single braces mark a placeholder.
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(place: Place) -> dict[str, object]:
    path = Path(place.path)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
