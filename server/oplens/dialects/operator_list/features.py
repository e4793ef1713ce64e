"""What an editor can ask. Hover, definition, references and rename follow from the mentions."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from oplens.dialects.operator_list.analysis import SHARED_SECTIONS, Entry, OperatorList
from oplens.dialects.operator_list.releases import EVERY_RELEASE
from oplens.engine.dialect.mentions import Mention, Renames
from oplens.engine.dialect.recognition import glance_at
from oplens.engine.errors import UserError
from oplens.engine.ide.completion import CompletionRequest
from oplens.engine.ide.features import Completion
from oplens.engine.ide.navigation import MentionFeatures
from oplens.pytorch.ide.completion import operator_completions
from oplens.pytorch.ide.file import UsesNative
from oplens.pytorch.symbols import ArgumentSymbol, OperatorSymbol
from oplens_grammar.yaml.cursor import cursor_at, cursor_in_mapping
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import string

_NAME = re.compile(r"[\w.]*")


class OperatorListFeatures(UsesNative, MentionFeatures[OperatorList]):
    def mentions_near(self, offset: int) -> Iterator[Mention]:
        if entry := self.analysis.entry_holding(offset):
            yield from self._mentions_in(entry)

    def mentions_of(self, names: Collection[str]) -> Iterator[Mention]:
        for entry in self.analysis.entries:
            if entry.name in names or "structured_delegate" in entry.node.named:
                yield from self._mentions_in(entry)

    def check_rename(self, renames: Renames) -> None:
        if self.analysis.block.parsed.salvaged:
            raise UserError(f"mend the YAML of {self.path.name} first")

    def completions(self, offset: int) -> Iterator[Completion]:
        text = self.analysis.buffer.text
        if glance_at(text).is_list:
            cursor = cursor_at(ListDocument(text), offset)
        else:
            cursor = cursor_in_mapping(text, offset)
        if cursor is None or not cursor.at_scalar or not cursor.path or self.native is None:
            return
        section, key = ".".join(cursor.path[:-1]), cursor.path[-1]
        if key not in ("func", "name") or section not in SHARED_SECTIONS:
            return
        request, span = CompletionRequest(text, cursor), cursor.word(_NAME)
        before, after = cursor.around(span)
        # In brackets or quotes, a signature's commas and quotes would end the value.
        has_room = not (after or cursor.in_flow or cursor.quote)
        is_whole = has_room and self.analysis.releases != EVERY_RELEASE
        space = request.space_before(span)
        if not before:
            for item in operator_completions(self.native, span, space):
                yield item._replace(text=space + item.detail) if is_whole else item

    def _mentions_in(self, entry: Entry) -> Iterator[Mention]:
        native = self.native
        if native is None or not self.analysis.may_be_atens(entry):
            return
        stays = "" if entry.releases == [EVERY_RELEASE] else "the entry is for fixed releases"
        symbol = OperatorSymbol(native.path, entry.name, native)
        yield Mention(entry.name_span, symbol, stays=stays)
        pair = entry.node.named.get("structured_delegate")
        if pair and (out := string(pair.value)):
            yield Mention(
                out.word.span, OperatorSymbol(native.path, out.value, native), stays=stays
            )
        if entry.schema and (operator := symbol.operator):
            for each in entry.schema.arguments:
                argument = ArgumentSymbol(native.path, each.name or "", operator, native)
                yield Mention(entry.value.locate(each.name_span), argument, stays=stays)
