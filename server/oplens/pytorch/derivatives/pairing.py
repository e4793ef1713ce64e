"""Which entry of derivatives.yaml serves which operator of one family."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from oplens.pytorch.derivatives.reading import Reading
from oplens.pytorch.grouping import Family, shape_of
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.aten.derivative import DerivativeEntry
from oplens_grammar.aten.schema import Kind, element

FOREACH = "_foreach_"


class Served(NamedTuple):
    """An operator, and the entry that it takes its formulas from."""

    operator: Operator
    entry: DerivativeEntry
    readings: list[Reading]
    is_exact: bool
    """The entry was written for this very operator, not for a variant."""

    @property
    def has_backward(self) -> bool:
        return any(each.backward for each in self.readings)

    @property
    def is_wrapped(self) -> bool:
        """Whether an autograd kernel is generated for it."""
        op = self.operator
        is_manual = op.schema.cpp_name in op.profile.manual_autograd
        return not is_manual and (op.is_abstract or self.has_backward)


class Pairing:
    """`family` is None where native_functions.yaml has no such operators, or was not found."""

    def __init__(
        self, entries: Sequence[DerivativeEntry], family: Family | None, profile: Profile
    ) -> None:
        self.entries, self.family, self.profile = entries, family, profile
        self.operators = family.operators if family else []
        self._readings: dict[DerivativeEntry, list[Reading]] = {}

    @cached_property
    def is_reliable(self) -> bool:
        """An error among the operators makes it a guess which of them an entry is for."""
        family = self.family
        return family is None or not (
            family.has_unread_signature or any(group.faults for group in family.groups)
        )

    def named_by(self, entry: DerivativeEntry) -> Operator | None:
        """The operator of that name, whether or not its signature was copied right."""
        namesakes = [each for each in self.operators if each.name == entry.name]
        copies = [each for each in namesakes if is_copy_of(entry, each)]
        return next(iter(copies or namesakes), None)

    def subject_of(self, entry: DerivativeEntry) -> Operator | None:
        """The operator whose arguments the formulas speak of: never an out overload."""
        named = self.named_by(entry)
        if named is None or self.family is None or not is_copy_of(entry, named):
            return None
        if _is_plain(named):
            return named
        variants = list(self.family.group_of(named) or [named])
        stem = named.schema.name.stem
        plain = (each for each in variants if each.schema.name.stem == stem and _is_plain(each))
        first = variants[0]
        return next(plain, first if first.schema.cpp_name == f"{stem}_" else None)

    def readings(self, entry: DerivativeEntry) -> list[Reading]:
        """Against the entry's own signature, where it has no operator. None if that is broken."""
        if entry not in self._readings:
            subject = self.subject_of(entry)
            schema = subject.schema if subject else entry.schema
            tables = () if schema.problems or schema.outs else entry.tables
            self._readings[entry] = [Reading(entry, each, schema, self.profile) for each in tables]
        return self._readings[entry]

    @cached_property
    def by_subject(self) -> dict[Operator, DerivativeEntry]:
        """Of two entries for one operator, the later counts."""
        subjects = {op: entry for entry in self.entries if (op := self.subject_of(entry))}
        for view, copy, _ in self.family.views if self.family else ():
            if copy and view in subjects and subjects[view].tables:
                subjects.setdefault(copy, subjects[view])
        return subjects

    def composites_with_formulas(self) -> Iterator[tuple[Operator, DerivativeEntry, Operator]]:
        """Each composite that takes another variant's entry, with that entry and variant."""
        for operator in self.operators:
            served = None if operator.is_abstract else self.serving(operator)
            subject = served and self.subject_of(served.entry)
            if served and subject and subject.is_abstract and served.is_wrapped:
                yield operator, served.entry, subject

    def serving(self, op: Operator) -> Served | None:
        """An operator without an entry of its own borrows that of its functional variant."""
        if op.is_generated and op.kind is Kind.OUT:
            return None
        if entry := self.by_subject.get(op):
            return Served(op, entry, self.readings(entry), True)
        lenders = [each for each in self.by_subject if _loose_shape(each) == _loose_shape(op)]
        functional = [each for each in lenders if each.kind is Kind.FUNCTIONAL]
        if is_foreach(op):
            lenders = [each for each in lenders if each not in functional and op.is_generated]
        elif functional or not op.is_generated:
            lenders = functional
        entry = self.by_subject[lenders[-1]] if lenders else None
        return Served(op, entry, self.readings(entry), False) if entry else None

    def served(self) -> Iterator[Served]:
        return filter(None, map(self.serving, self.operators))


def _is_plain(op: Operator) -> bool:
    return not op.schema.outs and "functional" not in op.schema.name.overload


def is_copy_of(entry: DerivativeEntry, op: Operator) -> bool:
    return entry.signature is not None and entry.signature.value == unqualified(op)


def unqualified(op: Operator) -> str:
    return op.schema.text[op.schema.name_start :]


def is_foreach(op: Operator) -> bool:
    """Whether autograd treats it as many calls of its one-tensor form."""
    is_special = behaviours.FOREACH_DERIVATIVES in op.profile.behaviours
    return is_special and op.schema.name.base.startswith(FOREACH)


def _loose_shape(op: Operator) -> object:
    """What variants share, apart from their defaults."""
    positional, keywords, returns = shape_of(op.schema)
    arguments = ([each[:2] for each in part] for part in (positional, keywords))
    return op.schema.name.base, op.schema.name.dunder, *arguments, returns


class Foreach(NamedTuple):
    """A `_foreach_` operator borrows the derivative of its one-tensor form."""

    own: Pairing
    reference: Pairing
    """Of the operators that have this name without `_foreach_`."""


def lenders_of(foreach: Foreach, op: Operator) -> Iterator[DerivativeEntry]:
    return (entry for each, entry in foreach.reference.by_subject.items() if _lends(each, op))


def _lends(single: Operator, op: Operator) -> bool:
    ours, theirs, profile = op.schema.inputs, single.schema.inputs, op.profile
    name = op.schema.name
    if not is_foreach(op):
        is_unary = len(ours) == 1 and not name.inplace
        if not (is_unary and behaviours.UNARY_FOREACH_DERIVATIVES in profile.behaviours):
            return False
    return (
        single.schema.name.base == name.base.removeprefix(FOREACH)
        and (single.kind is Kind.FUNCTIONAL or op.name in profile.foreach_with_inplace_reference)
        and (
            len(ours) == len(theirs) or (name.base, name.overload) in profile.foreach_of_other_arity
        )
        and all(b.type in (a.type, element(a.type)) for a, b in zip(ours, theirs, strict=False))
    )
