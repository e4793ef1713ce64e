"""How a rule is written: one function, with its manual page as its docstring."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, NamedTuple, TypeVar, overload

from oplens.engine.diagnostics import Diagnostic, Edit, Fix, Related, Rule, Severity
from oplens.engine.spelling import closest
from oplens_grammar.text import Span
from oplens_grammar.tokens import Problem, quoted
from oplens_grammar.yaml.document import Block, ListDocument

ERROR, WARNING = Severity.ERROR, Severity.WARNING

_Subject = TypeVar("_Subject")
_Finding = TypeVar("_Finding")


class Place(NamedTuple):
    """A span inside a block, which stays true while edits elsewhere move the block."""

    block: Block
    span: Span

    def resolve(self, document: ListDocument) -> Span:
        return self.span.shifted(document.start_of(self.block))


class Repair(NamedTuple):
    title: str
    edits: tuple[tuple[Place, str], ...]
    safe: bool
    automatic: bool = True
    """False for a repair that an editor offers, but that is never applied in bulk."""

    def resolve(self, document: ListDocument) -> Fix:
        edits = tuple(Edit(place.resolve(document), text) for place, text in self.edits)
        return Fix(self.title, edits, self.safe, self.automatic)


class _Fixes(Sequence[Fix]):
    """Resolved when they are read. Each edit moves all the findings, and few fixes are wanted."""

    __slots__ = ("_document", "_repairs")

    def __init__(self, repairs: tuple[Repair, ...], document: ListDocument) -> None:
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
    related: tuple[tuple[Place, str], ...] = ()
    repairs: tuple[Repair, ...] = ()

    def or_else(self, repairs: tuple[Repair, ...]) -> Finding:
        return self._replace(repairs=self.repairs + repairs)

    def resolve(self, rule: Rule, document: ListDocument) -> Diagnostic:
        place, message, notes, repairs = self
        related = tuple(Related(at.resolve(document), note) for at, note in notes) if notes else ()
        fixes = _Fixes(repairs, document) if repairs else ()
        return Diagnostic(rule, place.resolve(document), message, related, fixes)


Found = tuple[Rule, Finding]


class Other(NamedTuple):
    """A file that findings in another may point into."""

    path: Path
    document: ListDocument


def resolve_across(
    found: Iterable[Found], document: ListDocument, others: Sequence[Other]
) -> Iterator[Diagnostic]:
    """For findings in `document` whose related places may lie in other files."""

    def related(place: Place, note: str) -> Related:
        if document.holds(place.block):
            return Related(place.resolve(document), note)
        path, theirs = next(each for each in others if each.document.holds(place.block))
        return Related(place.resolve(theirs), note, path)

    for rule, finding in found:
        resolved = finding._replace(related=()).resolve(rule, document)
        yield resolved._replace(related=tuple(related(*each) for each in finding.related))


@dataclass(frozen=True, eq=False)
class Check(Generic[_Subject, _Finding]):
    rule: Rule
    function: Callable[[_Subject], Iterable[_Finding]]
    when: str | None
    """A feature without which a subject cannot have this fault; it spares the call."""
    needs: frozenset[str]
    """The keys that must be free of errors, so that one fault is not reported twice."""
    breaks: str | None
    """The key that later rules cannot trust once this one has fired."""

    def run(self, subject: _Subject) -> list[_Finding]:
        try:
            return list(self.function(subject))
        except Exception:
            logging.getLogger("oplens").exception("rule %s failed", self.rule.code)
            return []


def rule(
    code: str,
    name: str,
    severity: Severity,
    *,
    when: str | None = None,
    needs: str = "",
    breaks: str | None = None,
) -> Callable[[Callable[[_Subject], Iterable[_Finding]]], Check[_Subject, _Finding]]:
    def register(function: Callable[[_Subject], Iterable[_Finding]]) -> Check[_Subject, _Finding]:
        described = Rule(code, name, severity, function.__doc__ or "")
        return Check(described, function, when, frozenset(needs.split()), breaks)

    return register


def checks_in(*modules: ModuleType) -> tuple[Check[Any, Any], ...]:
    """In the order in which they are written, which is the order in which they run."""
    return tuple(
        each for module in modules for each in vars(module).values() if isinstance(each, Check)
    )


def replacement(place: Place, text: str, *, safe: bool) -> Repair:
    title = f"Change to {quoted(text.strip())}" if text.strip(", ") else "Mend the spacing"
    if not text and not safe:
        title = "Remove this"
    return Repair(title, ((place, text),), safe)


def unknown_word(
    place: Place, word: str, fault: str, candidates: Iterable[str], otherwise: str = ""
) -> Finding:
    """`fault`, then the nearest candidate if one is near, else the advice in `otherwise`."""
    if guess := closest(word, candidates):
        repair = replacement(place, guess, safe=False)
        return Finding(place, f"{fault}; did you mean {quoted(guess)}?", repairs=(repair,))
    return Finding(place, f"{fault}; {otherwise}" if otherwise else fault)


def one_of(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = map(quoted, words)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def from_problem(place: Place, problem: Problem, *, safe: bool = True) -> Finding:
    if problem.replacement is None:
        return Finding(place, problem.message)
    return Finding(
        place, problem.message, (), (replacement(place, problem.replacement, safe=safe),)
    )
