"""What an editor can ask about a file of samples or specs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from oplens.dialects.specs.analysis import SpecAnalysis
from oplens.dialects.specs.ide.skeletons import bodies
from oplens.dialects.specs.model import key_of, operator_keyed
from oplens.dialects.specs.rules.signatures import Described
from oplens.engine.dialect.mentions import Mention, Renames
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Completion, Hover, OutlineItem
from oplens.engine.ide.navigation import MentionFeatures
from oplens.engine.ide.pages import Code, Page, Prose
from oplens.engine.lint.diagnostics import Fix, Location
from oplens.pytorch.ide.completion import operator_completions
from oplens.pytorch.ide.file import UsesNative
from oplens.pytorch.operators import Operator
from oplens.pytorch.symbols import ArgumentSymbol, operator_mention
from oplens_grammar.aten.schema import Argument, Kind
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.specs.model import Description
from oplens_grammar.specs.sketch import keys_in
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, quoted


class SpecFeatures(UsesNative, MentionFeatures[SpecAnalysis]):
    def mentions_near(self, offset: int) -> Iterator[Mention]:
        yield from self._operator_mentions(key for key in self._keys() if key.span.touches(offset))
        if description := self.analysis.description_at(offset):
            yield from self._argument_mentions(description)

    def mentions_of(self, names: Collection[str]) -> Iterator[Mention]:
        yield from self._operator_mentions(self._keys())
        for description in self.analysis.file.descriptions:
            if description.operator in names:
                yield from self._argument_mentions(description)

    def check_rename(self, renames: Renames) -> None:
        if problem := self.analysis.file.problem:
            line = self.analysis.buffer.line_number(problem.span.start)
            raise UserError(f"mend the Python on line {line} of {self.path.name} first")

    def completions(self, offset: int) -> Iterator[Completion]:
        if self.analysis.string_at(offset - 1) is None:
            return
        keys = list(keys_in(self.analysis.buffer.text))
        typed = next((key for key in keys if key.span.touches(offset)), None)
        if typed is None or (native := self.native) is None:
            return
        taken = {key.text for key in keys if key is not typed}
        yield from operator_completions(
            native,
            typed.span,
            order=lambda operator: (operator.kind is not Kind.FUNCTIONAL, operator.name),
            spelling=lambda operator: key_of(operator.name),
            taken=taken,
        )

    def hover(self, offset: int) -> Hover | None:
        if slot := self._slot_at(offset):
            span, operator, argument = slot
            return Hover(span, _slot_page(operator, argument))
        return super().hover(offset)

    def definitions(self, offset: int) -> list[Location]:
        # `InArg` and `ArgType` are Python's names, and its own tools lead to their classes.
        if self.native and self.analysis.string_at(offset - 1) and (slot := self._slot_at(offset)):
            _, operator, argument = slot
            return [self.native.locate(operator.in_signature(argument.name_span))]
        return super().definitions(offset)

    def symbols(self) -> Iterator[OutlineItem]:
        if self.analysis.file.problem:
            for key in self._keys():
                yield OutlineItem(key.text, "operator", key.span, key.span)
        for _, span, key, comment, slots, _ in self.analysis.file.descriptions:
            arguments = tuple(
                OutlineItem(name.text, "argument", name.span, name.span, kind.text if kind else "")
                for name, kind in ((slot.name, slot.type) for slot in slots or ())
                if name
            )
            detail = comment.text if comment else ""
            yield OutlineItem(key.text, "operator", span, key.span, detail, arguments)

    def refactorings(self, span: Span) -> Iterator[Fix]:
        return bodies(self.analysis, self.path, self.workspace, span)

    def _keys(self) -> Iterator[Word]:
        if self.analysis.file.problem:
            return keys_in(self.analysis.buffer.text)
        return (each.key for each in self.analysis.file.descriptions)

    def _operator(self, description: Description) -> Operator | None:
        return operator_keyed(self.native.analysis, description.key.text) if self.native else None

    def _operator_mentions(self, keys: Iterable[Word]) -> Iterator[Mention]:
        if native := self.native:
            yield from filter(None, (operator_mention(native, *key) for key in keys))

    def _argument_mentions(self, description: Description) -> Iterator[Mention]:
        """The names of the slots, and those in the comment that repeats the signature."""
        native, operator = self.native, self._operator(description)
        if native is None or operator is None:
            return
        words = [slot.name for slot in description.arguments or () if slot.name]
        if comment := description.comment:
            start = comment.span.start - len(operator.name)
            for each in parse_signature(operator.name + comment.text).arguments:
                words.append(Word(each.name or "", each.name_span.shifted(start)))
        for word in words:
            symbol = ArgumentSymbol(native.path, word.text, operator, native)
            if symbol.argument:
                yield Mention(word.span, symbol)

    def _slot_at(self, offset: int) -> tuple[Span, Operator, Argument] | None:
        """The word of a slot, with the argument or return that it binds to, whatever its name."""
        description = self.analysis.description_at(offset)
        if description is None or (operator := self._operator(description)) is None:
            return None
        returns = zip(description.returns or (), operator.schema.returns, strict=False)
        for slot, argument in (*Described(description, operator).bound, *returns):
            for span in (slot.head, *(word.span for word in (slot.type, slot.name) if word)):
                if argument and span.touches(offset):
                    return span, operator, argument
        return None


def _slot_page(operator: Operator, argument: Argument) -> Page:
    schema = operator.schema
    noun, group = "Argument", schema.arguments
    if argument not in group:
        noun, group = "Return", schema.returns
    elif argument not in schema.positional:
        noun = "Keyword-only argument"
    place = f"{noun} {group.index(argument) + 1} of {len(group)} in {quoted(operator.name)}:"
    return Code("text", str(argument)), Prose(place), Code("text", schema.text)
