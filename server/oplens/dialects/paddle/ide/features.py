"""What an editor can ask about a forward or backward file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from oplens.dialects.paddle.ide import glossary, signature_change, skeletons, stubs
from oplens.dialects.paddle.ide.completion import completions
from oplens.dialects.paddle.ide.decoration import entry_tokens
from oplens.engine.dialect.mentions import Mention, Renames, Role, search_names
from oplens.engine.errors import UserError
from oplens.engine.ide.features import (
    Completion,
    Hover,
    OutlineItem,
    Reference,
    SignatureChange,
    Stub,
    Token,
)
from oplens.engine.ide.keys import key_hover, key_page
from oplens.engine.ide.lists import ListFeatures
from oplens.engine.ide.navigation import SourceFunction, innermost
from oplens.engine.ide.outline import blocks_in
from oplens.engine.ide.pages import Page
from oplens.engine.lint.diagnostics import Diagnostic, Fix, Location
from oplens.engine.spelling import closest
from oplens.paddle.analysis import PaddleAnalysis
from oplens.paddle.ide.cpp import kernels_registered_with
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.ide.pages import operator_page
from oplens.paddle.ide.symbols import (
    CppSymbol,
    FunctionSymbol,
    KernelSymbol,
    OperatorSymbol,
    fields_for,
)
from oplens.paddle.ide.values import ValueSymbol, used_words, value_of
from oplens.paddle.keys import KEYS
from oplens.paddle.neighbourhood import neighbourhood
from oplens.paddle.operators import Operator, parts_of
from oplens_grammar.paddle.fields import Signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted

_CPP_NAMES = ("infer_meta.func", "infer_meta.spmd_rule", "traits", "interfaces")
_IN_CPP = "C++ defines it under this name"


class PaddleFeatures(ListFeatures[PaddleAnalysis, Operator]):
    declares_operators = True

    @cached_property
    def _space(self) -> Namespace:
        own = neighbourhood(self.analysis, self.path, self.workspace)
        return Namespace(own, self.path, self.workspace)

    def mentions_in(self, op: Operator) -> Iterator[Mention]:
        space = self._space
        if own := op.written_name:
            yield Mention(own.span, OperatorSymbol(*fields_for(own.text, space), op), Role.DECLARES)
        for name, span in filter(None, (op.forward and op.forward.name, op.word("backward"))):
            yield Mention(span, OperatorSymbol(*fields_for(name, space)))
        yield from _functions(op, space)
        for signature in op.signatures:
            yield from _declarations(op, signature, space)
        declared = {*op.argument_names, *op.output_names}
        for name, span in used_words(op):
            if name in declared:
                yield Mention(span, value_of(space, op, name))

    def mentions_near(self, offset: int) -> Iterator[Mention]:
        # On the type of an output without a name, the cursor means the type.
        return (each for each in super().mentions_near(offset) if each.spelling == "{}")

    def completions(self, offset: int) -> Iterable[Completion]:
        return completions(self.analysis, self._space, offset)

    def hover_in(self, op: Operator, inside: int) -> Hover | None:
        return key_hover(KEYS, op.node, inside) or innermost(_explained_words(op), inside)

    def describe(self, name: str) -> list[Page]:
        found = self._meant(name)
        return [operator_page(self._space, found)] if found else []

    def stub(self, name: str) -> Stub | None:
        # The editor's commands add the outline's detail, which here is the signature.
        found = self._meant(name.partition("(")[0])
        return stubs.stub_of(self._space, found) if found else None

    def _meant(self, name: str) -> Operator | None:
        """The file's own entry, or failing that, one elsewhere in its group."""
        own = self._space.own
        found = self.analysis.named(name) or own.named(name)
        if found and found.name:
            return found
        if guess := closest(name, {name for each in own.analyses.values() for name in each.names}):
            raise UserError(f"no operator {quoted(name)}; did you mean {quoted(guess)}?")
        return None

    def definitions(self, offset: int) -> list[Location]:
        mention = self.mention_at(offset)
        if mention is None:
            return []
        places, symbol = list(mention.symbol.definitions()), mention.symbol
        # From a declaration in a backward entry, the way leads to what it derives from.
        if isinstance(symbol, ValueSymbol) and places == [(self.path, mention.span)]:
            return (symbol.source() or symbol).definitions()
        return places

    def served_by(self, function: SourceFunction) -> Iterator[Span]:
        kernels = kernels_registered_with(self._space, function)
        for span, symbol, *_ in self.mentions_of({function.name, *kernels}):
            is_registered = isinstance(symbol, KernelSymbol) and symbol.name in kernels
            is_named = isinstance(symbol, CppSymbol) and function.name in symbol.name
            if is_registered or (is_named and function.is_among(symbol.definitions())):
                yield span

    def references(self, offset: int) -> list[Reference]:
        found, mention = super().references(offset), self.mention_at(offset)
        if mention and isinstance(mention.symbol, CppSymbol):
            found += [Reference(each, True) for each in mention.symbol.definitions()]
        return sorted(found, key=lambda each: not each.is_declaration)

    def check_rename(self, renames: Renames) -> None:
        """A mention in a string that does not parse would be left behind."""
        super().check_rename(renames)
        names = search_names(renames)
        for op in self.analysis.all_entries():
            is_broken = op.faults & {"yaml", "signature", "forward"} or op.problems.get("invoke")
            if is_broken and any(name in op.block.text for name in names):
                where = f"{quoted(op.name)} in {self.path.name}"
                raise UserError(f"first correct the syntax of {where}")

    def outline_item(self, op: Operator, start: int, whole: Span) -> OutlineItem | None:
        if not (op.written_name and op.name.strip()):
            return None
        parts = filter(None, (op.string("args"), op.string("output")))
        detail = " -> ".join(" ".join(each.value.split()) for each in parts)
        return OutlineItem(op.name, "operator", whole, op.written_name.span.shifted(start), detail)

    def outline_children(self, op: Operator, start: int) -> Iterator[OutlineItem]:
        for name, inputs, outputs in op.kernels:
            sides = (", ".join(each.text for each in side) for side in (inputs, outputs) if side)
            span = name.span.shifted(start)
            yield OutlineItem(name.text, "function", span, span, " -> ".join(sides))

    def tokens(self, span: Span) -> Iterable[Token]:
        for block, start in blocks_in(self.analysis.document, span):
            found = (token for op in self.analysis.entries[block] for token in entry_tokens(op))
            for token in sorted(found):
                # An alias has no text of its own to colour.
                if not block.text.startswith("*", token.span.start):
                    yield token._replace(span=token.span.shifted(start))

    def fixes(self, diagnostic: Diagnostic) -> Iterable[Fix]:
        yield from skeletons.fixes(self._space, diagnostic)
        yield from stubs.fixes(self._space, diagnostic)

    def refactorings(self, span: Span) -> Iterable[Fix]:
        return skeletons.refactorings(self._space, span)

    def signature_changes(self, span: Span) -> Iterable[SignatureChange]:
        return signature_change.offers(self._space, span)


