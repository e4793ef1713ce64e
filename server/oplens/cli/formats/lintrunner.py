"""One JSON object a line, as lintrunner reads them from a linter."""

from __future__ import annotations

import json

from oplens.cli.outcome import Outcome, Region
from oplens.cli.terminal import printable


def render(outcome: Outcome) -> str:
    # lintrunner refuses a second patch for one file.
    patches = outcome.patches.copy()
    lines = [
        _line(
            finding.place,
            finding.rule.severity.value,
            f"{finding.rule.code} {finding.rule.name}",
            finding.message_with_notes,
            patches.pop(finding.place, None),
        )
        for finding in outcome.findings
    ]
    # Without a path, lintrunner shows a message as a failure of the linter itself.
    lines += [_line(None, "error", "could-not-run", problem) for problem in outcome.problems]
    return "".join(lines)


def _line(
    place: Region | None,
    severity: str,
    name: str,
    description: str,
    patch: tuple[str, str] | None = None,
) -> str:
    original, replacement = patch or (None, None)
    message = {
        "path": place and place.path,
        "line": place and place.line,
        "char": place and place.column,
        "code": "OPLENS",
        "severity": severity,
        "name": name,
        "original": original,
        "replacement": replacement,
        # lintrunner prints it as it comes.
        "description": "\n".join(map(printable, description.split("\n"))),
    }
    return json.dumps(message) + "\n"
