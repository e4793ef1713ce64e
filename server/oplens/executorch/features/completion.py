"""Completion, also in half-typed text.

It offers the keys of an entry and of a kernel; after `op`, the ATen operators that the file lacks
(those from `autogen` too), out variants first; dtypes in `type_alias`; tensor arguments and the
entry's aliases in `arg_meta`; and after `kernel_name`, the C++ kernels named like the operator.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oplens.aten.features.completion.request import explained
from oplens.aten.features.operator_page import operator_summary
from oplens.engine.features import Completion, ItemKind
from oplens.engine.pages import Page
from oplens.executorch.features.file import KernelFile
from oplens.executorch.features.pages import alias_page, alias_values, key_page
from oplens_grammar.executorch.kernel_entry import (
    DIM_ORDER_ALIAS,
    DTYPES,
    KERNEL_KEYS,
    TYPE_ALIAS,
    KernelEntry,
)
from oplens_grammar.text import Span
from oplens_grammar.yaml.cursor import Cursor, cursor_at

_TABLES = (TYPE_ALIAS, DIM_ORDER_ALIAS, "dispatch")
_MAPPINGS = ("kernels", "arg_meta", *_TABLES)
_NAMING_KEYS = ("op", "func")
# The other keys of native_functions.yaml are accepted, but seldom of use.
_ENTRY_KEYS = (
    *_NAMING_KEYS,
    "kernels",
    TYPE_ALIAS,
    DIM_ORDER_ALIAS,
    "variants",
    "tags",
    "dispatch",
)
_OPERATOR = re.compile(r"[\w.]*")
_KERNEL = re.compile(r"[\w:]*")
_MOST_KERNELS = 40


def completions(file: KernelFile, offset: int) -> list[Completion]:
    cursor = cursor_at(file.analysis.document, offset, _MAPPINGS)
    return list(_Request(file, cursor).items()) if cursor else []


class _Request:
    def __init__(self, file: KernelFile, cursor: Cursor) -> None:
        self.file, self.cursor = file, cursor
        self.text = file.analysis.document.text
        self.word = cursor.word()
        # The analysis may have lost the entry to a YAML error.
        self.entry = KernelEntry(file.analysis.document.block_at(cursor.offset), cursor.entry)

    def items(self) -> Iterable[Completion]:
        cursor = self.cursor
        is_scalar = not (cursor.at_key or cursor.in_list)
        match cursor.path:
            case ("op",) if is_scalar:
                return self._operators()
            case ("kernels", "kernel_name") | ("dispatch", _) if is_scalar:
                return self._kernels()
            case _ if any(cursor.around(self.word)):
                return ()
            case () if cursor.at_key:
                return self._entry_keys()
            case ("kernels",) if cursor.at_key:
                return self._kernel_keys()
            case ("kernels", "arg_meta") if cursor.at_key:
                return self._arguments()
            case ("kernels", "arg_meta") if is_scalar:
                return [self._item("null", "keyword", partial(key_page, "arg_meta"))]
            case ("kernels", "arg_meta", _) if cursor.in_list:
                return self._aliases()
            case ("type_alias", _) if cursor.in_list:
                return self._words(DTYPES, "type", TYPE_ALIAS)
            case ("tags",) if not cursor.at_key:
                return self._words(sorted(self.file.analysis.context.tags), "tag", "tags")
        return ()

    def _entry_keys(self) -> Iterator[Completion]:
        cursor, indentation = self.cursor, self.cursor.indentation
        if cursor.lacks_dash:
            if not (cursor.siblings or cursor.quote) and cursor.column == indentation.dash:
                dash = "-".ljust(indentation.key - indentation.dash)
                yield from (self._key(key, before=dash) for key in _NAMING_KEYS)
            return
        is_named = any(key in cursor.siblings for key in _NAMING_KEYS)
        for key in _ENTRY_KEYS:
            if key not in cursor.siblings and not (is_named and key in _NAMING_KEYS):
                yield self._key(key)

    def _kernel_keys(self) -> Iterator[Completion]:
        return (self._key(key) for key in KERNEL_KEYS if key not in self.cursor.siblings)

    def _operators(self) -> Iterator[Completion]:
        native, span = self.file.native, self.cursor.word(_OPERATOR)
        head, tail = self.cursor.around(span)
        if native is None or tail or head not in ("", "aten::"):
            return
        here = {each.entry for each, _ in self.file.bindings_in(span)}
        taken = {each.name for each in self.file.analysis.all_entries() if each not in here}
        known = (each for family in native.analysis.families.values() for each in family.operators)
        for each in sorted(known, key=lambda each: (not each.schema.outs, each.name)):
            if each.name not in taken:
                page = partial(operator_summary, native, each)
                yield self._item(each.name, "operator", page, each.schema.text, span)

    def _kernels(self) -> Iterator[Completion]:
        sources, span = self.file.sources, self.cursor.word(_KERNEL)
        stem = self.entry.name.partition(".")[0].strip("_")
        if sources.index is None or not stem or any(self.cursor.around(span)):
            return
        alike = sorted((name for name in sources.index.names() if stem in name), key=len)
        offered = {
            f"{namespace.removesuffix('native')}{name}": None
            for name in alike[:_MOST_KERNELS]
            for _, namespace in sources.namesakes(name)
            if namespace and namespace.endswith("::native")
        }
        for name in offered:
            yield self._item(name, "function", partial(key_page, "kernel_name"), span=span)

    def _arguments(self) -> Iterator[Completion]:
        schema = self.file.binding(self.entry).schema
        for each in schema.arguments if schema else ():
            if each.base == "Tensor" and each.name and each.name not in self.cursor.siblings:
                item = self._item(each.name, "argument", explained(f"`{each}`"), str(each))
                yield item._replace(text=item.text + self._opening(""))

    def _aliases(self) -> Iterator[Completion]:
        cursor, entry = self.cursor, self.entry
        if len(list(filter(None, cursor.siblings))) > 1:
            return
        if cursor.in_flow:
            is_first = self.text[: self.word.start].rstrip("\"' \t\r\n").endswith("[")
        else:
            is_first = not any(each in entry.type_aliases for each in cursor.siblings)
        for name, alias in (entry.type_aliases if is_first else entry.dim_order_aliases).items():
            yield self._item(name, "constant", partial(alias_page, alias), alias_values(alias))

    def _words(self, words: Iterable[str], kind: ItemKind, key: str) -> Iterator[Completion]:
        unused = (word for word in words if word not in self.cursor.siblings)
        return (self._item(word, kind, partial(key_page, key)) for word in unused)

    def _key(self, key: str, before: str = "") -> Completion:
        item, opening = self._item(key, "key", partial(key_page, key)), self._opening(key)
        continues = bool(opening) and key in ("op", "kernels", "tags", *KERNEL_KEYS)
        return item._replace(text=before + item.text + opening, continues=continues)

    def _opening(self, key: str) -> str:
        cursor = self.cursor
        if cursor.has_colon or cursor.quote:
            return ""
        if cursor.in_flow or key not in ("kernels", *_TABLES):
            return ": "
        # After a bare `-`, the space that is added moves the key along.
        column = cursor.column + cursor.follows_mark + cursor.indentation.step
        return ":\n" + " " * column + ("- " if key == "kernels" else "")

    def _item(
        self,
        label: str,
        kind: ItemKind,
        documentation: Callable[[], Page],
        detail: str = "",
        span: Span | None = None,
    ) -> Completion:
        span = span or self.word
        lead = self.text[max(0, span.start - 2) : span.start]
        gap = " " if lead.endswith((":", ",", "-")) and lead != "::" else ""
        return Completion(label, kind, span, gap + label, documentation, detail)
