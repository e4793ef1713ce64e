"""Our diagnostics in the protocol's terms."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsprotocol import types

from oplens.engine.diagnostics import Diagnostic, Severity
from oplens.engine.workspace import Report
from oplens.lsp.documents import Documents

SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
}


def to_diagnostic(found: Diagnostic, path: Path, documents: Documents) -> types.Diagnostic:
    """Enough for a client to recognise one that was published."""
    return types.Diagnostic(documents.location(path, found.span).range, **_fields(found))


def to_json(
    report: Report, documents: Documents, *, with_related: bool
) -> Iterator[dict[str, object]]:
    """All are sent after each edit, and lsprotocol's classes would take most of its time."""

    for found in report.diagnostics:
        start, end = report.buffer.range(found.span, documents.encoding)
        shown = _fields(found)
        shown["range"] = {
            "start": {"line": start.line, "character": start.column},
            "end": {"line": end.line, "character": end.column},
        }
        if with_related and found.related:
            shown["relatedInformation"] = [
                types.DiagnosticRelatedInformation(
                    documents.location(other.path or report.path, other.span), other.message
                )
                for other in found.related
            ]
        yield shown


def _fields(found: Diagnostic) -> dict[str, Any]:
    return {
        "message": found.message,
        "severity": SEVERITIES[found.rule.severity],
        "code": found.rule.code,
        "source": "oplens",
    }
