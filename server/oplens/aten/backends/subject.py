"""What the rules look at: a backend file, with the operators that it refers to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.lookup import operator_named
from oplens.aten.operators import Operator
from oplens.aten.profiles.model import Profile
from oplens.engine.checks import Place, Repair
from oplens_grammar.aten.backend import BackendFile, Listed
from oplens_grammar.text import Span, line_at
from oplens_grammar.yaml.nodes import Node, Sequence

_LINE_END = re.compile(r"\r\n?|\n|")


@dataclass(eq=False)
class Subject:
    file: BackendFile
    profile: Profile
    native: NativeAnalysis | None
    derivatives: DerivativesAnalysis | None = None

    def at(self, part: Node | Listed | Span) -> Place:
        span = part if isinstance(part, Span) else part.span
        if span.start == span.end:
            # An empty item has only its dash to show.
            span = Span(max(0, span.start - 1), span.end)
        return Place(self.file.block, span)

    def at_value(self, key: str) -> Place:
        pair = self.file.pairs[key]
        return self.at(pair.value if pair.value.end > pair.value.start else pair.key)

    @cached_property
    def operators(self) -> dict[str, Operator]:
        """The listed ones that exist, by name."""
        native = self.native
        names = {each.name for each in self.file.listed}
        found = ((name, operator_named(native, name)) for name in names) if native else ()
        return {name: operator for name, operator in found if operator and name}

    def known(self, *keys: str) -> Iterator[tuple[Listed, Operator]]:
        """Each operator of those lists, where it is first listed."""
        seen = set()
        for listed in self.file.under(*keys):
            if listed.name in self.operators and listed.name not in seen:
                seen.add(listed.name)
                yield listed, self.operators[listed.name]

    def removal(self, listed: Listed, title: str, *, safe: bool = False) -> tuple[Repair, ...]:
        """None for a list's only item, since not every list may be left empty."""
        holder, node, text = self.file.value(listed.key), listed.node, self.file.text
        if not isinstance(holder, Sequence) or len(holder.items) < 2 or holder.span == node.span:
            return ()
        if holder.flow:
            before, after = self._gaps[node]
            span = Span(before, node.end) if before < node.start else Span(node.start, after)
            if "#" in text[span.start : span.end]:
                return ()
        else:
            line = line_at(text, node.start)
            lead = text[line.start : node.start]
            if lead.strip() != "-" or node.end > line.end:
                return ()
            if comment := text[node.end : line.end].lstrip():
                span = Span(line.start + lead.index("-"), line.end - len(comment))
            else:
                ending = _LINE_END.match(text, line.end)
                span = Span(line.start, ending.end() if ending else line.end)
        return (Repair(title, ((self.at(span), ""),), safe, automatic=safe),)

    @cached_property
    def _gaps(self) -> dict[Node, tuple[int, int]]:
        """For each item, where the one before it ends and the one after it starts."""
        return {
            item: (
                items[index - 1].end if index else item.start,
                items[min(index + 1, len(items) - 1)].start,
            )
            for items in map(self.file.items, self.file.pairs)
            for index, item in enumerate(items)
        }
