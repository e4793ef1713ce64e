"""The one comparison of what a generator declares with what the C++ sources define."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from oplens.engine.sources.index import CppIndex, Definition
from oplens.engine.sources.type_identity import Types, Vocabulary
from oplens_codegen import signatures
from oplens_codegen.signatures import Signature
from oplens_grammar.cpp.headers import Branch, Header, Parameter
from oplens_grammar.cpp.scanner import ANONYMOUS, UNKNOWN
from oplens_grammar.tokens import quoted

_MOST_CANDIDATES = 60
_INCLUDED_SUFFIXES = (".inl", ".inc", ".ipp")


class Function(NamedTuple):
    """A function in the sources, with the types that it sees."""

    definition: Definition
    header: Header
    types: Types

    def takes(self, parameter: Parameter, wanted: str) -> bool:
        return self.types.may_be(parameter.type, wanted)

    def signature(self) -> Signature:
        """What it declares, in any namespace, to compare another with."""
        written = self.header.parameters or ()
        parameters = tuple(signatures.Parameter(each.written, each.name) for each in written)
        return Signature(self.header.written_returns, "", self.definition.name, parameters)


class Mismatch(NamedTuple):
    function: Function
    signature: Signature
    reason: str
    """The first difference, as a clause."""
    is_misplaced: bool
    """Whether that is its namespace or linkage, and not its type."""


class Comparison:
    """Against one version of the sources. What cannot be read counts as agreeing.

    A signature with an empty `returns` or `scope` accepts any. A parameter's type may list
    several that would do, with ` | ` between them.
    """

    def __init__(self, index: CppIndex, vocabulary: Vocabulary) -> None:
        self.index = index
        self._origin = vocabulary.origin
        self._shared = Types(index, vocabulary)
        self.consulted = self._shared.consulted
        """The names of types and namespaces whose meaning in other files has mattered."""

    def function(self, definition: Definition, header: Header | None = None) -> Function | None:
        """None if a macro makes it. `header` is for a declaration, which the index lacks."""
        header = header or self.index.header(definition)
        if header is None:
            return None
        types = self._shared.seen_by(definition, header)
        return Function(definition, header, types)

    def comparable(self, definition: Definition) -> Function | None:
        """As `function`, and also one that a macro makes, whose spans mean nothing."""
        made = self.index.made_header(definition) if definition.through else None
        return self.function(definition, made)

    def functions(self, definitions: Iterable[Definition]) -> list[Function]:
        """Those that a macro makes are left out."""
        return list(filter(None, map(self.function, definitions)))

    def agreeing(self, candidates: Iterable[Definition], *forms: Signature) -> list[Function]:
        return [each for each in self.functions(candidates) if not self.mismatch(each, forms)]

    def mismatches(
        self,
        candidates: Sequence[Definition],
        forms: Sequence[Signature],
        rivals: Callable[[], Iterable[Signature]] = tuple,
    ) -> list[Mismatch]:
        """The candidates that were meant to define one of the forms, and do not.

        A definition that agrees settles it, unless it stands in an `#if` and another branch has
        only ones that differ. `rivals` gives the other signatures of this name: an overload that
        defines one of those is blamed last, and never beside one that agrees.
        """
        if len(candidates) > _MOST_CANDIDATES:
            return []
        agreeing, differing = [], []
        for each in candidates:
            function = self.comparable(each)
            if mismatch := function and self.mismatch(function, forms):
                differing.append(mismatch)
            elif len(candidates) == 1 or self.index.branch(each) == ():
                return []
            elif self.index.branch(each) is not None:
                agreeing.append(each)
        if not differing:
            return []
        others = [each for each in rivals() if each not in forms]
        unclaimed = [
            each
            for each in differing
            if self.index.branch(each.function.definition) is not None
            and not (others and self.mismatch(each.function, others) is None)
        ]
        if agreeing:
            unclaimed = [
                each
                for each in unclaimed
                if self.index.branch(each.function.definition)
                and (not each.is_misplaced or self._is_twin(each, agreeing))
            ]
        chosen: list[Mismatch] = []
        for mismatch in sorted(unclaimed, key=distance):
            definition = mismatch.function.definition
            settled = [*agreeing, *(each.function.definition for each in chosen)]
            if all(self._are_alternatives(definition, other) for other in settled):
                chosen.append(mismatch)
        return chosen

    def best_fits(
        self, candidates: Sequence[Definition], due: Signature | None
    ) -> list[Definition]:
        """The overloads to lead a reader to. Several may tie, as in the branches of an `#if`."""

        def rank(candidate: Definition) -> tuple[int, bool]:
            function = self.function(candidate)
            if not function or not due:
                # A macro makes it. That beats a function which is known not to fit.
                return 0, True
            mismatch = self.mismatch(function, [due])
            return (distance(mismatch)[0] + 1, mismatch.is_misplaced) if mismatch else (0, False)

        ranks = {each: rank(each) for each in candidates[:_MOST_CANDIDATES]}
        best = min(ranks.values(), default=None)
        fitting = [each for each in ranks if ranks[each] == best]
        return sorted(fitting, key=lambda each: len(each.path.parts))

    def are_all_rivals(self, candidates: Sequence[Definition], rivals: Sequence[Signature]) -> bool:
        """Whether each surely defines one of these other signatures."""
        return bool(rivals) and len(self.agreeing(candidates, *rivals)) == len(candidates)

    def mismatch(self, function: Function, forms: Sequence[Signature]) -> Mismatch | None:
        """Against the nearest of the forms; None if it may define one of them."""
        found = []
        for signature in forms:
            misplaced = self._misplacement(function, signature)
            reason = misplaced or self._type_difference(function, signature)
            if reason is None:
                return None
            found.append(Mismatch(function, signature, reason, bool(misplaced)))
        return min(found, key=distance) if found[1:] else found[0]

    def namespace(self, definition: Definition) -> str | None:
        """Its named namespaces and its qualifier, as in `lamp::native`. None if unsure."""
        scope = f"{self.index.scope(definition)}::{definition.qualifier}"
        if self._is_unsure(scope, definition):
            return None
        return "::".join(part for part in scope.split("::") if part and part != ANONYMOUS)

    def _misplacement(self, function: Function, signature: Signature) -> str | None:
        definition, header, _ = function
        if not signature.scope:
            return None
        if header.is_static:
            return "it is `static`, so no other file can link to it"
        if ANONYMOUS in header.scope:
            return "it is in an anonymous namespace, so no other file can link to it"
        wanted = "::" + signature.scope.removeprefix("::")
        if qualifier := definition.qualifier.removesuffix("::"):
            # A `using` may supply the first namespaces, but the definition must stand in them.
            is_enclosed = wanted.startswith(header.scope + "::") or wanted == header.scope
            if is_enclosed and wanted.endswith("::" + qualifier.removeprefix("::")):
                return None
            actual = f"{header.scope}::{qualifier}"
        else:
            actual = header.scope
        if actual == wanted or self._is_unsure(actual, definition):
            return None
        where = quoted(actual.removeprefix("::")) if actual else "the global namespace"
        return f"it is in {where}, where {self._origin} gives {quoted(wanted[2:])}"

    def _is_unsure(self, scope: str, definition: Definition) -> bool:
        """A macro or an alias may name a namespace, and a fragment may be included inside one."""
        self.consulted.update(scope.split("::"))
        outermost = definition.qualifier.partition("::")[0]
        if outermost and self.index.is_stand_in(outermost, definition.path):
            return True
        return definition.path.suffix in _INCLUDED_SUFFIXES or any(
            part == UNKNOWN or self.index.has_macro(part) or (part.isupper() and "_" in part)
            for part in scope.split("::")
        )

    def _type_difference(self, function: Function, signature: Signature) -> str | None:
        header, wanted = function.header, signature.parameters
        written = header.parameters
        if written is not None and len(written) != len(wanted):
            return self._count_difference(function, signature)
        for number, (has, due) in enumerate(zip(written or (), wanted, strict=False), 1):
            if not function.takes(has, due.type):
                return (
                    f"parameter {number} is {quoted(has.written)}, "
                    f"where {self._origin} gives {quoted(first_choice(due.type))}"
                )
        if signature.returns and not function.types.may_be(header.returns, signature.returns):
            return (
                f"it returns {quoted(header.written_returns)}, "
                f"where {self._origin} gives {quoted(first_choice(signature.returns))}"
            )
        return None

    def _count_difference(self, function: Function, signature: Signature) -> str:
        written, wanted = function.header.parameters or (), signature.parameters
        partners = pairing(function, signature)
        if len(written) < len(wanted):
            index = partners.index(None)
            missing = f"{first_choice(wanted[index].type)} {wanted[index].name}"
            return f"it lacks parameter {index + 1}, {quoted(missing)}, which {self._origin} gives"
        index = next(each for each in range(len(written)) if each not in partners)
        extra = f"{written[index].written} {written[index].name}".strip()
        return f"parameter {index + 1}, {quoted(extra)}, is not in {self._origin}"

    def _is_twin(self, misplaced: Mismatch, agreeing: Sequence[Definition]) -> bool:
        """Whether it has the right type, and the other branch of its `#if` has one that agrees."""
        definition = misplaced.function.definition
        ours = dict(self.index.branch(definition) or ())
        return distance(misplaced)[0] == 1 and any(
            ours.get(opened, start) != start
            for other in agreeing
            if other.path == definition.path
            for opened, start in self.index.branch(other) or ()
        )

    def _are_alternatives(self, one: Definition, other: Definition) -> bool:
        """Whether conditions may choose between the two, so that each must agree by itself."""
        ours, theirs = self.index.branch(one), self.index.branch(other)
        if not ours or theirs == ():
            return False
        return one.path != other.path or not _is_nested(ours, theirs or ())


def first_choice(wanted: str) -> str:
    return wanted.partition(" | ")[0]


def pairing(function: Function, signature: Signature) -> list[int | None]:
    """For each parameter of the signature, the index of the written one that stands for it.

    They pair in order, as many as can, unless the same names merely stand in another order.
    """
    written, wanted = function.header.parameters or (), signature.parameters
    names = [each.name for each in written]
    if len(written) == len(wanted):
        is_shuffled = sorted(names) == sorted({each.name for each in wanted})
        if is_shuffled and not all(map(function.takes, written, (each.type for each in wanted))):
            return [names.index(each.name) for each in wanted]
        return _around_names(names, [each.name for each in wanted])
    # Those of the longer list are left out so that most names, and then most types, agree.
    best: dict[tuple[int, int], tuple[int, tuple[int | None, ...]]] = {(0, 0): (0, ())}
    for has, due in product(range(len(written) + 1), range(len(wanted) + 1)):
        options: list[tuple[int, tuple[int | None, ...]]] = []
        if (has - 1, due - 1) in best:
            score, partners = best[has - 1, due - 1]
            score += 4 * (names[has - 1] == wanted[due - 1].name)
            score += 3 * function.takes(written[has - 1], wanted[due - 1].type)
            options.append((score, (*partners, has - 1)))
        if len(written) > len(wanted) and (has - 1, due) in best:
            options.append(best[has - 1, due])
        if len(written) < len(wanted) and (has, due - 1) in best:
            score, partners = best[has, due - 1]
            options.append((score, (*partners, None)))
        if options and abs(has - due) <= abs(len(written) - len(wanted)):
            # On a tie the later ones are left out, since parameters are mostly added at the end.
            best[has, due] = max(reversed(options), key=lambda option: option[0])
    return list(best[len(written), len(wanted)][1])


def _around_names(written: list[str], wanted: list[str]) -> list[int | None]:
    """Of two lists of one length: by place, unless one was added and another dropped elsewhere."""
    added = [name for name in wanted if name not in written]
    kept = [name for name in wanted if name in written]
    is_shifted = any(written.index(name) != wanted.index(name) for name in kept)
    if len(added) == 1 and is_shifted and kept == [name for name in written if name in wanted]:
        return [written.index(name) if name in kept else None for name in wanted]
    return list(range(len(wanted)))


def distance(mismatch: Mismatch) -> tuple[int, bool]:
    """How far a function is from the signature. The overload that was meant is the nearest."""
    function, signature = mismatch.function, mismatch.signature
    written = function.header.parameters or ()
    kept = sum(
        partner is not None and function.takes(written[partner], due.type)
        for partner, due in zip(pairing(function, signature), signature.parameters, strict=True)
    )
    edits = max(len(written), len(signature.parameters)) - kept
    return edits + mismatch.is_misplaced, mismatch.is_misplaced


def _is_nested(one: Branch, other: Branch) -> bool:
    shorter = min(len(one), len(other))
    return one[:shorter] == other[:shorter]
