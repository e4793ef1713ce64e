"""Document and range formatting."""

from __future__ import annotations

from functools import partial

from lsprotocol import types

from oplens.lsp.requests import Request
from oplens.lsp.session import Session
from oplens_grammar.text import Span


def register(session: Session) -> None:
    handle, edits = session.requests.handle, partial(_edits, session)
    handle(types.TEXT_DOCUMENT_FORMATTING, lambda request, _: edits(request, None))
    handle(
        types.TEXT_DOCUMENT_RANGE_FORMATTING,
        lambda request, params: edits(request, request.span(params.range)),
    )


def _edits(session: Session, request: Request, span: Span | None) -> list[types.TextEdit] | None:
    """The editor's tab size and other options count for nothing: the framework sets the layout."""
    dialect = request.workspace.dialect(request.path)
    if dialect is None or not dialect.has_layout:
        return None
    analysis = request.workspace.analysis(request.path)
    edits, skipped = dialect.format(request.buffer, analysis, span)
    if skipped:
        # Not a pop-up, which would come with every save of a half-typed entry.
        line = request.buffer.position(skipped[0].offset).line + 1
        others = f" (and {len(skipped) - 1} more)" if len(skipped) > 1 else ""
        message = f"{request.path}:{line}: entry not formatted: {skipped[0].reason}{others}"
        session.connection.window_log_message(
            types.LogMessageParams(types.MessageType.Warning, message)
        )
    return [types.TextEdit(request.range(edit.span), edit.text) for edit in edits]
