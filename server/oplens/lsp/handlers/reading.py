"""The requests that only read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from lsprotocol import types

from oplens.engine.dialect.settings_reader import all_rules
from oplens.engine.ide.features import Fold
from oplens.engine.lint.rule_docs import rule_markdown
from oplens.lsp.handlers.completion import Completer
from oplens.lsp.handlers.symbols import document_symbols, workspace_symbols
from oplens.lsp.handlers.tokens import Painter
from oplens.lsp.session import Session
from oplens.lsp.state.requests import Reach, Request, Wait
from oplens.lsp.wire.markup import markup
from oplens.lsp.wire.ranges import LineIndex, to_range

EXPLAIN = "oplens.explainRule"


def register(session: Session) -> None:
    requests = session.requests
    session.handle(types.COMPLETION_ITEM_RESOLVE, Completer(requests, session.connection).resolve)
    session.handle(types.WORKSPACE_SYMBOL, partial(workspace_symbols, session))
    session.connection.on_command(EXPLAIN, partial(_explain, session))
    Painter(requests)
    requests.handle(types.TEXT_DOCUMENT_HOVER, _hover, reach=Reach.ALL_CPP, wait=Wait.FIRST_SCAN)
    requests.handle(
        types.TEXT_DOCUMENT_DEFINITION, _definitions, reach=Reach.ALL_CPP, wait=Wait.FIRST_SCAN
    )
    requests.handle(
        types.TEXT_DOCUMENT_REFERENCES,
        _references,
        reach=Reach.CLAIMED_CODE,
        wait=Wait.CURRENT_INDEXES,
    )
    requests.handle(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, _highlights)
    requests.handle(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, document_symbols)
    requests.handle(types.TEXT_DOCUMENT_FOLDING_RANGE, _folds)
    requests.handle(types.TEXT_DOCUMENT_INLAY_HINT, _hints)


def _explain(session: Session, arguments: Sequence[object]) -> str | None:
    """A rule's page, for editors that link to it from a diagnostic."""
    wanted = (rule for rule in all_rules(session.dialects) if rule.code in arguments[:1])
    return next(map(rule_markdown, wanted), None)


def _hover(request: Request, params: types.HoverParams) -> types.Hover | None:
    hover = request.features.hover(request.offset(params.position))
    if hover is None:
        return None
    formats = request.client.capability("text_document.hover.content_format")
    return types.Hover(markup(hover.page, formats), request.range(hover.span))


def _definitions(request: Request, params: types.DefinitionParams) -> list[types.Location]:
    found = request.features.definitions(request.offset(params.position))
    return [request.documents.location(*each) for each in found]


def _references(request: Request, params: types.ReferenceParams) -> list[types.Location]:
    # An operator may be named in hundreds of files, so one is held at a time.
    buffer_of, documents = lru_cache(1)(request.workspace.files.glance), request.documents
    found = request.features.references(request.offset(params.position))
    return [
        types.Location(documents.uri(path), to_range(buffer, span, documents.encoding))
        for (path, span), is_declaration, _ in found
        if (params.context.include_declaration or not is_declaration)
        and (buffer := buffer_of(path))
    ]


def _highlights(
    request: Request, params: types.DocumentHighlightParams
) -> list[types.DocumentHighlight]:
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(request.range(span), kinds.Write if declares else kinds.Read)
        for (path, span), declares, _ in request.features.highlights(
            request.offset(params.position)
        )
        if path == request.path
    ]


def _folds(request: Request, _: object) -> Iterator[object]:
    """Always of whole lines, which every client can fold."""
    index = LineIndex(request.buffer.text, request.documents.encoding)
    kinds = request.client.capability("text_document.folding_range.folding_range_kind.value_set")
    comment = {"kind": "comment"} if kinds is None or "comment" in kinds else {}

    def ranges(folds: Iterable[Fold]) -> Iterator[dict[str, Any]]:
        taken = set()
        for span, is_comment in folds:
            first, last = index.line(span.start), index.line(span.end)
            if first < last and first not in taken:
                taken.add(first)
                yield {"startLine": first, "endLine": last} | (comment if is_comment else {})

    limit = request.client.capability("text_document.folding_range.range_limit")
    return islice(ranges(request.features.folds()), limit)


def _hints(request: Request, params: types.InlayHintParams) -> list[types.InlayHint]:
    span = request.span(params.range)
    return [
        types.InlayHint(
            types.Position(*request.buffer.position(hint.offset, request.documents.encoding)),
            hint.text,
            tooltip=hint.tooltip or None,
            padding_left=True,
        )
        for hint in request.features.hints(span)
        if span.touches(hint.offset)
    ]
