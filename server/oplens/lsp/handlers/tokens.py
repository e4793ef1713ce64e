"""Semantic tokens. Each entry's are encoded once, so that a request costs what was edited."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import count
from typing import Any, NamedTuple, get_args
from weakref import WeakKeyDictionary

from lsprotocol import types

from oplens.engine.ide.features import Token, TokenKind
from oplens.engine.ide.outline import sections
from oplens.lsp.state.documents import Document
from oplens.lsp.state.requests import Reach, Request, Requests
from oplens.lsp.wire.ranges import LineIndex
from oplens_grammar.text import Span, common_ends, width

_KINDS: tuple[TokenKind, ...] = get_args(TokenKind)
_MODIFIERS = ("declaration", "modification")
_LEGEND = types.SemanticTokensLegend(_KINDS, _MODIFIERS)
_NUMBERS_PER_TOKEN = 5
_WITHIN_A_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")

_Json = dict[str, object]


class _Encoded(NamedTuple):
    """Lines count from the start of the encoded text."""

    data: list[int]
    last_line: int
    line_ends: int


class _Sent(NamedTuple):
    result_id: str
    data: list[int]
    sections: dict[Hashable, _Encoded]


class Painter:
    def __init__(self, requests: Requests) -> None:
        self._ids = map(str, count(1))
        self._sent: WeakKeyDictionary[Document, _Sent] = WeakKeyDictionary()
        handlers: dict[str, Callable[[Request, Any], _Json]] = {
            types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: self._full,
            types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA: self._delta,
            types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE: self._range,
        }
        for method, handler in handlers.items():
            requests.handle(
                method, partial(self._if_wanted, handler), _LEGEND, reach=Reach.CLAIMED_CODE
            )

    def _if_wanted(
        self, handler: Callable[[Request, Any], _Json], request: Request, params: object
    ) -> _Json | None:
        """Ordinary code gets an answer only once it has had something to colour."""
        dialect = request.workspace.dialect(request.path)
        if not dialect:
            return None
        if dialect.is_ordinary_code and request.document not in self._sent:
            whole = Span(0, len(request.buffer.text))
            if not any(request.features.tokens(whole)):
                return None
        return handler(request, params)

    def _full(self, request: Request, _: object) -> _Json:
        _, now = self._update(request)
        return {"resultId": now.result_id, "data": now.data}

    def _delta(self, request: Request, params: types.SemanticTokensDeltaParams) -> _Json:
        before, now = self._update(request)
        if before is None or before.result_id != params.previous_result_id:
            return {"resultId": now.result_id, "data": now.data}
        prefix, suffix = (n - n % _NUMBERS_PER_TOKEN for n in common_ends(before.data, now.data))
        edit = {
            "start": prefix,
            "deleteCount": len(before.data) - prefix - suffix,
            "data": now.data[prefix : len(now.data) - suffix],
        }
        return {"resultId": now.result_id, "edits": [edit] if now.data != before.data else []}

    def _range(self, request: Request, params: types.SemanticTokensRangeParams) -> _Json:
        span = request.span(params.range)
        inside = (
            token
            for token in request.features.tokens(span)
            if token.span.start < span.end and token.span.end > span.start
        )
        return {"data": self._encode(request, inside, Span(0, len(request.buffer.text))).data}

    def _update(self, request: Request) -> tuple[_Sent | None, _Sent]:
        analysis = request.workspace.analysis(request.path)
        assert analysis and request.document
        before = self._sent.get(request.document)
        known = before.sections if before else {}
        now = self._sent[request.document] = _Sent(next(self._ids), [], {})
        data, line, last_line = now.data, 0, 0
        for key, start, end in sections(analysis):
            # On the first line, a byte-order mark may shift the columns.
            encoded = known.get(key) if line else None
            if encoded is None:
                tokens = request.features.tokens(Span(start, end)) if start < end else ()
                encoded = self._encode(request, tokens, Span(start if line else 0, end))
            if line:
                now.sections[key] = encoded
            if encoded.data:
                first = len(data)
                data += encoded.data
                data[first] += line - last_line
                last_line = line + encoded.last_line
            line += encoded.line_ends
        return before, now

    def _encode(self, request: Request, tokens: Iterable[Token], within: Span) -> _Encoded:
        """`within` starts a line. A token of several lines becomes one for each."""
        support = request.client.capability("text_document.semantic_tokens")
        kinds = support.token_types if support else _KINDS
        modifiers = support.token_modifiers if support else _MODIFIERS
        mask = sum(1 << bit for bit, name in enumerate(_MODIFIERS) if name in modifiers)
        text = request.buffer.text[within.start : within.end]
        index = LineIndex(text, request.documents.encoding)
        data: list[int] = []
        last_line = last_column = done = 0
        for token in tokens:
            if token.kind not in kinds:
                continue
            start, end = token.span.shifted(-within.start)
            for piece in _WITHIN_A_LINE.finditer(text, max(start, done), end):
                done = piece.end()
                line, column = index.position(piece.start())
                data += (
                    line - last_line,
                    column - last_column if line == last_line else column,
                    width(piece[0], request.documents.encoding),
                    _KINDS.index(token.kind),
                    (token.is_declaration | token.is_written << 1) & mask,
                )
                last_line, last_column = line, column
        return _Encoded(data, last_line, index.line(len(text)))
