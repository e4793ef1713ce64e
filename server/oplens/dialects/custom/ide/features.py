"""What an editor can ask about a custom operator. All other code gets no answer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.dialects.custom.analysis import CustomAnalysis
from oplens.dialects.custom.ide import completion, schemas
from oplens.dialects.custom.ide.fakes import fake_skeleton
from oplens.dialects.custom.ide.operators import Operator, Operators
from oplens.dialects.custom.recognition import is_evidence
from oplens.engine.ide.features import Completion, Features, Hover, Reference, Token
from oplens.engine.ide.source_features import scanned
from oplens.engine.lint.diagnostics import Fix, Location
from oplens.engine.workspace.workspace import File
from oplens.pytorch.library.index import Site
from oplens_grammar.library import calls
from oplens_grammar.library.registration import DEF, Registration
from oplens_grammar.text import Span


class _Target(NamedTuple):
    span: Span
    operators: list[Operator]
    """A call without an overload means all, and one function may serve several."""
    is_definition: bool = False


class CustomFeatures(Features):
    def __init__(self, file: File[CustomAnalysis]) -> None:
        self._path, self._analysis = file.path, file.analysis
        self._text = file.analysis.buffer.text
        self._own = list(filter(is_evidence, file.analysis.registrations))
        self._operators = Operators(file.path, file.workspace, file.analysis.registrations)

    def hover(self, offset: int) -> Hover | None:
        if target := self._target(offset):
            pages = map(self._operators.page, target.operators)
            return Hover(target.span, tuple(block for page in pages for block in page))
        return next(filter(None, (schemas.hover(each, offset) for each in self._own)), None)

    def definitions(self, offset: int) -> list[Location]:
        """From the schema to the kernels and the fake, and from anywhere else to the schema."""
        target = self._target(offset)
        places = []
        for operator in target.operators if target else ():
            leads_on = (target and target.is_definition) or not operator.definitions
            if leads_on and (sites := operator.implementations):
                places += [each for site in sites for each in self._operators.bodies(site)]
            else:
                places += [Location(path, found.span) for path, found in operator.definitions]
        return list(dict.fromkeys(places))

    def references(self, offset: int) -> list[Reference]:
        target = self._target(offset)
        return self._operators.references(target.operators) if target else []

    def completions(self, offset: int) -> Iterator[Completion]:
        for each in self._own:
            yield from schemas.completions(each, offset)
        yield from completion.names(self._analysis, offset, self._operators)

    def tokens(self, span: Span) -> list[Token]:
        return sorted({token for each in self._own for token in schemas.tokens(each)})

    def refactorings(self, span: Span) -> Iterator[Fix]:
        def is_meant(found: Registration) -> bool:
            return found.span.meets(span) or bool(found.schema and found.schema.extent.meets(span))

        if any(map(is_meant, self._own)):
            first = [each for each in self._operators.own_sites if is_meant(each.registration)][:1]
            for operator in self._operators.of(first):
                yield from fake_skeleton(operator, self._operators)

    def _target(self, offset: int) -> _Target | None:
        found = (*self._registered(offset), *self._called(offset), *self._defined(offset))
        return next((each for each in found if each.operators), None)

    def _registered(self, offset: int) -> Iterator[_Target]:
        """An operator's name in a registration, or the name in the `def` of a Python function."""
        for found in self._own:
            for span in self._spans_of(found):
                if span.touches(offset):
                    own = self._operators.own_sites
                    sites = [each for each in own if span in self._spans_of(each.registration)]
                    defines = any(_defines_at(span, each) for each in sites)
                    yield _Target(span, self._operators.of(sites), defines)
                    return

    def _spans_of(self, found: Registration) -> Iterator[Span]:
        # A variable or an expression that gives the name belongs to the language's own server.
        if found.is_spelled:
            yield found.span
        if found.function and self._text.endswith("def ", 0, found.function.span.start):
            yield found.function.span

    def _called(self, offset: int) -> Iterator[_Target]:
        if "torch.ops." not in self._text[slice(*self._analysis.buffer.line_at(offset))]:
            return
        for call in map(calls.Call._make, [] if self._analysis.is_cpp else calls.read(self._text)):
            operators = self._operators
            overload = "" if call.overload is None else f".{call.overload or 'default'}"
            if (span := Span(call.start, call.span.end + len(overload))).touches(offset):
                yield _Target(span, operators.called(call.namespace, call.name, call.overload))

    def _defined(self, offset: int) -> Iterator[_Target]:
        """The name in the definition of a C++ function."""
        for name, _, start in scanned(self._text).functions if self._analysis.is_cpp else ():
            if (span := Span(start, start + len(name))).touches(offset):
                operators, here = self._operators, Location(self._path, span)
                sites = (s for s in operators.bound_to({name}) if here in operators.bodies(s))
                yield _Target(span, operators.of(sites))


def _defines_at(span: Span, site: Site) -> bool:
    return site.registration.kind == DEF and site.registration.span == span
