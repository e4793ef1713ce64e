"""The analysis of one version of a derivatives.yaml, and of how it fits its operators."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.derivatives.pairing import Pairing
from oplens.aten.derivatives.rules import backward, forward, layout, native, operators, variants
from oplens.aten.grouping import Family
from oplens.aten.profiles.model import Profile
from oplens.engine.checks import ERROR, Check, Finding, Found, checks_in
from oplens.engine.list_analysis import ListAnalysis
from oplens.engine.versions import Version
from oplens_grammar.aten.derivative import DerivativeEntry
from oplens_grammar.aten.names import family_of, parse_name
from oplens_grammar.text import Buffer
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Mapping, Node

_LAYOUT_CHECKS = checks_in(layout)
_CLAIM_CHECKS = checks_in(operators)
_READING_CHECKS = checks_in(backward, forward)
_VARIANT_CHECKS = checks_in(variants)
CHECKS = (*_LAYOUT_CHECKS, *_CLAIM_CHECKS, *_READING_CHECKS, *_VARIANT_CHECKS)


class Entry(DerivativeEntry):
    is_sound = False
    """Its YAML and its keys are free of errors."""


class CheckedPairing(Pairing):
    entries: Sequence[Entry]

    @cached_property
    def formula_findings(self) -> list[Found]:
        """Each stage runs only on the entries that the one before has passed."""
        found: list[Found] = []
        passed: set[DerivativeEntry] = set()
        for entry in (each for each in self.entries if each.is_sound):
            own = _run(_READING_CHECKS, *self.readings(entry))
            found += own
            if not _has_errors(own):
                passed.add(entry)
        for served in self.served() if self.is_reliable else ():
            for check in _VARIANT_CHECKS if served.entry in passed else ():
                uses = (variants.Applied(served, each) for each in served.readings)
                if own := _run([check], *uses):
                    found += dict.fromkeys(own)
                    passed.remove(served.entry)
                    break
        return found

    @cached_property
    def operator_findings(self) -> list[Found]:
        """Those that lie in native_functions.yaml."""
        family = self.family
        if not family or all(each.is_abstract for each in family.operators) or not self.is_reliable:
            return []
        return _run([native.composite_variant_with_derivative], self)


class DerivativeFamily:
    """The entries for one family of operators. It remembers how they last paired up."""

    def __init__(self, entries: Sequence[Entry], profile: Profile) -> None:
        self.entries = entries
        self._pairing = CheckedPairing(entries, None, profile)
        self._claims: tuple[object, list[Found]] | None = None

    def paired(self, family: Family | None) -> CheckedPairing:
        if self._pairing.family is not family:
            self._pairing = CheckedPairing(self.entries, family, self._pairing.profile)
        return self._pairing

    def claim_findings(
        self, pairing: Pairing, operators_file: NativeAnalysis | None
    ) -> list[Found]:
        basis = pairing, operators_file is None
        if self._claims and self._claims[0] == basis:
            return self._claims[1]
        named = (each for each in self.entries if each.signature and pairing.is_reliable)
        claims = (operators.Claim(each, pairing, operators_file) for each in named)
        found = _run(_CLAIM_CHECKS, *claims)
        # A guess at an unknown name depends on all the operators, so it cannot be kept.
        is_lost = any(rule is operators.derivative_of_unknown_operator.rule for rule, _ in found)
        self._claims = None if is_lost else (basis, found)
        return found


class DerivativesAnalysis(ListAnalysis[Entry, DerivativeFamily]):
    context: Profile

    def __init__(
        self, buffer: Buffer, context: Profile, previous: DerivativesAnalysis | None
    ) -> None:
        super().__init__(buffer, context, previous)
        self._foreach: dict[str, tuple[object, list[Found]]] = (
            previous._foreach.copy() if previous and previous.context is context else {}
        )
        self._in_operators: tuple[Version | None, dict[str, list[Found]]] = None, {}

    def read_entry(self, block: Block, node: Node | None) -> tuple[Entry, list[Found]]:
        entry = Entry(block, node)
        if not isinstance(node, Mapping) or block.parsed.salvaged:
            return entry, []
        found = _run(_LAYOUT_CHECKS, layout.Written(entry, node, self.context))
        entry.is_sound = not block.problems and not _has_errors(found)
        return entry, found

    def family_key(self, entry: Entry) -> str:
        return family_of(parse_name(entry.name))

    def block_of(self, entry: Entry) -> Block:
        return entry.block

    def read_family(self, members: Sequence[Entry]) -> tuple[DerivativeFamily, list[Found]]:
        return DerivativeFamily(members, self.context), []

    def pairing(self, key: str, operators_file: NativeAnalysis | None) -> CheckedPairing:
        """For the family of that key, which need not have entries here."""
        family = operators_file.families.get(key) if operators_file else None
        ours = self.families.get(key)
        return ours.paired(family) if ours else CheckedPairing((), family, self.context)

    def findings_against(self, operators_file: NativeAnalysis | None) -> Iterator[Found]:
        for key, ours in self.families.items():
            pairing = self.pairing(key, operators_file)
            yield from ours.claim_findings(pairing, operators_file)
            yield from pairing.formula_findings

    def findings_in(self, operators_file: NativeAnalysis) -> Iterator[Found]:
        version, found = self._in_operators
        changed = operators_file.version.changed_since(version)
        if changed is None:
            foreach = (key for key in operators_file.families if key.startswith(native.FOREACH))
            keys, found = [*self.families, *foreach], {}
        else:
            keys = [*changed, *(native.FOREACH + key for key in changed)]
        found = found | {key: self._findings_in_family(key, operators_file) for key in keys}
        found = {key: each for key, each in found.items() if each}
        self._in_operators = operators_file.version, found
        return chain.from_iterable(found.values())

    def _findings_in_family(self, key: str, operators_file: NativeAnalysis) -> list[Found]:
        found = self.pairing(key, operators_file).operator_findings if key in self.families else []
        if key.startswith(native.FOREACH) and key in operators_file.families:
            return found + self._foreach_findings(key, operators_file)
        return found

    def _foreach_findings(self, key: str, operators_file: NativeAnalysis) -> list[Found]:
        keys = key, key.removeprefix(native.FOREACH)
        basis = [*map(operators_file.families.get, keys), *map(self.families.get, keys)]
        if key not in self._foreach or self._foreach[key][0] != basis:
            both = native.Foreach(*(self.pairing(each, operators_file) for each in keys))
            is_reliable = all(each.is_reliable for each in both)
            found = _run([native.foreach_without_derivative], both) if is_reliable else []
            self._foreach[key] = basis, found
        return self._foreach[key][1]


def _run(checks: Sequence[Check[Any, Finding]], *subjects: object) -> list[Found]:
    return [(check.rule, f) for each in subjects for check in checks for f in check.run(each)]


def _has_errors(found: list[Found]) -> bool:
    return any(rule.severity is ERROR for rule, _ in found)
