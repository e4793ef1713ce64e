"""Completion in derivatives.yaml: only what is legal at the cursor, best first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from oplens.dialects.derivatives.ide import variables
from oplens.dialects.derivatives.keys import KEYS
from oplens.dialects.derivatives.names.headers import Headers
from oplens.dialects.derivatives.skeleton import needs_entry
from oplens.engine.ide.completion import CompletionRequest, explained
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_completions, key_page
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis
from oplens.pytorch.derivatives.pairing import unqualified
from oplens.pytorch.derivatives.reading import Reading
from oplens.pytorch.ide.completion import operator_completions
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens_grammar.aten.derivative import DEFAULT, OUTPUTS, DerivativeEntry, Table
from oplens_grammar.text import Span
from oplens_grammar.yaml.cursor import Cursor
from oplens_grammar.yaml.nodes import Scalar
from oplens_grammar.yaml.writing import escaped, inline

_INDEX = re.compile(r"\[\d*\]?")


class Request(CompletionRequest):
    def __init__(
        self,
        analysis: DerivativesAnalysis,
        native: NativeFile | None,
        headers: Headers | None,
        cursor: Cursor,
    ):
        super().__init__(analysis.document.text, cursor)
        self.analysis, self.native, self.headers = analysis, native, headers
        # The analysis may have lost the entry to a YAML error.
        self.entry = DerivativeEntry(analysis.document.block_at(cursor.offset), cursor.entry)

    def items(self) -> Iterable[Completion]:
        cursor = self.cursor
        match cursor.path:
            case () if cursor.at_key:
                return self._entry_keys()
            case ("name",) if cursor.at_scalar:
                return self._signatures()
            case ("output_differentiability",):
                return self._flags()
            case ("dispatch",):
                return self._table_keys() if cursor.at_key and self.is_one_word else ()
            case ("dispatch", table) if cursor.at_key:
                return self._targets(table)
            case ("dispatch", table, key) if not cursor.at_key:
                return self._formula(table, key)
            case (key,) if not cursor.at_key:
                return self._formula(DEFAULT, key)
        return ()

    def _entry_keys(self) -> Iterator[Completion]:
        siblings = self.cursor.siblings
        if "name" in siblings and "dispatch" not in siblings and not self.cursor.lacks_dash:
            yield from self._targets(DEFAULT)
        yield from key_completions(KEYS, self, self._is_legal)

    def _is_legal(self, key: str) -> bool:
        """`name` comes before all else, and `dispatch` cannot stand beside formulas."""
        siblings = set(self.cursor.siblings)
        if "name" not in siblings:
            return key == "name"
        return key != "dispatch" or siblings <= KEYS.keys()

    def _table_keys(self) -> Iterator[Completion]:
        for key in (DEFAULT, *self.analysis.context.autograd_keys):
            if key not in self.cursor.siblings:
                meaning = explained(variables.table_meaning(key))
                yield self.key_item(key, "constant", meaning, self.opening_below())

    def _targets(self, table: str) -> Iterator[Completion]:
        fellows = self.listed()
        if fellows is None:
            return
        reading = self._reading(table)
        taken = set(fellows).union(*map(_names, self.cursor.siblings))
        for each in variables.targets(reading):
            # One key is for arguments or for returns, never both.
            is_argument = each.name in reading.arguments
            is_alike = all((name in reading.arguments) == is_argument for name in fellows)
            if each.is_legal and is_alike and each.name not in taken:
                yield self.key_item(each.name, "argument", each.page)

    def _flags(self) -> Iterator[Completion]:
        documentation = partial(key_page, KEYS, OUTPUTS)
        if not self.is_one_word or self.cursor.quote:
            return
        if self.cursor.in_list:
            yield from (self.item(flag, "constant", documentation) for flag in ("True", "False"))
            return
        tensors = [each.base == "Tensor" for each in self._reading(DEFAULT).schema.returns]
        only_first = [is_tensor and index == 0 for index, is_tensor in enumerate(tensors)]
        for flags in dict.fromkeys(map(str, (tensors, only_first, [False] * len(tensors)))):
            yield self.item(flags, "constant", documentation)

    def _formula(self, table: str, key: str) -> Iterator[Completion]:
        in_string = self.head.count('"') % 2
        if in_string or self.head.endswith((".", "->", "::")):
            return
        reading, names = self._reading(table, typed=key), _names(key)
        index = _INDEX.match(self.tail)
        for each in variables.variables(reading, names):
            if each.is_legal:
                span, detail = self.word, each.source.type if each.source else ""
                if index and "[" in each.name:
                    span = Span(span.start, span.end + index.end())
                yield self.item(each.name, "argument", each.page, detail=detail, span=span)
        if self.is_one_word:
            for word in variables.keywords(reading, names):
                yield self.item(word, "keyword", explained(variables.KEYWORDS[word]))
        if self.headers:
            yield from self._helpers(self.headers, reading.schema.name.base.strip("_"))

    def _helpers(self, headers: Headers, operator: str) -> Iterator[Completion]:
        """First those that are named after the operator."""
        brackets = "" if self.tail.lstrip().startswith("(") else "($0)"
        for name in sorted(headers.helpers, key=lambda name: (operator not in name, name)):
            yield self.item(name, "function", partial(headers.page, name), text=name + brackets)

    def _signatures(self) -> Iterator[Completion]:
        """Of the operators without an entry; first those whose backward fails for lack of one."""
        cursor, native = self.cursor, self.native
        span = Span(cursor.offset - len(cursor.before), cursor.offset + len(cursor.after))
        if native is None or not self.text.startswith(cursor.before, span.start):
            return
        pairing = cache(lambda family: self.analysis.pairing(family, native.analysis))

        def lacks_entry(op: Operator) -> bool:
            may_have_one = op.is_abstract and op.schema.complete and not op.schema.outs
            return may_have_one and op not in pairing(op.family).by_subject

        for item in operator_completions(
            native,
            span,
            order=lambda op: (not needs_entry(pairing(op.family), op),),
            spelling=unqualified,
            is_wanted=lacks_entry,
        ):
            # The label is the signature already, so a detail would repeat it.
            yield item._replace(text=self.space_before(span) + self._as_yaml(item.label), detail="")

    def _as_yaml(self, signature: str) -> str:
        if self.cursor.quote:
            return escaped(signature, Scalar(0, 0, "string", "", self.cursor.quote))
        if self.cursor.in_flow or ": " in signature or " #" in signature:
            return inline(signature, flow=self.cursor.in_flow)
        return signature

    def _reading(self, key: str, typed: str = "") -> Reading:
        """The formula under the key `typed` is read without the word at the cursor."""
        entry, schema = self.entry, self.entry.schema
        if not schema.complete and self.native and entry.name:
            operator = operator_named(self.native.analysis, entry.name)
            schema = operator.schema if operator else schema
        table = next((each for each in entry.tables if each.key == key), Table(key, None, []))
        rest = Scalar(0, 0, "string", f"{self.head} {self.tail}", None)
        formulas = [
            each._replace(value=rest) if [n.text for n in each.names] == _names(typed) else each
            for each in table.formulas
        ]
        table = table._replace(formulas=formulas)
        return Reading(entry, table, schema, self.analysis.context)


def _names(key: str) -> list[str]:
    return [each.strip() for each in key.split(",")]
