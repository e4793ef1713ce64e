"""An array with one object for each finding. Its fields are public."""

from __future__ import annotations

import json

from oplens.cli.outcome import Outcome, Place


def render(outcome: Outcome) -> str:
    objects = [
        {
            "path": place.path,
            "code": rule.code,
            "name": rule.name,
            "severity": rule.severity.value,
            "message": message,
            **_range(place),
            "related": [
                {"path": note.place.path, "message": note.message, **_range(note.place)}
                for note in notes
            ],
        }
        for rule, place, message, notes in outcome.findings
    ]
    return json.dumps(objects, indent=2) + "\n"


def _range(place: Place) -> dict[str, int]:
    return {
        "line": place.line,
        "column": place.column,
        "end_line": place.end_line,
        "end_column": place.end_column,
    }
