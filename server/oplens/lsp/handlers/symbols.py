"""The symbols of one document, and the search for a symbol in the workspace."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types

from oplens.engine.ide.features import ItemKind, OutlineItem
from oplens.lsp.session import Session
from oplens.lsp.state.requests import Request
from oplens.lsp.wire.ranges import LineIndex
from oplens.lsp.wire.uris import real_path
from oplens_grammar.text import Span

MAX_MATCHES = 200

# Every client knows these.
_KINDS: dict[ItemKind, types.SymbolKind] = {
    "operator": types.SymbolKind.Function,
    "function": types.SymbolKind.Method,
    "tag": types.SymbolKind.Constant,
}


class _Match(NamedTuple):
    rank: tuple[int, bool, int]
    information: types.SymbolInformation


def document_symbols(request: Request, _: object) -> Iterator[object]:
    index = LineIndex(request.buffer.text, request.documents.encoding)
    symbols = request.features.symbols()
    if request.client.capability(
        "text_document.document_symbol.hierarchical_document_symbol_support"
    ):
        return _nested(symbols, index)
    uri = request.documents.uri(request.path)
    return (
        {
            "name": symbol.name,
            "kind": _kind(symbol).value,
            "location": {"uri": uri, "range": index.range(symbol.span)},
        }
        | ({"containerName": container} if container else {})
        for symbol, container in _flattened(symbols)
    )


def workspace_symbols(
    session: Session, params: types.WorkspaceSymbolParams
) -> list[types.SymbolInformation]:
    work = partial(_matches, "".join(params.query.lower().split()))
    targets: list[str | Path] = [*(each.uri for each in session.documents), *_closed_files(session)]
    found = [session.requests.answer(each, work) for each in targets]
    matches = sorted((m for each in found for m in each or ()), key=lambda match: match.rank)
    return [match.information for match in matches[:MAX_MATCHES]]


def _closed_files(session: Session) -> list[Path]:
    # By real path, since a checkout may link its packaged copy to the original.
    closed: dict[Path, Path] = {}
    for path in session.dialects.usual_files(session.folders.paths):
        closed.setdefault(real_path(path), path)
    for document in session.documents:
        closed.pop(document.real_path, None)
    return list(closed.values())


def _matches(query: str, request: Request) -> list[_Match]:
    ranked = (
        ((closeness, container is not None, len(symbol.name) if query else 0), symbol, container)
        for symbol, container in _flattened(request.features.symbols())
        if (closeness := _closeness(query, symbol.name.lower())) is not None
    )
    return [
        _Match(
            rank,
            types.SymbolInformation(
                name=symbol.name,
                kind=_kind(symbol),
                location=request.documents.location(request.path, symbol.name_span),
                container_name=container,
            ),
        )
        for rank, symbol, container in heapq.nsmallest(MAX_MATCHES, ranked, key=lambda m: m[0])
    ]


def _closeness(query: str, name: str) -> int | None:
    """Lower is closer; None unless the name has the query's letters in order."""
    if query in name:
        return (name != query) + (not name.startswith(query))
    letters = iter(name)
    return 3 if all(letter in letters for letter in query) else None


def _nested(symbols: Iterable[OutlineItem], index: LineIndex) -> Iterator[dict[str, Any]]:
    for symbol in filter(_is_named, symbols):
        span, name = symbol.span, symbol.name_span
        selection = index.range(name)
        # VS Code drops the whole outline if one name lies outside its symbol.
        whole = Span(min(span.start, name.start), max(span.end, name.end))
        yield (
            {
                "name": symbol.name,
                "detail": symbol.detail,
                "kind": _kind(symbol).value,
                "range": selection if span == name else index.range(whole),
                "selectionRange": selection,
                "children": list(_nested(symbol.children, index)),
            }
        )


def _flattened(
    symbols: Iterable[OutlineItem], container: str | None = None
) -> Iterator[tuple[OutlineItem, str | None]]:
    for symbol in filter(_is_named, symbols):
        yield symbol, container
        if symbol.children:
            yield from _flattened(symbol.children, symbol.name)


def _is_named(symbol: OutlineItem) -> bool:
    return bool(symbol.name.strip())


def _kind(symbol: OutlineItem) -> types.SymbolKind:
    return _KINDS.get(symbol.kind, types.SymbolKind.Variable)
