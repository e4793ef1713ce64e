"""Arguments and outputs: the words that name one, and its way down the backward entries."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from oplens.engine.dialect.mentions import Mention, Renames, Symbol
from oplens.engine.edit.renaming import require_valid
from oplens.engine.errors import UserError
from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Location
from oplens.paddle.ide import side_files
from oplens.paddle.ide.namespace import Namespace, stem_of
from oplens.paddle.ide.pages import name_page
from oplens.paddle.ide.symbols import PaddleSymbol, fields_for, require_string
from oplens.paddle.operators import Operator, parts_of
from oplens.paddle.vocabulary import GRADIENT
from oplens_grammar.paddle.fields import Parameter, Signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.nodes import Scalar, string

_NAMING_KEYS = (
    *("optional", "intermediate", "no_need_buffer", "inplace", "view"),
    *("kernel.backend", "kernel.layout", "kernel.data_type"),
    *("kernel.force_backend", "kernel.use_gpudnn"),
    *("infer_meta.local_shape", "infer_meta.global_shape"),
    *("data_transform.skip_transform", "data_transform.support_trans_dtype"),
)
NAMING_LISTS = ("infer_meta.param", "kernel.param", "support_tensor")
_VARIABLE = r"""
    "(?:[^"\\]|\\.)*"? | '(?:[^'\\]|\\.)*'? | \d[\w.]* | (?:%s)\s*\w*
    | \w+\s*(?:\(|::\s*\w*) | (?P<variable>\w+)
"""
_IN_NAMES = re.compile(_VARIABLE % r"\.|::", re.VERBOSE)
_IN_CODE = re.compile(_VARIABLE % r"\.|::|->", re.VERBOSE)
_SIZE = re.compile(r"\{[^{}]*\}")


@dataclass(frozen=True)
class ValueSymbol(PaddleSymbol):
    """Twins share the arguments and outputs that have the same name."""

    operator: str
    is_copy: bool
    """In the `forward` line, whose names are apart from the entry's own."""
    op: Operator = field(compare=False)

    @property
    def search_name(self) -> str:
        return self.operator

    @property
    def declaration(self) -> Word | None:
        words = declared_words(self.op.forward if self.is_copy else self.op.signature)
        return next((each for each in words if each.text == self.name), None)

    def page(self) -> Page:
        return name_page(self.op, self.name, self.op.forward if self.is_copy else None)

    def definitions(self) -> list[Location]:
        return [self.space.locate(self.op, self.declaration)]

    def relatives(self) -> list[ValueSymbol]:
        return self._family(by_name=False)

    def unclaimed_mentions(self) -> Iterator[tuple[Path, Mention]]:
        if not self.is_copy:
            yield from side_files.value_mentions(self.space, self.operator, self)

    def renames(self, new_name: str) -> Renames:
        if new_name == self.name:
            return {}
        members = self._family(by_name=True)
        first = members[0].name
        suffix = self.name.removeprefix(first)
        if not new_name.endswith(suffix):
            fault = f"{quoted(self.name)} is named after {quoted(first)}"
            raise UserError(f"{fault}, so the new name must end in {quoted(suffix)} too")
        stem = new_name.removesuffix(suffix)
        require_valid(stem)
        require_string(stem)
        renames: dict[Symbol, str] = {}
        for member in members:
            name = renames[member] = stem + member.name.removeprefix(first)
            for op in self.space.twins(member.operator):
                words = (*declared_words(op.signature), *declared_words(op.forward))
                if any(each.text == name for each in (*words, *used_words(op))):
                    raise UserError(f"{quoted(name)} already has a meaning in {quoted(op.name)}")
        return renames

    def twins(self) -> list[ValueSymbol]:
        """The same symbol in each entry that declares it."""
        entries = dict.fromkeys([self.op, *self.space.twins(self.operator)])
        found = (value_of(self.space, op, self.name, self.is_copy) for op in entries)
        return [each for each in found if each.declaration]

    def source(self) -> ValueSymbol | None:
        """What it stands for, or is the gradient of, one step nearer the operator."""
        op, name = self.op, self.name
        if op.forward is None:
            return None
        if not self.is_copy:
            copied = _copied_name(op, op.forward, name)
            return value_of(self.space, op, copied, True) if copied else None
        original = self.space.original_of(op)
        if original is None:
            return None
        for ours, theirs in zip(parts_of(op.forward), parts_of(original.signature), strict=True):
            names = [each.name.text for each in theirs]
            for each, at_same_place in zip(ours, names, strict=False):
                if each.name.text == name:
                    # A `forward` line may leave out attributes, so for them the name counts first.
                    is_attribute = isinstance(each, Parameter) and not each.is_input
                    found = name if is_attribute and name in names else at_same_place
                    return value_of(self.space, original, found)
        return None

    def _family(self, *, by_name: bool) -> list[ValueSymbol]:
        """The first declaration, then all that derives from it.

        With `by_name`, it stops where a `forward` line has chosen a name of its own.
        """

        def parents(child: ValueSymbol) -> list[ValueSymbol]:
            sources = filter(None, (each.source() for each in child.twins()))
            keeps_name = by_name and child.is_copy
            return [each for each in sources if each.name == child.name or not keeps_name]

        climbed = [self]
        while (above := parents(climbed[-1])) and above[0] not in climbed:
            climbed.append(above[0])
        found = climbed[-1:]
        for known in found:
            for each in known._next_step():
                if each not in found and known in parents(each):
                    found.append(each)
        return found

    def _next_step(self) -> Iterator[ValueSymbol]:
        """The symbols that may derive from this one."""
        if self.is_copy:
            for op in (each.op for each in self.twins()):
                yield from (value_of(self.space, op, self.name + end) for end in ("", GRADIENT))
            return
        for op in self.space.repeaters.get(self.operator, ()):
            yield from (value_of(self.space, op, w.text, True) for w in declared_words(op.forward))


def value_of(space: Namespace, op: Operator, name: str, is_copy: bool = False) -> ValueSymbol:
    return ValueSymbol(*fields_for(name, space), stem_of(op.name), is_copy, op)


def _copied_name(op: Operator, forward: Signature, name: str) -> str | None:
    inputs, attributes, outputs = ([each.name.text for each in part] for part in parts_of(forward))
    stem = name.removesuffix(GRADIENT)
    if name in op.input_names:
        return stem if stem in outputs else name if name in inputs + outputs else None
    if name in op.argument_names:
        return name if name in attributes else None
    return stem if stem != name and stem in inputs else None


def declared_words(signature: Signature | None) -> list[Word]:
    """The `out` of an output without a name has the span of its type."""
    return [each.name for part in parts_of(signature) for each in part] if signature else []


def used_words(op: Operator) -> Iterator[Word]:
    """Those in the place of an argument or output. They need not be one."""
    items = (item for path in NAMING_LISTS for item in op.items(path) or ())
    for scalar in filter(None, (*map(op.string, _NAMING_KEYS), *map(string, items))):
        yield from _variables(scalar, _IN_NAMES, [Span(0, len(scalar.value))])
    for scalar in filter(None, map(op.string, ("invoke", "composite"))):
        if start := scalar.value.find("(") + 1:
            yield from _variables(scalar, _IN_CODE, [Span(start, len(scalar.value))])
    if output := op.string("output"):
        sizes = [Span(*found.span()) for found in _SIZE.finditer(output.value)]
        yield from _variables(output, _IN_CODE, sizes)


def _variables(scalar: Scalar, pattern: re.Pattern[str], within: list[Span]) -> Iterator[Word]:
    """The words that are no literal, member, function or namespace."""
    locate = scalar.locator()
    for span in within:
        for found in pattern.finditer(scalar.value, *span):
            if found["variable"]:
                yield Word(found[0], locate(Span(*found.span())))
