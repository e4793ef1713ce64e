"""Completion in derivatives.yaml: only what is legal at the cursor, best first."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from oplens.aten.derivatives.features import variables
from oplens.aten.derivatives.features.file import DerivativesFile
from oplens.aten.derivatives.pairing import unqualified
from oplens.aten.derivatives.reading import Reading
from oplens.aten.derivatives.skeleton import needs_entry
from oplens.aten.features.completion.request import explained
from oplens.aten.features.operator_page import operator_page
from oplens.aten.operators import Operator
from oplens.engine.features import Completion, ItemKind
from oplens.engine.pages import Page
from oplens_grammar.aten.derivative import DEFAULT, OUTPUTS, DerivativeEntry, Table
from oplens_grammar.text import Span
from oplens_grammar.yaml.cursor import Cursor, cursor_at
from oplens_grammar.yaml.nodes import Scalar
from oplens_grammar.yaml.writing import escaped, inline

_INDEX = re.compile(r"\[\d*\]?")


def completions(file: DerivativesFile, offset: int) -> list[Completion]:
    tables = (DEFAULT, *file.analysis.context.autograd_keys)
    cursor = cursor_at(file.analysis.document, offset, ("dispatch", *tables))
    return list(_Request(file, cursor, tables).items()) if cursor else []


class _Request:
    def __init__(self, file: DerivativesFile, cursor: Cursor, tables: tuple[str, ...]) -> None:
        self.file, self.cursor, self.tables = file, cursor, tables
        self.text = file.analysis.document.text
        self.word = cursor.word()
        self.head, self.tail = cursor.around(self.word)
        # The analysis may have lost the entry to a YAML error.
        self.entry = DerivativeEntry(file.analysis.document.block_at(cursor.offset), cursor.entry)

    def items(self) -> Iterable[Completion]:
        cursor = self.cursor
        match cursor.path:
            case () if cursor.at_key:
                return self._entry_keys()
            case ("name",) if not (cursor.at_key or cursor.in_list):
                return self._signatures()
            case ("output_differentiability",):
                return self._flags()
            case ("dispatch",):
                return self._table_keys() if cursor.at_key else ()
            case ("dispatch", table) if cursor.at_key:
                return self._targets(table)
            case ("dispatch", table, key) if not cursor.at_key:
                return self._formula(table, key)
            case (key,) if not cursor.at_key:
                return self._formula(DEFAULT, key)
        return ()

    def _entry_keys(self) -> Iterator[Completion]:
        cursor, documentation = self.cursor, explained(variables.KEYS["name"])
        is_alone = not (self.head or self.tail)
        if cursor.lacks_dash:
            if is_alone and not cursor.siblings and cursor.column == cursor.indentation.dash:
                dash = "-".ljust(cursor.indentation.key - cursor.indentation.dash)
                yield self._key("name", "key", documentation, before=dash)
            return
        if is_alone and "name" not in cursor.siblings:
            yield self._key("name", "key", documentation)
            return
        if "dispatch" not in cursor.siblings:
            yield from self._targets(DEFAULT)
        if is_alone and OUTPUTS not in cursor.siblings:
            yield self._key(OUTPUTS, "key", explained(variables.KEYS[OUTPUTS]))
        if is_alone and set(cursor.siblings) <= {"name", OUTPUTS}:
            yield self._key("dispatch", "key", explained(variables.KEYS["dispatch"]), nests=True)

    def _table_keys(self) -> Iterator[Completion]:
        for key in () if self.head or self.tail else self.tables:
            if key not in self.cursor.siblings:
                meaning = explained(variables.table_meaning(key))
                yield self._key(key, "constant", meaning, nests=True)

    def _targets(self, table: str) -> Iterator[Completion]:
        if self.head.rpartition(",")[2].strip() or self.tail.partition(",")[0].strip():
            return
        reading = self._reading(table)
        fellows = set(_names(self.head + self.tail)) - {""}
        taken = fellows.union(*map(_names, self.cursor.siblings))
        for each in variables.targets(reading):
            # One key is for arguments or for returns, never both.
            is_argument = each.name in reading.arguments
            is_alike = all((name in reading.arguments) == is_argument for name in fellows)
            if each.is_legal and is_alike and each.name not in taken:
                yield self._key(each.name, "argument", each.page)

    def _flags(self) -> Iterator[Completion]:
        documentation = explained(variables.KEYS[OUTPUTS])
        if self.head or self.tail or self.cursor.quote:
            return
        if self.cursor.in_list:
            yield from (self._item(flag, "constant", documentation) for flag in ("True", "False"))
            return
        tensors = [each.base == "Tensor" for each in self._reading(DEFAULT).schema.returns]
        first = [flag and not index for index, flag in enumerate(tensors)]
        for flags in dict.fromkeys(map(str, (tensors, first, [False] * len(tensors)))):
            yield self._item(flags, "constant", documentation)

    def _formula(self, table: str, key: str) -> Iterator[Completion]:
        in_string = self.head.count('"') % 2
        if in_string or self.head.endswith((".", "->", "::")):
            return
        reading, names = self._reading(table, typed=key), _names(key)
        index = _INDEX.match(self.tail)
        for each in variables.variables(reading, names):
            if each.is_legal:
                item = self._item(each.name, "argument", each.page)
                item = item._replace(detail=each.source.type if each.source else "")
                if index and "[" in each.name:
                    item = item._replace(span=Span(self.word.start, self.word.end + index.end()))
                yield item
        for word in () if self.head or self.tail else variables.keywords(reading, names):
            yield self._item(word, "keyword", explained(variables.KEYWORDS[word]))

    def _signatures(self) -> Iterator[Completion]:
        cursor, native = self.cursor, self.file.native
        span = Span(cursor.offset - len(cursor.before), cursor.offset + len(cursor.after))
        if native is None or not self.text.startswith(cursor.before, span.start):
            return
        space = " " * self.text.endswith(":", 0, span.start)
        quotes = Scalar(0, 0, "string", "", cursor.quote)
        for operator in self._without_entry():
            label = text = unqualified(operator)
            if cursor.quote:
                text = escaped(label, quotes)
            elif cursor.in_flow or ": " in label or " #" in label:
                text = inline(label, flow=cursor.in_flow)
            page = partial(operator_page, native, operator)
            yield Completion(label, "operator", span, space + text, page)

    def _without_entry(self) -> list[Operator]:
        """First those whose backward fails for lack of one."""
        assert self.file.native
        native = self.file.native.analysis
        needy: list[Operator] = []
        others: list[Operator] = []
        for key, family in native.families.items():
            pairing = self.file.analysis.pairing(key, native)
            for each in family.operators:
                is_open = each.is_abstract and each.schema.complete and not each.schema.outs
                if is_open and each not in pairing.by_subject:
                    (needy if needs_entry(pairing, each) else others).append(each)
        return needy + others

    def _reading(self, key: str, typed: str = "") -> Reading:
        """The formula under the key `typed` is read without the word at the cursor."""
        entry, schema = self.entry, self.entry.schema
        if not schema.complete and (operator := self.file.operator_of(entry)):
            schema = operator.schema
        table = next((each for each in entry.tables if each.key == key), Table(key, None, []))
        rest = Scalar(0, 0, "string", f"{self.head} {self.tail}", None)
        formulas = [
            each._replace(value=rest) if [n.text for n in each.names] == _names(typed) else each
            for each in table.formulas
        ]
        table = table._replace(formulas=formulas)
        return Reading(entry, table, schema, self.file.analysis.context)

    def _item(self, label: str, kind: ItemKind, page: Callable[[], Page]) -> Completion:
        is_squeezed = not self.head and self.text.endswith((":", ",", "-"), 0, self.word.start)
        return Completion(label, kind, self.word, " " * is_squeezed + label, page)

    def _key(
        self,
        name: str,
        kind: ItemKind,
        page: Callable[[], Page],
        *,
        before: str = "",
        nests: bool = False,
    ) -> Completion:
        """With its colon, unless it has one or more text follows."""
        cursor, item = self.cursor, self._item(name, kind, page)
        if cursor.has_colon or cursor.quote or self.tail:
            return item._replace(text=before + item.text)
        column = cursor.column + cursor.follows_mark + cursor.indentation.step
        opening = ":\n" + " " * column if nests and not cursor.in_flow else ": "
        return item._replace(text=before + item.text + opening, continues=True)


def _names(key: str) -> list[str]:
    return [each.strip() for each in key.split(",")]
