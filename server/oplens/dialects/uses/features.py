"""What an editor can ask about a name of an operator. All other code gets no answer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, partial

from oplens.dialects.uses.analysis import UsesAnalysis, is_attribute, operator_name
from oplens.dialects.uses.declarations import declarations_for
from oplens.engine.dialect.mentions import Mention, Symbol
from oplens.engine.ide.features import Completion, Reference
from oplens.engine.ide.navigation import MentionFeatures
from oplens.engine.lint.diagnostics import Location
from oplens.pytorch.ide.file import NativeFile
from oplens.pytorch.ide.operator_page import operator_page
from oplens.pytorch.lookup import overloads
from oplens.pytorch.operators import Operator
from oplens.pytorch.symbols import OperatorSymbol
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Span
from oplens_grammar.uses.use import Use

_OVERLOAD = re.compile(r"\.(\w*)")


class UsesFeatures(MentionFeatures[UsesAnalysis]):
    def mentions_near(self, offset: int) -> Iterator[Mention]:
        for use in self.analysis.uses:
            if use.span.touches(offset):
                yield from (Mention(use.span, symbol) for symbol in self._symbols_of(use))

    def references(self, offset: int) -> list[Reference]:
        """The project's index has the uses in other files. This one may be newer, or outside it."""
        symbols = self._relatives_at(offset)
        stems = {symbol.name.partition(".")[0] for symbol in symbols}
        own = (
            Reference(Location(self.path, use.span), is_declaration=False)
            for use in self.analysis.uses
            if use.name in stems and not symbols.isdisjoint(self._symbols_of(use))
        )
        others = (each for each in super().references(offset) if each.location.path != self.path)
        return [*others, *own]

    def definitions(self, offset: int) -> list[Location]:
        """Where all overloads are meant, the entry of each."""
        symbols = (mention.symbol for mention in self.mentions_near(offset))
        return list(dict.fromkeys(place for each in symbols for place in each.definitions()))

    def completions(self, offset: int) -> Iterator[Completion]:
        text = self.analysis.buffer.text
        for use in filter(is_attribute, self.analysis.uses):
            written = _OVERLOAD.match(text, use.name_span.end)
            if not (written and (span := Span(*written.span(1))).touches(offset)):
                continue
            for native, operator in self._overloads_of(use.name):
                label = operator.name.partition(".")[2] or "default"
                page = partial(operator_page, native, operator)
                yield Completion(label, "operator", span, label, page, operator.schema.text)
            return

    def _relatives_at(self, offset: int) -> set[Symbol]:
        return {each for near in self.mentions_near(offset) for each in near.symbol.relatives()}

    def _symbols_of(self, use: Use) -> Iterator[Symbol]:
        for native, operator in self._overloads_of(use.name):
            if use.overload is None or operator.name == operator_name(use):
                yield OperatorSymbol(native.path, operator.name, native)

    def _overloads_of(self, stem: str) -> list[tuple[NativeFile, Operator]]:
        found: dict[str, tuple[NativeFile, Operator]] = {}
        for native in self._natives:
            family = native.analysis.families.get(family_of(parse_name(stem)))
            for operator in overloads(family, stem) if family else ():
                found.setdefault(operator.name, (native, operator))
        return list(found.values())

    @cached_property
    def _natives(self) -> list[NativeFile]:
        declarations = declarations_for(self.path, self.workspace)
        return [NativeFile(analysis, path, self.workspace) for path, analysis in declarations]
