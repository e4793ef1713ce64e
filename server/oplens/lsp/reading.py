"""The requests that read a document and change nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from oplens.engine.features import Fold
from oplens.lsp.completion import Completer
from oplens.lsp.long_answers import JsonList
from oplens.lsp.markup import markup
from oplens.lsp.ranges import LineIndex
from oplens.lsp.requests import Request, Requests
from oplens.lsp.symbols import SymbolSearch, document_symbols
from oplens.lsp.tokens import Painter

if TYPE_CHECKING:
    from oplens.lsp.session import Session


def register(session: Session) -> None:
    requests = session.requests
    session.handle(types.COMPLETION_ITEM_RESOLVE, Completer(requests).resolve)
    search = SymbolSearch(requests, session.documents, session.folders, session.dialects)
    session.handle(types.WORKSPACE_SYMBOL, search.search)
    Painter(requests)
    requests.handle(types.TEXT_DOCUMENT_HOVER, partial(_hover, requests))
    requests.handle(types.TEXT_DOCUMENT_DEFINITION, _definitions)
    requests.handle(types.TEXT_DOCUMENT_REFERENCES, _references)
    requests.handle(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, _highlights)
    requests.handle(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, partial(document_symbols, requests))
    requests.handle(types.TEXT_DOCUMENT_FOLDING_RANGE, partial(_folds, requests))
    requests.handle(types.TEXT_DOCUMENT_INLAY_HINT, _hints)


def _hover(requests: Requests, request: Request, params: types.HoverParams) -> types.Hover | None:
    hover = request.features.hover(request.offset(params.position))
    if hover is None:
        return None
    formats = requests.capability("text_document.hover.content_format")
    return types.Hover(markup(hover.page, formats), request.range(hover.span))


def _definitions(request: Request, params: types.DefinitionParams) -> list[types.Location]:
    found = request.features.definitions(request.offset(params.position))
    return list(map(request.location, found))


def _references(request: Request, params: types.ReferenceParams) -> list[types.Location]:
    return [
        request.location(location)
        for location, is_declaration in request.features.references(request.offset(params.position))
        if params.context.include_declaration or not is_declaration
    ]


def _highlights(
    request: Request, params: types.DocumentHighlightParams
) -> list[types.DocumentHighlight]:
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(request.range(span), kinds.Write if declares else kinds.Read)
        for (path, span), declares in request.features.references(request.offset(params.position))
        if path == request.path
    ]


def _folds(requests: Requests, request: Request, _: object) -> JsonList:
    """Always of whole lines, which every client can fold."""
    index = LineIndex(request.buffer.text, request.documents.encoding)
    kinds = requests.capability("text_document.folding_range.folding_range_kind.value_set")
    comment = {"kind": "comment"} if kinds is None or "comment" in kinds else {}

    def ranges(folds: Iterable[Fold]) -> Iterator[dict[str, Any]]:
        taken = set()
        for span, is_comment in folds:
            first, last = index.line(span.start), index.line(span.end)
            if first < last and first not in taken:
                taken.add(first)
                yield {"startLine": first, "endLine": last} | (comment if is_comment else {})

    limit = requests.capability("text_document.folding_range.range_limit")
    return JsonList(islice(ranges(request.features.folds()), limit))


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