def _explained_words(op: Operator) -> Iterator[Hover]:
    """Types, storage kinds, and C++ names that only their key can explain."""
    for signature in op.signatures:
        for name, span in (each.type for part in parts_of(signature) for each in part):
            yield Hover(span, glossary.type_(name))
    for kernel in op.kernels:
        for kind, span in (*(kernel.inputs or ()), *(kernel.outputs or ())):
            yield Hover(span, glossary.storage(kind))
    for path in _CPP_NAMES:
        if pair := op.pair(path):
            yield Hover(pair.value.span, key_page(KEYS, path))


def _functions(op: Operator, space: Namespace) -> Iterator[Mention]:
    if op.invoke:
        name, span = op.invoke.function
        if home := space.of_callee(name):
            yield Mention(span, OperatorSymbol(*fields_for(name, home)))
        else:
            yield Mention(span, FunctionSymbol(*fields_for(name, space), "api/lib"))
    if op.composite:
        name, span = op.composite.function
        yield Mention(span, FunctionSymbol(*fields_for(name, space), None), stays=_IN_CPP)
    for name, span in (kernel.name for kernel in op.kernels):
        yield Mention(span, KernelSymbol(*fields_for(name, space), op), stays=_IN_CPP)
    for name, span in filter(None, map(op.word, ("infer_meta.func", "infer_meta.spmd_rule"))):
        yield Mention(span, FunctionSymbol(*fields_for(name, space), "infermeta"))


def _declarations(op: Operator, signature: Signature, space: Namespace) -> Iterator[Mention]:
    is_copy = signature is op.forward
    role = Role.USES if op.forward else Role.DECLARES
    for name, span in (each.name for each in signature.parameters):
        yield Mention(span, value_of(space, op, name, is_copy), role)
    for output in signature.outputs:
        name, span = output.name
        # An output without a name is mentioned by its type, to which a rename adds the name.
        spelling = "{}" if output.written_name else output.type.text + "({})"
        yield Mention(span, value_of(space, op, name, is_copy), role, spelling)
