"""Completion in op_compat.yaml."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oplens.engine.features import Completion, ItemKind
from oplens.engine.pages import Page
from oplens.paddle.compat import pages
from oplens.paddle.compat.analysis import CompatAnalysis
from oplens.paddle.compat.entry import Entry
from oplens.paddle.compat.folder import Folder
from oplens.paddle.compat.vocabulary import (
    ELEMENT_TYPES,
    EXTRA_TYPES,
    KEYS,
    PATHS_OF_2022,
    TENSOR_ATTRIBUTES,
    keys_under,
)
from oplens.paddle.operators import Operator
from oplens_grammar.yaml.cursor import Cursor, cursor_at

_MAPPINGS = {path for path, key in KEYS.items() if key.kind == "mapping"}


def completions(analysis: CompatAnalysis, folder: Folder, offset: int) -> Iterable[Completion]:
    block = analysis.document.block_at(offset)
    # Below an attribute of `scalar` or `int_array` stand keys too.
    configured = {
        word.text
        for entry in analysis.entries[block]
        for table in TENSOR_ATTRIBUTES
        for word in entry.words(table)
    }
    cursor = cursor_at(analysis.document, offset, _MAPPINGS | configured)
    if cursor is None:
        return ()
    entry = Entry(block, cursor.entry, analysis.context)
    own, relatives = folder.named(entry.name), folder.relatives(entry)
    gradients = [op for op in relatives if op.role.is_backward]
    typed = cursor.before.rpartition(",")[2]
    match cursor.path:
        case () | ("extra",) if cursor.at_key:
            return _keys(cursor, entry, "".join(cursor.path))
        case ("scalar" | "int_array" as table, _) if cursor.at_key:
            return _keys(cursor, entry, f"{table}.*")
        case ("op",) if "(" not in typed:
            forward = (op for op in folder.operators() if not op.role.is_backward)
            return _operators(cursor, sorted(forward, key=lambda op: op.name in analysis.families))
        case ("backward",) if "(" not in typed:
            listed = cursor.before.replace(",", " ").split()[: -1 if typed.strip() else None]
            return _operators(cursor, (op for op in gradients if op.name not in listed))
        case ("manual_signature" | "get_expected_kernel_type",):
            return _operators(cursor, relatives)
        case ("inputs" | "attrs" | "outputs" as kind,) if cursor.at_key:
            return _arguments(cursor, own, kind)
        case ("extra", "inputs" | "outputs" as kind):
            return _arguments(cursor, own, kind)
        case ("drop_empty_grad",):
            return _arguments(cursor, gradients, "outputs")
        case ("scalar" | "int_array" as table,) if cursor.at_key:
            found = _arguments(cursor, own, "attrs")
            return [each for each in found if each.detail in TENSOR_ATTRIBUTES[table]]
        case ("int_array", _, "data_type"):
            return [_item(cursor, each, "type", tuple) for each in ELEMENT_TYPES]
        case (_, _, "support_tensor"):
            return [_item(cursor, each, "constant", tuple) for each in ("true", "false")]
        case ("extra", "attrs") if cursor.in_list and " " not in cursor.before:
            # Brackets need quotes inside a flow list.
            types = (t for t in EXTRA_TYPES if "[" not in t or cursor.quote or not cursor.in_flow)
            return [_item(cursor, each, "type", tuple) for each in types]
    return ()


def _item(
    cursor: Cursor, word: str, kind: ItemKind, page: Callable[[], Page], detail: str = ""
) -> Completion:
    needs_colon = cursor.at_key and not (cursor.has_colon or cursor.quote)
    text = " " * cursor.follows_mark + word + " : " * needs_colon
    return Completion(word, kind, cursor.word(), text, page, detail)


def _keys(cursor: Cursor, entry: Entry, table: str) -> Iterator[Completion]:
    if cursor.lacks_dash:
        if cursor.column == cursor.indentation.dash and not cursor.has_colon:
            item = _item(cursor, "op", "key", partial(pages.key_page, "op"))
            dash = "-".ljust(cursor.indentation.key - cursor.indentation.dash)
            yield item._replace(text=dash + item.text, continues=True)
        return
    for key in keys_under(table):
        path = f"{table}.{key}" if table else key
        if key not in cursor.siblings and (entry.is_recent or path in PATHS_OF_2022):
            item = _item(cursor, key, "key", partial(pages.key_page, path))
            if path in _MAPPINGS and item.text.endswith(" ") and not cursor.in_flow:
                indent = " " * (cursor.column + cursor.indentation.step)
                item = item._replace(text=f"{item.text.rstrip()}\n{indent}", continues=True)
            yield item


def _operators(cursor: Cursor, operators: Iterable[Operator]) -> Iterator[Completion]:
    seen = set(cursor.siblings if cursor.at_key or cursor.in_list else ())
    for op in operators:
        if op.name not in seen:
            seen.add(op.name)
            yield _item(cursor, op.name, "operator", partial(pages.operator_page, op))


def _arguments(cursor: Cursor, operators: list[Operator], kind: str) -> Iterator[Completion]:
    seen = set(cursor.siblings if cursor.at_key or cursor.in_list else ())
    for op in operators:
        for (name, _), type_ in pages.arguments(op, kind):
            if name not in seen:
                seen.add(name)
                page = partial(pages.argument_page, op, name, type_)
                yield _item(cursor, name, "argument", page, type_)
