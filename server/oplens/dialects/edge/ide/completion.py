"""Completion in edge.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count

from oplens.dialects.edge.analysis import EdgeAnalysis
from oplens.dialects.edge.ide import pages
from oplens.dialects.edge.keys import KEYS
from oplens.dialects.edge.model import DTYPES, Entry, has_dtype, is_required, names_of, operator_of
from oplens.engine.ide.completion import CompletionRequest
from oplens.engine.ide.features import Completion
from oplens.engine.ide.keys import key_completions, key_page
from oplens.pytorch.ide.completion import operator_completions
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.lookup import qualified_name
from oplens_grammar.yaml.cursor import Cursor
from oplens_grammar.yaml.nodes import string

_OPERATOR = re.compile(r"[\w.:]*")
_TWIN = {"func": "inherits", "inherits": "func"}


class EdgeRequest(CompletionRequest):
    def __init__(self, analysis: EdgeAnalysis, native: NativeFile | None, cursor: Cursor) -> None:
        super().__init__(analysis.document.text, cursor)
        self.analysis, self.native = analysis, native
        self.entry = Entry(analysis.document.block_at(cursor.offset), cursor.entry)

    def items(self) -> Iterable[Completion]:
        cursor = self.cursor
        match cursor.path:
            case () if cursor.at_key:
                return key_completions(KEYS, self)
            case ("func" | "inherits" as key,) if self.native and not cursor.at_key:
                twin = string(self.entry.value(_TWIN[key]))
                return self._operators(self.native, twin.value if twin else "")
            case ("namespace",) if not cursor.at_key:
                return [self.item("edge", "constant", partial(key_page, KEYS, "namespace"))]
            case ("type_alias",) if cursor.at_key:
                return self._new_aliases()
            case ("type_alias", _) if not cursor.at_key:
                return self._dtypes()
            case ("type_constraint",) if cursor.at_key or cursor.in_list:
                return self._names()
            case ("type_constraint", _):
                return self._aliases()
        return ()

    def _operators(self, native: NativeFile, twin: str) -> Iterator[Completion]:
        """The one in the twin key comes first, then the core operators."""
        analysis, span = self.analysis, self.cursor.word(_OPERATOR)
        own = {each.name for each in analysis.entries[analysis.document.block_at(span.start)]}
        return operator_completions(
            native,
            span,
            self.space_before(span),
            order=lambda o: (qualified_name(o) != twin, "core" not in o.tags, qualified_name(o)),
            spelling=qualified_name,
            taken=analysis.families.keys() - own,
        )

    def _dtypes(self) -> Iterator[Completion]:
        for dtype in DTYPES:
            if dtype not in self.cursor.siblings:
                text = dtype if self.cursor.in_list or self.cursor.quote else f"[{dtype}]"
                yield self.item(dtype, "type", partial(pages.dtype_page, dtype), text=text)

    def _aliases(self) -> Iterator[Completion]:
        for alias in self.entry.aliases:
            page = partial(pages.alias_page, self.entry, alias)
            yield self.item(alias, "type", page, detail=", ".join(self.entry.dtypes(alias)))

    def _new_aliases(self) -> Iterator[Completion]:
        """Those that rows use already, then the next number."""
        defined = self.cursor.siblings
        used = [word.value for _, pair in self.entry.cells() if (word := string(pair.value))]
        fresh = next(f"T{number}" for number in count() if f"T{number}" not in defined)
        for alias in dict.fromkeys([*used, fresh]):
            if alias not in defined:
                yield self.key_item(alias, "type", partial(key_page, KEYS, "type_alias"))

    def _names(self) -> Iterator[Completion]:
        named = self.entry.inherits or string(self.entry.value("func"))
        operator = operator_of(named.value, self.native.analysis) if named and self.native else None
        names = names_of(operator.schema) if operator else {}
        for name, argument in sorted(names.items(), key=lambda each: not is_required(each[1])):
            if has_dtype(argument) and name not in self.cursor.siblings:
                page = partial(pages.name_page, self.entry, name, argument)
                yield self.key_item(name, "argument", page, detail=argument.type)
