"""What a rule yields: a fault at a place in an entry, with its repairs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Flag
from pathlib import Path
from typing import NamedTuple, Protocol, overload

from oplens.engine.lint.diagnostics import (
    Diagnostic,
    Edit,
    Expected,
    Fix,
    Location,
    Marked,
    Related,
    Rule,
)
from oplens.engine.spelling import Speller, closest
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, quoted
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.parser import parse

WHOLE_FILE = Block("", [], [], parse("", None))
"""The block of a place in a file that is not cut into blocks, or of an entry in no file."""


class Blocks(Protocol):
    """Where the blocks of one version of a file lie."""

    def holds(self, block: Block) -> bool: ...

    def start_of(self, block: Block) -> int: ...


class OneBlock(NamedTuple):
    """The blocks of a file that is read as a whole."""

    block: Block = WHOLE_FILE

    def holds(self, block: Block) -> bool:
        return block is self.block

    def start_of(self, block: Block) -> int:
        return 0


class Place(NamedTuple):
    """A span inside a block, which stays true while edits elsewhere move the block."""

    block: Block
    span: Span

    def resolve(self, document: Blocks) -> Span:
        return self.span.shifted(document.start_of(self.block))


class Repair(NamedTuple):
    title: str
    edits: tuple[tuple[Place, str], ...]
    safe: bool
    automatic: bool = True
    """False for a repair that an editor offers, but that is never applied in bulk."""
    in_other_files: tuple[Edit, ...] = ()
    expects: tuple[Expected, ...] = ()

    def resolve(self, document: Blocks) -> Fix:
        edits = tuple(Edit(place.resolve(document), text) for place, text in self.edits)
        return Fix(self.title, edits + self.in_other_files, self.safe, self.automatic, self.expects)


class _Fixes(Sequence[Fix]):
    """Resolved when they are read. Each edit moves all the findings, and few fixes are wanted."""

    __slots__ = ("_document", "_repairs")

    def __init__(self, repairs: tuple[Repair, ...], document: Blocks) -> None:
        self._repairs, self._document = repairs, document

    def __len__(self) -> int:
        return len(self._repairs)

    @overload
    def __getitem__(self, index: int) -> Fix: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Fix]: ...

    def __getitem__(self, index: int | slice) -> Fix | Sequence[Fix]:
        if isinstance(index, slice):
            return _Fixes(self._repairs[index], self._document)
        return self._repairs[index].resolve(self._document)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


class Finding(NamedTuple):
    place: Place
    message: str
    related: tuple[tuple[Place | Location, str], ...] = ()
    repairs: tuple[Repair, ...] = ()
    refusers: Flag | None = None
    """The generators that stop at this fault, for a dialect whose severities depend on that."""

    def refused_by(self, refusers: Flag) -> Finding:
        return self._replace(refusers=refusers)

    def or_else(self, repairs: tuple[Repair, ...]) -> Finding:
        return self._replace(repairs=self.repairs + repairs)

    def pointing_to(self, place: Place | Location, note: str) -> Finding:
        return self._replace(related=(*self.related, (place, note)))

    def resolve(self, rule: Rule, document: Blocks) -> Diagnostic:
        return next(resolve_across([(rule, self)], document))


Found = tuple[Rule, Finding]


class Other(NamedTuple):
    """A file that findings in another may point into."""

    path: Path
    document: Blocks


def resolve_across(
    found: Iterable[Found], document: Blocks, others: Sequence[Other] = ()
) -> Iterator[Diagnostic]:
    """For findings in `document` whose related places may lie in other files."""

    def related(place: Place | Location, note: str) -> Related:
        if isinstance(place, Location):
            return Related(place.span, note, place.path, isinstance(place, Marked))
        if not document.holds(place.block):
            for path, theirs in others:
                if theirs.holds(place.block):
                    return Related(place.resolve(theirs), note, path)
        return Related(place.resolve(document), note)

    for rule, (place, message, notes, repairs, _) in found:
        pointers = tuple([related(*each) for each in notes]) if notes else ()
        fixes = _Fixes(repairs, document) if repairs else ()
        yield Diagnostic(rule, place.resolve(document), message, pointers, fixes)


def replacement(place: Place, text: str, *, safe: bool) -> Repair:
    title = f"Change to {quoted(text.strip())}" if text.strip(", ") else "Mend the spacing"
    if not text and not safe:
        title = "Remove this"
    return Repair(title, ((place, text),), safe)


def correction(place: Place, message: str, text: str | None, *, safe: bool = False) -> Finding:
    """A finding that is repaired by writing `text` in its place, unless that is None."""
    if text is None:
        return Finding(place, message)
    return Finding(place, message, repairs=(replacement(place, text, safe=safe),))


def unknown_word(
    place: Place, word: str, fault: str, candidates: Iterable[str] | Speller, otherwise: str = ""
) -> Finding:
    """`fault`, then the nearest candidate if one is near, else the advice in `otherwise`."""
    guess = (
        candidates.closest(word) if isinstance(candidates, Speller) else closest(word, candidates)
    )
    if guess:
        return correction(place, f"{fault}; did you mean {quoted(guess)}?", guess)
    return Finding(place, f"{fault}; {otherwise}" if otherwise else fault)


def one_of(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = map(quoted, words)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def from_problem(place: Place, problem: Problem, *, safe: bool = True) -> Finding:
    return correction(place, problem.message, problem.replacement, safe=safe)
