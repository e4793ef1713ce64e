"""Document and range formatting."""

from __future__ import annotations

from lsprotocol import types

from oplens.lsp.session import Session
from oplens.lsp.state.requests import Request
from oplens_grammar.text import Span


def register(session: Session) -> None:
    handle = session.requests.handle
    handle(types.TEXT_DOCUMENT_FORMATTING, lambda request, _: _edits(request, None))
    handle(
        types.TEXT_DOCUMENT_RANGE_FORMATTING,
        lambda request, params: _edits(request, request.span(params.range)),
    )


def _edits(request: Request, span: Span | None) -> list[types.TextEdit] | None:
    """The editor's tab size and other options count for nothing: the framework sets the layout."""
    dialect = request.workspace.dialect(request.path)
    if dialect is None or not dialect.has_layout:
        return None
    analysis = request.workspace.analysis(request.path)
    edits, skipped = dialect.format(request.buffer, analysis, span)
    if skipped:
        # Not a pop-up, which would come with every save of a half-typed entry.
        line = request.buffer.line_number(skipped[0].offset)
        others = f" (and {len(skipped) - 1} more)" if len(skipped) > 1 else ""
        message = f"{request.path}:{line}: entry not formatted: {skipped[0].reason}{others}"
        request.client.log(message, types.MessageType.Warning)
    return [types.TextEdit(request.range(edit.span), edit.text) for edit in edits]
