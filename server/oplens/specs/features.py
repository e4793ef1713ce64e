"""What an editor can ask about a file of samples or specs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from oplens.aten.discovery import operators_for
from oplens.aten.features.file import NativeFile
from oplens.aten.features.operator_page import operator_page
from oplens.aten.operators import Operator
from oplens.engine.diagnostics import Fix
from oplens.engine.features import Completion, Features, Hover, Location, Symbol
from oplens.engine.pages import Code, Page, Prose
from oplens.engine.workspace import Workspace
from oplens.specs.checking import operator_keyed
from oplens.specs.dialect import SpecAnalysis, key_of
from oplens.specs.schema_rules import Described
from oplens.specs.skeletons import bodies
from oplens_grammar.aten.schema import Argument, Kind
from oplens_grammar.specs.sketch import keys_in
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, quoted


class _Target(NamedTuple):
    span: Span
    operator: Operator
    argument: Argument | None = None
    """Or a return."""


class SpecFeatures(Features):
    def __init__(self, analysis: SpecAnalysis, path: Path, workspace: Workspace) -> None:
        self.analysis, self.path, self.workspace = analysis, path, workspace

    def completions(self, offset: int) -> Iterator[Completion]:
        if self.analysis.string_at(offset - 1) is None:
            return
        keys = list(keys_in(self.analysis.buffer.text))
        typed = next((key for key in keys if key.span.touches(offset)), None)
        if typed is None or (native := self._native) is None:
            return
        taken = {key.text for key in keys if key is not typed}
        families = native.analysis.families.values()
        operators = {o.name: o for each in families for o in (*each.operators, *each.written)}
        for each in sorted(operators.values(), key=lambda o: (o.kind != Kind.FUNCTIONAL, o.name)):
            if each.name and (key := key_of(each.name)) not in taken:
                page = partial(operator_page, native, each)
                yield Completion(key, "operator", typed.span, key, page, each.schema.text)

    def hover(self, offset: int) -> Hover | None:
        if (target := self._target_at(offset)) is None or self._native is None:
            return None
        if target.argument:
            return Hover(target.span, _argument_page(target.operator, target.argument))
        return Hover(target.span, operator_page(self._native, target.operator))

    def definitions(self, offset: int) -> Iterator[Location]:
        if (target := self._target_at(offset)) and self._native:
            operator, argument = target.operator, target.argument
            place = operator.in_signature(argument.name_span) if argument else operator.at_name
            # `InArg` and `ArgType` are Python's names, and its own tools lead to their classes.
            if self.analysis.string_at(target.span.start):
                yield self._native.locate(place)

    def symbols(self) -> Iterator[Symbol]:
        if self.analysis.file.problem:
            yield from (Symbol(key.text, "operator", key.span, key.span) for key in self._keys())
        for each in self.analysis.file.descriptions:
            arguments = tuple(
                Symbol(name.text, "argument", name.span, name.span, type_.text if type_ else "")
                for name, type_ in ((slot.name, slot.type) for slot in each.arguments or ())
                if name
            )
            detail = each.comment.text if each.comment else ""
            yield Symbol(each.key.text, "operator", each.span, each.key.span, detail, arguments)

    def refactorings(self, span: Span) -> Iterator[Fix]:
        return bodies(self.analysis, self.path, self.workspace, span)

    @cached_property
    def _native(self) -> NativeFile | None:
        found = operators_for(self.path, self.workspace)
        return NativeFile(found[1], found[0], self.workspace) if found else None

    def _keys(self) -> Iterator[Word]:
        if self.analysis.file.problem:
            return keys_in(self.analysis.buffer.text)
        return (each.key for each in self.analysis.file.descriptions)

    def _operator(self, key: Word) -> Operator | None:
        return operator_keyed(self._native.analysis, key.text) if self._native else None

    def _target_at(self, offset: int) -> _Target | None:
        if key := next((key for key in self._keys() if key.span.touches(offset)), None):
            operator = self._operator(key)
            return _Target(key.span, operator) if operator else None
        description = self.analysis.description_at(offset)
        if description is None or (operator := self._operator(description.key)) is None:
            return None
        returns = zip(description.returns or (), operator.schema.returns, strict=False)
        for slot, argument in (*Described(description, operator).bound, *returns):
            for span in (slot.head, *(word.span for word in (slot.type, slot.name) if word)):
                if argument and span.touches(offset):
                    return _Target(span, operator, argument)
        return None


def _argument_page(operator: Operator, argument: Argument) -> Page:
    schema = operator.schema
    noun, group = "Argument", schema.arguments
    if argument not in group:
        noun, group = "Return", schema.returns
    elif argument not in schema.positional:
        noun = "Keyword-only argument"
    place = f"{noun} {group.index(argument) + 1} of {len(group)} in {quoted(operator.name)}:"
    return Code("text", str(argument)), Prose(place), Code("text", schema.text)
