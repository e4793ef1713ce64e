"""Finds all mismatches between a file and the checked-in headers, and follows its edits."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

from oplens.dialects.native.c_shims.checkout import LISTS, Declaration, Listing, Shims, shims_for
from oplens.dialects.native.c_shims.comparison import (
    DECLARED_HERE,
    Mismatch,
    Shim,
    gone,
    undo_or_break,
)
from oplens.engine.dialect.changes import Change, Refusal
from oplens.engine.errors import UserError
from oplens.engine.lint.rules import ERROR
from oplens.engine.spelling import closest
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.files import Files
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.lookup import operator_named
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles.source import Unreadable
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.tokens import quoted

_VERSION_SUFFIX = re.compile(r"_v\d+$")


def mismatches(analysis: NativeAnalysis, shims: Shims) -> Iterable[Mismatch]:
    """One for each operator. Those that another error may explain are left out."""
    if analysis.document.problem:
        return ()
    found: dict[str, Mismatch] = {}
    for each in _survey_of(shims).mismatches(analysis):
        found.setdefault(each.operator, each)
    return found.values()


class _Survey:
    """Compares a family again only when it has changed."""

    def __init__(self, shims: Shims) -> None:
        self._shims = shims
        self._listings: dict[str, list[Listing]] = {}
        self._compared: ByFamily[list[Mismatch]] = ByFamily()
        self._has_begun = False
        self._listed = {each.operator for each in shims.listings}
        self._unlisted: ByFamily[list[tuple[frozenset[str], Operator]]] = ByFamily()
        strays = {device: dict(declared) for device, declared in shims.declared.items()}
        for listing in shims.listings:
            self._listings.setdefault(family_of(parse_name(listing.operator)), []).append(listing)
            for each in shims.declared_for(listing):
                strays[each.device].pop(each.version.name, None)
        # Without its versions, there is no telling which functions belong to an entry.
        unread = {each.operator.replace(".", "_") for each in shims.listings if not each.versions}
        self._strays = {
            name: declaration
            for declared in reversed(strays.values())
            for name, declaration in declared.items()
            if _VERSION_SUFFIX.sub("", name) not in unread
        }

    def mismatches(self, analysis: NativeAnalysis) -> Iterator[Mismatch]:
        def in_family(key: str) -> list[Mismatch]:
            if key not in self._listings:
                return []
            return analysis.unless_cleared(
                key,
                "C shims",
                lambda: self._shims.digest,
                lambda: self._compare(analysis.families.get(key), self._listings[key]),
            )

        self._compared.follow(
            in_family, analysis, affected=lambda _: () if self._has_begun else self._listings
        )
        self._has_begun = True
        lost: list[tuple[Mismatch, Family | None]] = []
        for key, results in self._compared.results.items():
            yield from (each for each in results if each.place)
            lost += [(each, analysis.families.get(key)) for each in results if not each.place]
        if lost:
            yield from self._placed(lost, analysis)
        for name, declaration in self._strays.items():
            yield _stray(self._shims, name, declaration, analysis)

    def _placed(
        self, lost: list[tuple[Mismatch, Family | None]], analysis: NativeAnalysis
    ) -> Iterator[Mismatch]:
        """At what each operator may have been renamed to, or else at a relative."""
        errors = (each for each in analysis.diagnostics() if each.rule.severity is ERROR)
        faulty = {analysis.document.block_at(each.span.start) for each in errors}
        faulty_text = "\n".join(block.text for block in faulty)
        self._unlisted.follow(lambda key: self._without_shim(analysis.families.get(key)), analysis)
        alike: dict[frozenset[str], dict[str, Operator]] = {each.arguments: {} for each, _ in lost}
        for arguments, operator in chain.from_iterable(self._unlisted.results.values()):
            if arguments in alike:
                alike[arguments][operator.name] = operator
        for mismatch, family in lost:
            candidates = alike[mismatch.arguments]
            guess = closest(mismatch.operator, candidates)
            relative = family.written[0] if family else None
            nearest = candidates[guess] if guess else relative
            stem = mismatch.operator.partition(".")[0]
            if stem not in faulty_text and not (nearest and nearest.entry.block in faulty):
                yield mismatch._replace(place=nearest.at_name) if nearest else mismatch

    def _without_shim(self, family: Family | None) -> list[tuple[frozenset[str], Operator]]:
        """Each with the names of its arguments."""
        return [
            (frozenset(each.name or "" for each in operator.schema.arguments), operator)
            for operator in (family.written if family else ())
            if operator.name not in self._listed
        ]

    def _compare(self, family: Family | None, listings: list[Listing]) -> list[Mismatch]:
        operators = family.operators if family else ()
        present = {op.name: op for op in operators if (op.source or op).schema.namespace == "aten"}
        found = []
        for listing in listings:
            if family and (operator := present.get(listing.operator)):
                found.append(Shim(self._shims, listing, family, operator).mismatch())
            elif family is None or (
                not family.has_unread_signature and family.sound_groups() == family.groups
            ):
                found.append(gone(self._shims, listing))
        return [each for each in found if each]


_survey_of = lru_cache(maxsize=2)(_Survey)


def _stray(shims: Shims, name: str, declaration: Declaration, analysis: NativeAnalysis) -> Mismatch:
    """For a declared function that the lists do not ask for."""
    operator = _owner(name, analysis) or _owner(_VERSION_SUFFIX.sub("", name), analysis)
    remedy = undo_or_break(shims, "list it again")
    message = f"the checked-in C shim {quoted(name)} is not listed in {LISTS}; {remedy}"
    name, place = (operator.name, operator.at_name) if operator else (name, None)
    return Mismatch(name, place, message, ((declaration.where, DECLARED_HERE),), True)


def _owner(c_name: str, analysis: NativeAnalysis) -> Operator | None:
    """Any underscore in a C name may stand for the dot before the overload."""
    dotted = (f"{c_name[:at]}.{c_name[at + 1 :]}" for at, c in enumerate(c_name) if c == "_")
    return next(filter(None, (operator_named(analysis, n) for n in (c_name, *dotted))), None)


def with_refusals(
    changes: list[Change], catalogue: NativeAnalysis, path: Path, files: Files
) -> list[Change]:
    """Marks the changes that the headers stand in the way of. `catalogue` is the new version."""
    try:
        shims = shims_for(path, catalogue.context.profile, files) if changes else None
    except Unreadable as error:
        raise UserError(f"the C shim headers cannot be compared: {error}") from None
    if shims is None:
        return changes
    changed = {each.operator for each in changes}
    caused: dict[str, list[Mismatch]] = {}
    for each in mismatches(catalogue, shims):
        # An operator that delegates gains and loses its kernels in another's entry.
        holder = catalogue.operator_in(each.place) if each.place else None
        name = holder.name if holder and each.operator not in changed else each.operator
        caused.setdefault(name, []).append(each)
    return [each._replace(refusal=_refusal(caused.get(each.operator))) for each in changes]


def _refusal(found: list[Mismatch] | None) -> Refusal | None:
    if not found:
        return None
    return Refusal(tuple(each.message for each in found), any(each.breaks_abi for each in found))
