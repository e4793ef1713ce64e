"""Completion in edge.yaml."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial

from oplens.aten.features.file import NativeFile
from oplens.aten.features.operator_page import operator_page
from oplens.engine.features import Completion, ItemKind
from oplens.engine.pages import Page
from oplens.executorch.edge import pages
from oplens.executorch.edge.analysis import EdgeAnalysis
from oplens.executorch.edge.entry import (
    DTYPES,
    KEYS,
    Entry,
    has_dtype,
    is_required,
    names_of,
    operator_of,
    qualified,
)
from oplens_grammar.yaml.cursor import Cursor, cursor_at
from oplens_grammar.yaml.nodes import string

_OPERATOR = re.compile(r"[\w.:]*")
_TWIN = {"func": "inherits", "inherits": "func"}


def completions(
    analysis: EdgeAnalysis, native: NativeFile | None, offset: int
) -> Iterator[Completion]:
    cursor = cursor_at(analysis.document, offset, ("type_alias", "type_constraint"))
    if cursor is None:
        return
    entry = Entry(analysis.document.block_at(offset), cursor.entry)
    match cursor.path:
        case () if cursor.at_key:
            yield from _keys(cursor)
        case ("func" | "inherits" as key,) if native and not cursor.at_key:
            twin = string(entry.value(_TWIN[key]))
            yield from _operators(cursor, analysis, native, twin.value if twin else "")
        case ("namespace",) if not cursor.at_key:
            yield _value(cursor, "edge", "constant", partial(pages.key_page, "namespace"))
        case ("type_alias",) if cursor.at_key:
            yield from _new_aliases(cursor, entry)
        case ("type_alias", _) if not cursor.at_key:
            for dtype in (each for each in DTYPES if each not in cursor.siblings):
                item = _value(cursor, dtype, "type", partial(pages.dtype_page, dtype))
                is_bare = not (cursor.in_list or cursor.quote)
                yield (
                    item._replace(text=item.text.replace(dtype, f"[{dtype}]")) if is_bare else item
                )
        case ("type_constraint",) if cursor.at_key or cursor.in_list:
            yield from _names(cursor, entry, native)
        case ("type_constraint", _):
            for alias in entry.aliases:
                item = _value(cursor, alias, "type", partial(pages.alias_page, entry, alias))
                yield item._replace(detail=", ".join(entry.dtypes(alias)))


def _value(cursor: Cursor, word: str, kind: ItemKind, page: Callable[[], Page]) -> Completion:
    return Completion(word, kind, cursor.word(), " " * cursor.follows_mark + word, page)


def _key(
    cursor: Cursor, key: str, kind: ItemKind, page: Callable[[], Page], opening: str = ": "
) -> Completion:
    item = _value(cursor, key, kind, page)
    if cursor.has_colon or cursor.quote:
        return item
    return item._replace(text=item.text + opening, continues=True)


def _keys(cursor: Cursor) -> Iterator[Completion]:
    if cursor.lacks_dash:
        if cursor.column == cursor.indentation.dash and not cursor.has_colon:
            dash = "-".ljust(cursor.indentation.key - cursor.indentation.dash)
            item = _key(cursor, "func", "key", partial(pages.key_page, "func"))
            yield item._replace(text=dash + item.text)
        return
    indent = ":\n" + " " * (cursor.column + cursor.follows_mark)
    nested = {
        "type_alias": indent + " " * cursor.indentation.step,
        "type_constraint": indent + "- ",
    }
    for key in (each for each in KEYS if each not in cursor.siblings):
        opening = ": " if cursor.in_flow else nested.get(key, ": ")
        yield _key(cursor, key, "key", partial(pages.key_page, key), opening)


def _operators(
    cursor: Cursor, analysis: EdgeAnalysis, native: NativeFile, twin: str
) -> Iterator[Completion]:
    """The one in the twin key comes first, then the core operators."""
    span, gap = cursor.word(_OPERATOR), ""
    if not cursor.before and cursor.follows_mark:
        gap = " "
    own = {each.name for each in analysis.entries[analysis.document.block_at(cursor.offset)]}
    families = native.analysis.families.values()
    named = {qualified(each): each for family in families for each in family.operators}
    for name in sorted(
        named, key=lambda each: (each != twin, "core" not in named[each].tags, each)
    ):
        if name in own or name not in analysis.families:
            page, detail = partial(operator_page, native, named[name]), named[name].schema.text
            yield Completion(name, "operator", span, gap + name, page, detail)


def _new_aliases(cursor: Cursor, entry: Entry) -> Iterator[Completion]:
    """Those that rows use already, then the next number."""
    used = [word.value for _, pair in entry.cells() if (word := string(pair.value))]
    numbered = (f"T{number}" for number in range(len(cursor.siblings) + 1))
    fresh = next(each for each in numbered if each not in cursor.siblings)
    for alias in dict.fromkeys([*used, fresh]):
        if alias not in cursor.siblings:
            yield _key(cursor, alias, "type", partial(pages.key_page, "type_alias"))


def _names(cursor: Cursor, entry: Entry, native: NativeFile | None) -> Iterator[Completion]:
    named = entry.inherits or string(entry.value("func"))
    operator = operator_of(named.value, native.analysis) if named and native else None
    names = names_of(operator.schema) if operator else {}
    for name, argument in sorted(names.items(), key=lambda each: not is_required(each[1])):
        if has_dtype(argument) and name not in cursor.siblings:
            page = partial(pages.name_page, entry, name, argument)
            yield _key(cursor, name, "argument", page)._replace(detail=argument.type)
