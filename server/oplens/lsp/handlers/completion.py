"""Completion items, in the form that this client inserts correctly."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from lsprotocol import types

from oplens.engine.dialect.code_files import is_code
from oplens.engine.ide.features import Completion, ItemKind
from oplens.lsp.state.requests import Reach, Request, Requests, Wait
from oplens.lsp.wire.markup import markup
from oplens.lsp.wire.protocol import Connection
from oplens_grammar.text import LINE_END

_ITEM = "text_document.completion.completion_item"
_QUOTES = ('"', "'")
_OPTIONS = types.CompletionOptions(trigger_characters=[*" [(.=", *_QUOTES], resolve_provider=True)
_SUGGEST = types.Command("Suggest", "editor.action.triggerSuggest")
# Every client knows these.
_KINDS: dict[ItemKind, types.CompletionItemKind] = {
    "key": types.CompletionItemKind.Property,
    "constant": types.CompletionItemKind.Value,
    "operator": types.CompletionItemKind.Function,
    "function": types.CompletionItemKind.Function,
    "argument": types.CompletionItemKind.Variable,
    "type": types.CompletionItemKind.Class,
    "tag": types.CompletionItemKind.Enum,
    "keyword": types.CompletionItemKind.Keyword,
    "snippet": types.CompletionItemKind.Snippet,
}
_PUNCTUATION = re.compile(r"\W*")


class Completer:
    def __init__(self, requests: Requests, connection: Connection) -> None:
        self._capability = connection.capability
        self._requests = requests
        self._serial = 0
        self._uri = ""
        self._offered: list[Completion] = []
        requests.handle(
            types.TEXT_DOCUMENT_COMPLETION,
            self._complete,
            _OPTIONS,
            reach=Reach.CLAIMED_CODE,
            wait=Wait.FIRST_SCAN,
        )

    def resolve(self, item: types.CompletionItem) -> types.CompletionItem:
        """An item of an earlier list comes back as it is."""
        match item.data:
            case [self._serial, int(index)] if 0 <= index < len(self._offered):
                offer = self._offered[index]
                item.documentation = self._requests.answer(
                    self._uri, lambda _: self._docs(offer), reach=Reach.CLAIMED_CODE
                )
        return item

    def _complete(self, request: Request, params: types.CompletionParams) -> types.CompletionList:
        offset = request.offset(params.position)
        self._serial += 1
        self._uri = params.text_document.uri
        trigger = params.context.trigger_character if params.context else None
        # An operator's name in code starts with a quote. In YAML, one mostly ends a value.
        is_wanted = trigger not in _QUOTES or is_code(request.path)
        self._offered = list(request.features.completions(offset)) if is_wanted else []
        is_lazy = "documentation" in (self._supports("resolve_support.properties") or ())
        can_continue = self._has_command(_SUGGEST.command)
        range_of = cache(request.range)
        items = []
        for index, offer in enumerate(self._offered):
            item = types.CompletionItem(
                offer.label,
                kind=_KINDS[offer.kind],
                detail=offer.detail or None,
                sort_text=f"{index:05}",
                filter_text=_filter_text(offer, request.buffer.text[offer.span.start : offset]),
                command=_SUGGEST if offer.continues and can_continue else None,
            )
            item.text_edit = types.TextEdit(range_of(offer.span), self._text(item, offer, request))
            if is_lazy:
                item.data = [self._serial, index]
            else:
                item.documentation = self._docs(offer)
            items.append(item)
        return types.CompletionList(is_incomplete=False, items=items)

    def _text(self, item: types.CompletionItem, offer: Completion, request: Request) -> str:
        """Also tells the item how its text is to be inserted."""
        text = offer.text
        # Of plain text, Neovim inserts only the first line, and before 0.12 the first word.
        is_snippet = bool(offer.snippet or re.search(r"\s", text)) and bool(
            self._supports("snippet_support")
        )
        if is_snippet:
            item.insert_text_format = types.InsertTextFormat.Snippet
            text = offer.snippet or re.sub(r"[\\$]", r"\\\g<0>", text)
        if "\n" not in text:
            return text
        default = self._capability("text_document.completion.insert_text_mode")
        if types.InsertTextMode.AsIs in (
            self._supports("insert_text_mode_support.value_set") or ()
        ):
            item.insert_text_mode = types.InsertTextMode.AsIs
        elif default == types.InsertTextMode.AdjustIndentation or (is_snippet and default is None):
            line = request.buffer.line_at(offer.span.start)
            before = request.buffer.text[line.start : offer.span.start]
            text = re.sub(rf"\n {{0,{len(before) - len(before.lstrip(' '))}}}", "\n", text)
            if is_snippet:
                # An engine that indents each line also ends it, and would keep a CR as text.
                return text
        line_end = LINE_END.search(request.buffer.text)
        return text.replace("\n", line_end[0]) if line_end else text

    def _docs(self, offer: Completion) -> types.MarkupContent | str | None:
        formats = self._supports("documentation_format")
        content = markup(offer.documentation(), formats)
        return (content if formats else content.value) if content.value else None

    def _supports(self, path: str) -> Any:
        return self._capability(f"{_ITEM}.{path}")

    def _has_command(self, name: str) -> bool:
        """The protocol has no capability for this; the experimental one is rust-analyzer's."""
        match self._capability("experimental"):
            case {"commands": {"commands": list(names)}}:
                return name in names
        return False


def _filter_text(offer: Completion, typed: str) -> str | None:
    """Clients match all that is replaced, which may start with a dash or a quote."""
    found = _PUNCTUATION.match(typed)
    lead = found[0] if found else ""
    return None if offer.label.startswith(lead) else lead + offer.label
