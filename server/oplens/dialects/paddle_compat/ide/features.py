"""What an editor can ask about op_compat.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from oplens.dialects.paddle_compat.analysis import CompatAnalysis
from oplens.dialects.paddle_compat.folder import relatives_of
from oplens.dialects.paddle_compat.ide.completion import completions
from oplens.dialects.paddle_compat.keys import COMPAT_KEYS, RENAMINGS, TENSOR_ATTRIBUTES
from oplens.dialects.paddle_compat.model import Entry, members_of
from oplens.engine.dialect.mentions import Mention, Renames
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Completion, Hover, OutlineItem
from oplens.engine.ide.keys import key_hover
from oplens.engine.ide.lists import ListFeatures
from oplens.engine.ide.navigation import innermost
from oplens.engine.ide.outline import entries_in
from oplens.engine.ide.pages import Table
from oplens.engine.lint.diagnostics import Location
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.file_sets import file_set
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.ide.side_files import KEPT_OLD_NAME
from oplens.paddle.ide.symbols import OperatorSymbol, fields_for
from oplens.paddle.ide.values import ValueSymbol, value_of
from oplens.paddle.neighbourhood import Neighbourhood
from oplens.paddle.recognition import FORWARD_FILE
from oplens_grammar.paddle.entry import pairs_of
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.nodes import string

_BY_NAME = (*RENAMINGS, *TENSOR_ATTRIBUTES, "extra.inputs", "extra.outputs", "drop_empty_grad")
_EXTRA_NAME = re.compile(r"\s(\w+)\s*=")


class CompatFeatures(ListFeatures[CompatAnalysis, Entry]):
    @cached_property
    def _space(self) -> Namespace:
        workspace = self.workspace
        files = file_set(self.path.with_name(FORWARD_FILE), False, "", workspace.files)
        own = Neighbourhood(files, workspace.files, lambda p: workspace.read(p, PaddleAnalysis))
        return Namespace(own, self.path, workspace)

    def mentions_in(self, entry: Entry) -> Iterator[Mention]:
        return _mentions(entry, self._space)

    def mentions_near(self, offset: int) -> Iterator[Mention]:
        for entry, start in entries_in(self.analysis, Span(offset, offset)):
            for mention in _mentions(entry, self._space, with_old_names=True):
                yield mention._replace(span=mention.span.shifted(start))

    def completions(self, offset: int) -> Iterable[Completion]:
        return completions(self.analysis, self._space, offset)

    def hover_in(self, entry: Entry, inside: int) -> Hover | None:
        """An operator's page, with the old names of its arguments."""
        mention = innermost(_mentions(entry, self._space, with_old_names=True), inside)
        page = mention.symbol.page() if mention else ()
        if not (mention and page and isinstance(mention.symbol, OperatorSymbol)):
            return key_hover(COMPAT_KEYS, entry.node, inside)
        twins = self._space.twins(mention.symbol.name)
        own = {name for op in twins for name in op.argument_names + op.output_names}
        rows = tuple(
            (quoted(name), quoted(old.value))
            for table in RENAMINGS
            for name, pair in pairs_of(entry.value(table)).items()
            if name in own and (old := string(pair.value))
        )
        tables = [Table(("Name", "Old name"), rows)] if rows else []
        return Hover(mention.span, (page[0], *tables, *page[1:]))

    def definitions(self, offset: int) -> list[Location]:
        """In every twin, since the entry applies to them all."""
        mention, space = self.mention_at(offset), self._space
        if mention is None:
            return []
        if isinstance(mention.symbol, ValueSymbol):
            return [place for each in mention.symbol.twins() for place in each.definitions()]
        return [space.locate(op) for op in space.twins(mention.symbol.name)]

    def renamable(self, offset: int) -> Span | None:
        mention = self.mention_at(offset)
        if mention and mention.stays:
            raise UserError(mention.stays)
        return super().renamable(offset)

    def check_rename(self, renames: Renames) -> None:
        super().check_rename(renames)
        # An operator that is declared elsewhere, such as in C++, may have the new name.
        operators = (each for each in renames if isinstance(each, OperatorSymbol))
        new_names = {renames[each] for each in operators if not each.space.key}
        for entry in self.analysis.all_entries():
            if entry.op and entry.name in new_names:
                name = quoted(entry.op.new.text)
                raise UserError(f"the entry {name} of {self.path.name} already has that name")

    def outline_item(self, entry: Entry, start: int, whole: Span) -> OutlineItem | None:
        if not (entry.op and entry.name):
            return None
        new, old = entry.op
        detail = old.text if old.text != new.text else ""
        return OutlineItem(new.text, "operator", whole, new.span.shifted(start), detail)


def _mentions(entry: Entry, space: Namespace, *, with_old_names: bool = False) -> Iterator[Mention]:
    """`with_old_names` counts the `old` of `name (old)`, which is no reference to the operator."""
    for new, old in filter(None, (entry.op, *entry.gradients)):
        symbol = OperatorSymbol(*fields_for(new.text, space))
        yield Mention(new.span, symbol)
        if old.span != new.span and (with_old_names or old.text == new.text):
            yield Mention(old.span, symbol, stays=KEPT_OLD_NAME)
    for name, span in entry.words("manual_signature") + entry.words("get_expected_kernel_type"):
        yield Mention(span, OperatorSymbol(*fields_for(name, space)))
    relatives = relatives_of(entry, space.analyses)
    mapped = {word.text for table in RENAMINGS for word in entry.words(table)}
    words = [(word, "") for table in _BY_NAME for word in entry.words(table)]
    words += [(word, KEPT_OLD_NAME if word.text in mapped else "") for word in _old_names(entry)]
    for (name, span), stays in words:
        # Gradients repeat the arguments of their operator, so the first to declare it is meant.
        symbols = (value_of(space, op, name, copy) for op in relatives for copy in (False, True))
        if value := next((each for each in symbols if each.declaration), None):
            yield Mention(span, value, stays=stays)


def _old_names(entry: Entry) -> Iterator[Word]:
    """Where arguments go by their names in saved models. Unless mapped, those are their own."""
    yield from entry.words("complex_promote")
    for scalar in filter(None, map(string, members_of(entry.value("extra.attrs")))):
        if found := _EXTRA_NAME.search(scalar.value):
            yield Word(found[1], scalar.locate(Span(*found.span(1))))
