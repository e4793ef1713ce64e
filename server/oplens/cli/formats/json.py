"""An array with one object for each finding. Its fields are public."""

from __future__ import annotations

import json

from oplens.cli.outcome import Outcome, Remedy


def render(outcome: Outcome) -> str:
    objects = [
        {
            "path": place.path,
            "code": rule.code,
            "name": rule.name,
            "severity": rule.severity.value,
            "message": message,
            **place.as_json(),
            "related": [
                {"path": note.place.path, "message": note.message, **note.place.as_json()}
                for note in notes
            ],
            "fixes": [_fix(remedy) for remedy in remedies],
        }
        for rule, place, message, notes, remedies in outcome.findings
    ]
    return json.dumps(objects, indent=2) + "\n"


def _fix(remedy: Remedy) -> dict[str, object]:
    fields: dict[str, object] = {
        "title": remedy.title,
        "safe": remedy.safe,
        "automatic": remedy.automatic,
        "edits": [{"text": text, **place.as_json()} for place, text in remedy.changes],
    }
    if remedy.source_changes:
        fields["source_edits"] = [
            {"path": place.path, "text": text, **place.as_json()}
            for place, text in remedy.source_changes
        ]
    return fields
