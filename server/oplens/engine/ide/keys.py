"""Hover and completion of the keys in a dialect's table."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from oplens.engine.dialect.keys import ANY_NAME, Key, Keys
from oplens.engine.ide.completion import CompletionRequest
from oplens.engine.ide.features import Completion, Hover
from oplens.engine.ide.pages import Code, Page, Prose
from oplens_grammar.yaml.nodes import Node


def key_page(keys: Keys, path: str) -> Page:
    """What the key at a path such as `kernel.func` means; empty if there is no such key."""
    key = keys.find(path.split("."))
    return _page(key) if key else ()


def key_hover(keys: Keys, entry: Node | None, offset: int) -> Hover | None:
    """The hover of a key in one entry, in the offsets of that entry's nodes."""
    for section in keys.sections(entry):
        for name, pair in section.pairs.items():
            if name in section.keys and name != ANY_NAME and pair.key.span.touches(offset):
                return Hover(pair.key.span, _page(section.keys[name]))
    return None


def key_completions(
    keys: Keys,
    request: CompletionRequest,
    is_legal: Callable[[str], bool] = lambda path: True,
    colon: str = ":",
) -> Iterator[Completion]:
    """The keys that the mapping at the cursor may still get, in the order of their table.

    Where only a new entry can start, that is the first legal key and its rivals, after a dash.
    """
    cursor, table = request.cursor, keys
    if cursor.path:
        holder = keys.find(cursor.path)
        table = holder.keys if holder and holder.keys else Keys()
    if not (cursor.at_key and request.is_one_word) or ANY_NAME in table:
        return
    offered = [
        key
        for name, key in table.items()
        if {name, *key.rivals}.isdisjoint(cursor.siblings)
        and is_legal(".".join((*cursor.path, name)))
    ]
    if not cursor.lacks_dash:
        for key in offered:
            opening = _opening(request, key, colon)
            yield request.key_item(key.name, "key", partial(_page, key), opening)
    elif dash := request.missing_dash:
        for key in offered:
            if key is offered[0] or key.name in offered[0].rivals:
                text = f"{dash}{key.name}{colon} "
                yield request.item(key.name, "key", partial(_page, key), text=text, continues=True)


def _opening(request: CompletionRequest, key: Key, colon: str) -> str:
    match key.opening:
        case "table":
            return request.opening_below(colon=colon)
        case "items":
            return request.opening_below("- ", colon=colon)
        case "unindented items":
            return request.opening_below("- ", indented=False, colon=colon)
        case "[]":
            return f"{colon} [$0]"
        case "()" if not request.cursor.in_flow:  # There, the commas would need quotes.
            return f"{colon} ($0)"
    return f"{colon} "


def _page(key: Key) -> Page:
    if key.example:
        return Prose(key.meaning), Code("yaml", key.example)
    return (Prose(key.meaning),)
