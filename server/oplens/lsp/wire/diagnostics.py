"""Our diagnostics in the protocol's terms."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from lsprotocol import types

from oplens.engine.dialect.host import Report
from oplens.engine.lint.diagnostics import Diagnostic, Related, Severity
from oplens.lsp.state.carried_ranges import CarriedRanges, Range
from oplens.lsp.state.documents import Documents

SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
}
_RANGE = '{"start":{"line":%d,"character":%d},"end":{"line":%d,"character":%d}}'


def to_diagnostic(found: Diagnostic, path: Path, documents: Documents) -> types.Diagnostic:
    """Enough for a client to recognise one that was published."""
    fields = _fields(found.rule.code, found.rule.severity, found.message)
    return types.Diagnostic(documents.location(path, found.span).range, **fields)


def to_json(
    report: Report, ranges: CarriedRanges, documents: Documents, *, with_related: bool
) -> Iterator[str]:
    """All are sent after each edit, and lsprotocol's classes would take most of its time."""
    located = ranges.locate(report.buffer, [found.span for found in report.diagnostics])
    for (rule, _, message, related, _), where in zip(report.diagnostics, located, strict=True):
        members = _placed_members(where, rule.code, rule.severity, message)
        if with_related and related:
            notes = (_note(each, report.path, documents) for each in related)
            members += f',"relatedInformation":[{",".join(notes)}]'
        yield f"{{{members}}}"


def _note(related: Related, home: Path, documents: Documents) -> str:
    path = related.path or home
    start, end = documents.buffer(path).range(related.span, documents.encoding)
    where = _RANGE % (*start, *end)
    uri, message = json.dumps(documents.uri(path)), json.dumps(related.message)
    return f'{{"location":{{"uri":{uri},"range":{where}}},"message":{message}}}'


@lru_cache(maxsize=4096)
def _placed_members(where: Range, code: str, severity: Severity, message: str) -> str:
    """Typing within a line leaves nearly all findings where they were."""
    return f'"range":{_RANGE % where},{_members(code, severity, message)}'


@lru_cache(maxsize=4096)
def _members(code: str, severity: Severity, message: str) -> str:
    return json.dumps(_fields(code, severity, message))[1:-1]


def _fields(code: str, severity: Severity, message: str) -> dict[str, Any]:
    return {"message": message, "severity": SEVERITIES[severity], "code": code, "source": "oplens"}
