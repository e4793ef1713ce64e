"""What an editor can ask about derivatives.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from oplens.dialects.derivatives.ide.calls import callee_at
from oplens.dialects.derivatives.ide.completion import Request
from oplens.dialects.derivatives.ide.mentions import mentions, require_unused
from oplens.dialects.derivatives.ide.variables import Part, parts_of
from oplens.dialects.derivatives.keys import KEYS
from oplens.dialects.derivatives.names.headers import Headers, headers_of
from oplens.engine.dialect.mentions import Mention, Renames
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Completion, Hover, OutlineItem, Stub, Token
from oplens.engine.ide.keys import key_hover
from oplens.engine.ide.lists import ListFeatures
from oplens.engine.ide.navigation import innermost
from oplens.engine.ide.outline import entries_in
from oplens.engine.lint.diagnostics import Location
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis
from oplens.pytorch.ide.file import UsesNative
from oplens.pytorch.ide.signature_tokens import signature_tokens
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.stubs import operator_stub
from oplens.pytorch.symbols import ArgumentSymbol
from oplens_grammar.aten.derivative import DEFAULT, DerivativeEntry
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.aten.schema import Argument, Schema
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.cursor import cursor_at


class DerivativesFeatures(UsesNative, ListFeatures[DerivativesAnalysis, DerivativeEntry]):
    @cached_property
    def headers(self) -> Headers | None:
        return headers_of(self.path, self.workspace.files)

    def mentions_in(self, entry: DerivativeEntry) -> Iterable[Mention]:
        return mentions(self.native, entry) if self.native else ()

    def mention_at(self, offset: int) -> Mention | None:
        # Of `self_p`, only the `self` is a mention, but the cursor may be anywhere in the word.
        for entry, start in entries_in(self.analysis, Span(offset, offset)):
            if part := self._part_at(entry, offset - start):
                return super().mention_at(start + part.span.start)
        return super().mention_at(offset)

    def check_rename(self, renames: Renames) -> None:
        super().check_rename(renames)
        for symbol, new_name in renames.items():
            if self.native is None or symbol.home != self.native.path:
                continue
            for entry in self._entries_named(symbol.search_name):
                if entry.signature is None:
                    raise UserError(f"mend the entry for {quoted(entry.name)} in {self.path.name}")
                if isinstance(symbol, ArgumentSymbol) and symbol.argument:
                    require_unused(entry, new_name)

    def completions(self, offset: int) -> Iterable[Completion]:
        tables = ("dispatch", DEFAULT, *self.analysis.context.autograd_keys)
        cursor = cursor_at(self.analysis.document, offset, tables)
        return Request(self.analysis, self.native, self.headers, cursor).items() if cursor else ()

    def hover_in(self, entry: DerivativeEntry, inside: int) -> Hover | None:
        if part := self._part_at(entry, inside):
            return Hover(part.span, part.variable.page())
        if callee := callee_at(entry, inside, self.headers, self.native):
            return Hover(callee.span, callee.page)
        return key_hover(KEYS, entry.node, inside)

    def definitions_in(self, entry: DerivativeEntry, inside: int) -> list[Location]:
        if (part := self._part_at(entry, inside)) is None:
            callee = callee_at(entry, inside, self.headers, self.native)
            return callee.definitions if callee else []
        source, native = part.variable.source, self.native
        if source is None or entry.signature is None:
            return []
        if native and entry.name and (operator := operator_named(native.analysis, entry.name)):
            # A generated operator has no text of its own.
            written = operator.source or operator
            if twin := _counterpart(source, entry.schema, written.schema):
                return [native.locate(written.in_signature(twin.name_span))]
        start = self.analysis.document.start_of(entry.block)
        return [Location(self.path, entry.signature.locate(source.name_span).shifted(start))]

    def stub(self, name: str) -> Stub | None:
        return operator_stub(self.required_native(), name)

    def outline_item(self, entry: DerivativeEntry, start: int, whole: Span) -> OutlineItem | None:
        if not (entry.signature and entry.name):
            return None
        name_span = entry.signature.locate(entry.schema.name_span).shifted(start)
        return OutlineItem(entry.name, "operator", whole, name_span, entry.schema.tail.strip())

    def outline_children(self, entry: DerivativeEntry, start: int) -> Iterator[OutlineItem]:
        for table in entry.tables:
            for formula in table.formulas:
                if formula.names[0].text:
                    names = ", ".join(name.text for name in formula.names)
                    key = formula.pair.key.span.shifted(start)
                    yield OutlineItem(names, "argument", key, key, table.key if table.pair else "")

    def tokens(self, span: Span) -> Iterator[Token]:
        for entry, start in entries_in(self.analysis, span):
            # What an alias brings in has its text elsewhere.
            if entry.signature is None or entry.signature.source == "":
                continue
            found = list(signature_tokens(entry.signature, entry.schema, start))
            for where, variable, in_formula in parts_of(entry, self.analysis.context):
                if in_formula:
                    is_word = variable.source is None or variable.name.startswith("grads[")
                    found.append(Token(where.shifted(start), "keyword" if is_word else "parameter"))
            yield from sorted(found)

    def _entries_named(self, name: str) -> list[DerivativeEntry]:
        family = self.analysis.families.get(family_of(parse_name(name)))
        return [each for each in family.entries if each.name == name] if family else []

    def _part_at(self, entry: DerivativeEntry, inside: int) -> Part | None:
        return innermost(parts_of(entry, self.analysis.context), inside)


def _counterpart(source: Argument, ours: Schema, theirs: Schema) -> Argument | None:
    if source in ours.returns:
        return dict(zip(ours.returns, theirs.returns, strict=False)).get(source)
    return next((each for each in theirs.arguments if each.name == source.name), None)
