"""Our diagnostics in the protocol's terms."""

from __future__ import annotations

from pathlib import Path

from lsprotocol import types

from oplens.engine.diagnostics import Diagnostic, Severity
from oplens.lsp.documents import Documents

SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
}


def to_diagnostic(
    found: Diagnostic, path: Path, documents: Documents, *, with_related: bool
) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            documents.location(other.path or path, other.span), other.message
        )
        for other in (found.related if with_related else ())
    ]
    return types.Diagnostic(
        range=documents.location(path, found.span).range,
        message=found.message,
        severity=SEVERITIES[found.rule.severity],
        code=found.rule.code,
        source="oplens",
        related_information=related or None,
    )
