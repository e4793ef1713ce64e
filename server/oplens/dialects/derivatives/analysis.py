"""The analysis of one version of a derivatives.yaml, and of how it fits its operators."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from oplens.dialects.derivatives.names.resolving import Declarations, Spelling, spelling_of
from oplens.dialects.derivatives.names.scope import Use, outside_names
from oplens.dialects.derivatives.rules import backward, forward, layout, names, operators, variants
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import ERROR, Rules
from oplens.engine.workspace.derived import derived
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.derivatives.analysis import DerivativesAnalysis
from oplens.pytorch.derivatives.pairing import Pairing, Served
from oplens.pytorch.derivatives.reading import Reading
from oplens.pytorch.unknown_operators import Guess, guess_operator
from oplens_grammar.aten.derivative import DerivativeEntry
from oplens_grammar.yaml.nodes import Mapping, Node

_CLAIM_RULES: Rules[operators.Claim] = Rules(operators)
_FORMULA_RULES: Rules[Reading] = Rules(backward, forward)
_VARIANT_RULES: Rules[variants.Applied] = Rules(variants)
NAME_RULES: Rules[names.Lookup] = Rules(names)
PROJECT_RULES = (_CLAIM_RULES, _FORMULA_RULES, _VARIANT_RULES, NAME_RULES)


class CheckedDerivatives(DerivativesAnalysis):
    entry_rules = Rules(layout)

    def check_entry(self, entry: DerivativeEntry, node: Node | None) -> list[Found]:
        if not isinstance(node, Mapping) or entry.block.parsed.salvaged:
            return []
        found = self.entry_rules.run(layout.Written(entry, node, self.context))
        entry.is_sound = not entry.block.problems and not _has_errors(found)
        return found

    def findings_against(self, native: NativeAnalysis | None) -> Iterator[Found]:
        for key in self.families:
            basis, check = partial(_basis, key, native), partial(self._in_family, key, native)
            yield from self.unless_cleared(key, "formulas", basis, check)

    def _in_family(self, key: str, native: NativeAnalysis | None) -> list[Found]:
        pairing, guesses = self.pairing(key, native), {}
        if native:
            # They rest on other families, but only word a finding: there is one in any case.
            guesses = {name: guess_operator(native, name) for name in _unknown_names(pairing)}
        return _claim_findings(pairing, guesses) + formula_findings(pairing)


def name_findings(analysis: DerivativesAnalysis, declarations: Declarations) -> Iterator[Found]:
    native = declarations.native
    # The entries of an unknown operator have an error already.
    for key in (key for key in analysis.families if native is None or key in native.families):
        spellings = analysis.recall(
            key, "names", partial(_basis, key, native), partial(_spellings, analysis, key, native)
        )
        if not all(map(declarations.plainly_has, spellings)):
            for use in _outside_names(analysis.pairing(key, native)):
                if not declarations.plainly_has(spelling_of(use)):
                    yield from NAME_RULES.run(names.Lookup(use, declarations))


def _basis(key: str, native: NativeAnalysis | None) -> str | None:
    return native.digest_of(key) if native else ""


def _spellings(
    analysis: DerivativesAnalysis, key: str, native: NativeAnalysis | None
) -> set[Spelling]:
    return _spellings_in(analysis.pairing(key, native))


@derived
def _spellings_in(pairing: Pairing) -> set[Spelling]:
    return set(map(spelling_of, _outside_names(pairing)))


@derived
def _outside_names(pairing: Pairing) -> list[Use]:
    """Of the entries without errors, which may have made a name unknown."""
    errors = (finding for rule, finding in formula_findings(pairing) if rule.severity is ERROR)
    faulty = {finding.place.block for finding in errors}
    entries = (
        each
        for each in pairing.entries
        if each.is_sound and each.block not in faulty and not _is_stale(each, pairing)
    )
    readings = (reading for entry in entries for reading in pairing.readings(entry))
    return [use for reading in readings for use in outside_names(reading)]


def _is_stale(entry: DerivativeEntry, pairing: Pairing) -> bool:
    return pairing.family is not None and pairing.subject_of(entry) is None


@derived
def _unknown_names(pairing: Pairing) -> list[str]:
    return [each.name for each in pairing.entries if pairing.named_by(each) is None]


@derived
def _claim_findings(pairing: Pairing, guesses: dict[str, Guess]) -> list[Found]:
    named = (each for each in pairing.entries if each.signature and pairing.is_reliable)
    claims = (operators.Claim(each, pairing, guesses.get(each.name)) for each in named)
    return [each for claim in claims for each in _CLAIM_RULES.run(claim)]


@derived
def formula_findings(pairing: Pairing) -> list[Found]:
    """Each stage runs only on the entries that the one before has passed."""
    found: list[Found] = []
    passed: set[DerivativeEntry] = set()
    for entry in (each for each in pairing.entries if each.is_sound):
        own = [each for table in pairing.readings(entry) for each in _FORMULA_RULES.run(table)]
        found += own
        if not _has_errors(own):
            passed.add(entry)
    if not pairing.is_reliable:
        return found
    for served in pairing.served():
        if served.entry in passed and (own := _variant_findings(served)):
            found += own
            passed.remove(served.entry)
    return found


def _variant_findings(served: Served) -> list[Found]:
    """Those of the first rule that has any, since the others' may follow from them."""
    uses = (variants.Applied(served, reading) for reading in served.readings)
    found = dict.fromkeys(each for use in uses for each in _VARIANT_RULES.run(use))
    first = min((rule.code for rule, _ in found), default=None)
    return [(rule, finding) for rule, finding in found if rule.code == first]


def _has_errors(found: list[Found]) -> bool:
    return any(rule.severity is ERROR for rule, _ in found)
