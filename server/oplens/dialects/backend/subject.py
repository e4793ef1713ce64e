"""A backend file as the rules see it: its YAML, with the operators that it refers to."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

from oplens.engine.dialect.whole_yaml import WholeYamlAnalysis
from oplens.engine.lint.findings import OneBlock, Place, Repair
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import File
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis, derivatives_of
from oplens.pytorch.discovery import operators_for
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.aten.backend import REGISTERING, BackendFile, Listed
from oplens_grammar.text import Buffer, Span, line_at
from oplens_grammar.yaml.nodes import Mapping, Node, Sequence

PARTS = ("yaml", "torchgen")
"""What a rule may need: YAML that loads, and a file for torchgen and not for a vendor's fork."""

_LINE_END = re.compile(r"\r\n?|\n|")


class BackendAnalysis(WholeYamlAnalysis):
    dialect_name = "backend"
    context: Profile

    def __init__(self, buffer: Buffer, context: Profile, previous: object) -> None:
        super().__init__(buffer, context, previous)
        self.file = BackendFile(buffer.text)
        self.document = OneBlock(self.file.block)

    def entry_at(self, offset: int) -> Span | None:
        """An item of a list."""
        index = bisect_right(self._items, offset, key=lambda span: span.start)
        return self._items[index - 1] if index and self._items[index - 1].touches(offset) else None

    @cached_property
    def _items(self) -> list[Span]:
        return sorted(item.span for key in self.file.pairs for item in self.file.items(key))


class Subject:
    def __init__(
        self,
        analysis: BackendAnalysis,
        native: NativeAnalysis | None,
        derivatives: DerivativesAnalysis | None,
    ) -> None:
        file = self.file = analysis.file
        self.profile, self.native, self.derivatives = analysis.context, native, derivatives
        lacking = {"yaml": file.block.parsed.salvaged, "torchgen": file.is_forked}
        self.faults = {part for part in PARTS if lacking[part]}
        self.registered = {each.name for each in file.under(*REGISTERING)}
        self.generated = {each.name for each in file.under("full_codegen")}

    def at(self, part: Node | Listed | Span) -> Place:
        span = part if isinstance(part, Span) else part.span
        if span.start == span.end:
            # An empty item has only its dash to show.
            span = Span(max(0, span.start - 1), span.end)
        return Place(self.file.block, span)

    def at_key(self, key: str) -> Place:
        return self.at(self.file.pairs[key].key)

    def at_value(self, key: str) -> Place:
        return self.at(self.file.pairs[key].value_or_key)

    @cached_property
    def operators(self) -> dict[str, Operator]:
        """The listed ones that exist, by name."""
        if self.native is None:
            return {}
        found = {each.name: operator_named(self.native, each.name) for each in self.file.listed}
        return {name: operator for name, operator in found.items() if operator and name}

    def known(self, *keys: str) -> Iterator[tuple[Listed, Operator]]:
        """Each operator of those lists, where it is first listed."""
        seen = set()
        for listed in self.file.under(*keys):
            if listed.name in self.operators and listed.name not in seen:
                seen.add(listed.name)
                yield listed, self.operators[listed.name]

    def removal(self, listed: Listed, title: str, *, safe: bool = False) -> tuple[Repair, ...]:
        """None for the only item of a list other than `symint`, which may be left empty."""
        holder, node, text = self.file.value(listed.key), listed.node, self.file.text
        if not isinstance(holder, Sequence) or holder.span == node.span:
            return ()
        if len(holder.items) < 2 and listed.key != "symint":
            return ()
        if holder.flow:
            if index := bisect_left(holder.items, node.start, key=lambda item: item.start):
                span = Span(holder.items[index - 1].end, node.end)
            elif holder.items[1:]:
                span = Span(node.start, holder.items[1].start)
            else:
                span = Span(holder.start + 1, holder.end - 1)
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

    def symint_change(self, listed: Listed) -> tuple[Repair, ...]:
        """Puts a registered operator under `symint`, or takes it out if it is there."""
        for each in self.file.under("symint"):
            if each.name == listed.name:
                return self.removal(each, "Remove it from `symint`")
        return self.addition(listed, "symint")

    def addition(self, listed: Listed, key: str) -> tuple[Repair, ...]:
        """Lists the operator under `key` too. A new list follows the one that has it now."""
        text, name, pair = self.file.text, listed.name, self.file.pairs.get(key)
        root, items = self.file.root, self.file.items(key)
        if not isinstance(root, Mapping):
            return ()
        model = items[-1] if items else listed.node
        lead = text[line_at(text, model.start).start : model.start]
        indent = " " * (root.start - line_at(text, root.start).start)
        item = "\n" + (lead if lead.strip() == "-" else f"{indent}  - ") + name
        if pair is None:
            end = self.file.pairs[listed.key].value.end
            at = end if root.flow else line_at(text, end).end
            new = f", {key}: [{name}]" if root.flow else f"\n{indent}{key}:{item}"
        elif isinstance(pair.value, Sequence) and pair.value.flow:
            if not text.startswith("]", pair.value.end - 1):
                return ()
            at, new = (model.end, f", {name}") if items else (pair.value.end - 1, name)
        elif items or (pair.value.start == pair.value.end and not root.flow):
            at, new = line_at(text, pair.value.end if items else pair.key.end).end, item
        else:
            return ()
        edit = Place(self.file.block, Span(at, at)), new
        return (Repair(f"List it under `{key}` too", (edit,), safe=False),)


_subject = derived(Subject)


def subject_of(file: File[BackendAnalysis]) -> Subject:
    """The same one for as long as none of its three files changes."""
    native = operators_for(file.path, file.workspace)
    derivatives = native and derivatives_of(native[0], file.workspace)
    return _subject(file.analysis, native and native[1], derivatives and derivatives[1])
