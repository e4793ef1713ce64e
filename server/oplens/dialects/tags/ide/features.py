"""What the editor can ask about tags.yaml."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.dialect.mentions import Mention, Role
from oplens.engine.ide.features import OutlineItem
from oplens.engine.ide.lists import ListFeatures
from oplens.pytorch.symbols import TagSymbol
from oplens.pytorch.tags import Tag, TagsAnalysis
from oplens_grammar.text import Span


class TagsFeatures(ListFeatures[TagsAnalysis, Tag]):
    def mentions_in(self, tag: Tag) -> Iterator[Mention]:
        if tag.name and tag.name.value:
            name, span = tag.name.word
            yield Mention(span, TagSymbol(self.path, name, self.analysis), Role.DECLARES)

    def outline_item(self, tag: Tag, start: int, whole: Span) -> OutlineItem | None:
        if not (tag.name and tag.name.value):
            return None
        name, span = tag.name.word
        summary = tag.description.partition("\n")[0]
        return OutlineItem(name, "tag", whole, span.shifted(start), summary)
