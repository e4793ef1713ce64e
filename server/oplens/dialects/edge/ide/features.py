"""What an editor can ask about edge.yaml."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from oplens.dialects.edge.analysis import EdgeAnalysis
from oplens.dialects.edge.ide import pages
from oplens.dialects.edge.ide.completion import EdgeRequest
from oplens.dialects.edge.keys import KEYS
from oplens.dialects.edge.model import DTYPES, Entry, members_of, names_of, operator_of
from oplens.engine.dialect.mentions import Mention, Role
from oplens.engine.ide.features import Completion, Hover, OutlineItem
from oplens.engine.ide.keys import key_hover
from oplens.engine.ide.lists import ListFeatures
from oplens.engine.ide.local_names import LocalName
from oplens.engine.ide.navigation import innermost
from oplens.engine.lint.diagnostics import Location
from oplens.pytorch.ide.file import NativeFile, UsesNative
from oplens.pytorch.operators import Operator
from oplens.pytorch.symbols import ArgumentSymbol, OperatorSymbol, operator_mention
from oplens_grammar.aten.schema import Argument
from oplens_grammar.text import Span
from oplens_grammar.tokens import counted
from oplens_grammar.yaml.cursor import cursor_at
from oplens_grammar.yaml.nodes import Scalar, string

_ALSO_A_RESULT = "the name stands for a result too; give the renamed argument a line of its own"


class EdgeFeatures(UsesNative, ListFeatures[EdgeAnalysis, Entry]):
    def completions(self, offset: int) -> Iterable[Completion]:
        cursor = cursor_at(self.analysis.document, offset, ("type_alias", "type_constraint"))
        return EdgeRequest(self.analysis, self.native, cursor).items() if cursor else ()

    def hover_in(self, entry: Entry, inside: int) -> Hover | None:
        """The pages of ATen's operators and arguments, with what the entry permits them."""
        mention = innermost(self.mentions_in(entry), inside)
        if mention is None:
            return key_hover(KEYS, entry.node, inside)
        symbol = mention.symbol
        page = symbol.page()
        if isinstance(symbol, ArgumentSymbol) and symbol.argument:
            page = pages.name_page(entry, symbol.name, symbol.argument)
        elif isinstance(symbol, OperatorSymbol):
            is_inherited = mention.spelling.replace("{}", symbol.name) == entry.name
            if is_inherited:
                page = (*page[:2], *pages.constraint_section(entry), *page[2:])
        return Hover(mention.span, page)

    def mentions_in(self, entry: Entry) -> Iterator[Mention]:
        for key in ("func", "inherits"):
            if name := string(entry.value(key)):
                yield self._operator(entry, name)
        for pair in entry.aliases.values():
            if isinstance(pair.key, Scalar):
                yield self._alias(entry, pair.key)._replace(role=Role.DECLARES)
            for dtype in members_of(pair.value) or ():
                if isinstance(dtype, Scalar) and dtype.value in DTYPES:
                    page = partial(pages.dtype_page, dtype.value)
                    yield Mention(dtype.word.span, LocalName(self.path, dtype.value, None, page))
        operator = operator_of(entry.name, self.native.analysis if self.native else None)
        names = names_of(operator.schema) if operator else {}
        for key, pair in entry.cells():
            if isinstance(pair.value, Scalar) and pair.value.value:
                yield self._alias(entry, pair.value)
            if self.native and operator and key in names:
                yield _cell(self.native, operator, entry, key, names[key], entry.at(pair.key).span)

    def outline_item(self, entry: Entry, start: int, whole: Span) -> OutlineItem | None:
        name = entry.inherits or string(entry.value("func"))
        if name is None or not name.value.strip():
            return None
        detail = counted(len(entry.rows), "row")
        return OutlineItem(name.value, "operator", whole, name.word.span.shifted(start), detail)

    def outline_children(self, entry: Entry, start: int) -> Iterator[OutlineItem]:
        for alias, pair in entry.aliases.items():
            # In a list in flow style, a YAML alias can bring in another entry's table.
            if alias.strip() and entry.node and entry.node.span.touches(pair.key.start):
                span = entry.at(pair.key).span.shifted(start)
                yield OutlineItem(alias, "type", span, span, ", ".join(entry.dtypes(alias)))

    def _operator(self, entry: Entry, name: Scalar) -> Mention:
        span = name.word.span
        if self.native and (mention := operator_mention(self.native, name.value, span)):
            return mention
        page = partial(pages.constraint_section, entry) if name.value == entry.name else tuple
        return Mention(span, LocalName(self.path, name.value, entry, page))

    def _alias(self, entry: Entry, name: Scalar) -> Mention:
        symbol = LocalName(self.path, name.value, entry, tuple)
        if declared := entry.aliases.get(name.value):
            places = [Location(self.path, entry.at(declared.key).resolve(self.analysis.document))]
            page = partial(pages.alias_page, entry, name.value)
            symbol = LocalName(self.path, name.value, entry, page, places.copy, is_renamable=True)
        return Mention(name.word.span, symbol)


def _cell(
    native: NativeFile, operator: Operator, entry: Entry, name: str, meant: Argument, span: Span
) -> Mention:
    """The mention of an argument or a result in a row."""
    schema = operator.schema
    if any(each.name == name for each in schema.arguments):
        stays = _ALSO_A_RESULT if any(each.name == name for each in schema.returns) else ""
        return Mention(span, ArgumentSymbol(native.path, name, operator, native), stays=stays)
    # A generated operator's signature is written nowhere.
    place = operator.at_name if operator.source else operator.in_signature(meant.name_span)
    page = partial(pages.name_page, entry, name, meant)
    return Mention(span, LocalName(native.path, name, operator, page, [native.locate(place)].copy))
