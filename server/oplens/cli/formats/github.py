"""Workflow commands that GitHub Actions shows as annotations."""

from __future__ import annotations

from oplens.cli.outcome import Outcome, Reported
from oplens.cli.terminal import printable


def render(outcome: Outcome) -> str:
    return "".join(map(_annotation, outcome.findings))


def _annotation(finding: Reported) -> str:
    rule, place = finding.rule, finding.place
    properties = {
        "title": f"{rule.code} {rule.name}",
        "file": place.path,
        "line": place.line,
        "endLine": place.end_line,
    }
    if place.line == place.end_line:  # GitHub takes columns only within one line.
        properties |= {"col": place.column, "endColumn": place.end_column}
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    # The log shows the message alone, so it repeats the place.
    message = _data(f"{place}: {finding.message_with_notes}")
    return f"::{rule.severity.value} {listed}::{message}\n"


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
