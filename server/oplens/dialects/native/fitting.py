"""Chooses the profile for a native_functions.yaml to which no torchgen belongs.

The file's operators suggest a release. Another takes over if it leaves fewer families in error.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from oplens.dialects.native.analysis import CheckedAnalysis
from oplens.dialects.native.rules.family_checks import FAMILY_RULES
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.findings import Finding, Found
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Environment, Operator
from oplens.pytorch.profiles.builtin import VERSIONS, builtin
from oplens.pytorch.profiles.dating import Dating, dating_of
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.rules.entry_checks import ENTRY_RULES
from oplens_grammar.text import Buffer

_UNKNOWN_WORDS = frozenset({"NF001", "NF021", "NF104", "NF201"})
_SAME_IN_ALL_RELEASES = ("YL", "NF002", "NF101", "NF102", "NF501")

# A profile takes the place of a likelier one only if its errors weigh this much less.
_MARGIN = 8
_SLIP_WEIGHT = 4
"""One family in error is a slip. Two are evidence."""
_EXCERPT_WEIGHT = 1
"""A few operators that break a check are more likely wrong than older than the check."""

# These four count families.
_SAMPLE = 24
_FEWEST_IN_A_PASTE = 10
_FEWEST_AGAINST_TORCHGEN = 10
_FEWEST_IN_AN_OLD_FILE = 20

# Codes and prefixes of the rules for YAML, keys, signatures, kernel names, structured kernels and
# duplicates. The others mirror demands that came later, most of them with functionalization.
_LASTING_RULES = (
    *("YL", "NF001", "NF002", "NF003", "NF004", "NF005", "NF007", "NF009", "NF021"),
    *("NF10", "NF12", "NF15", "NF201", "NF202", "NF203", "NF204", "NF205", "NF208", "NF209"),
    *("NF301", "NF302", "NF303", "NF304", "NF306", "NF31", "NF501", "NF502", "NF522"),
)
_FEWEST_FOR_A_CUSTOM = 3


class Basis(NamedTuple):
    """What a choice was made from, apart from the text. It is made again when this changes."""

    found: Profile
    """What the search for a torchgen gave."""
    saved: Buffer | None


class FittedAnalysis(CheckedAnalysis):
    def __init__(
        self,
        buffer: Buffer,
        context: Environment,
        previous: NativeAnalysis | None,
        basis: Basis,
        is_too_old: bool = False,
    ) -> None:
        super().__init__(buffer, context, previous)
        self.basis, self.is_too_old = basis, is_too_old

    @cached_property
    def fit(self) -> Literal["fits", "older"] | None:  # type: ignore[override]
        profile = self.context.profile
        if profile.torchgen:
            return None
        # An excerpt that stays with the default has shown nothing about its release.
        if profile is self.basis.found and not dating_of(self.buffer.text).is_whole:
            return None
        return "older" if self.is_too_old else "fits"

    def file_findings(self, found: list[Found]) -> list[Found]:
        found = super().file_findings(found)
        return _lasting_findings(self, found) if self.is_too_old else found

    @cached_property
    def faults(self) -> dict[str, list[Rule]]:
        """By family, the errors that another release might not have."""
        faults: dict[str, list[Rule]] = {}
        for each in self.diagnostics():
            if _is_evidence(each.rule):
                for operator in self.entries[self.document.block_at(each.span.start)][:1]:
                    faults.setdefault(operator.family, []).append(each.rule)
        return faults


def fitted_analysis(
    buffer: Buffer,
    basis: Basis,
    environment_of: Callable[[Profile], Environment],
    previous: NativeAnalysis | None,
) -> FittedAnalysis:
    """Keeps the choice of `previous` through typing, but not through a save or a large paste."""
    if isinstance(previous, FittedAnalysis) and previous.basis == basis:
        environment = environment_of(previous.context.profile)
        if previous.buffer is buffer and previous.context == environment:
            return previous
        held = FittedAnalysis(buffer, environment, previous, basis, previous.is_too_old)
        if len(held.version.changed_since(previous.version) or ()) < _FEWEST_IN_A_PASTE:
            return held
        previous = held
    return _Fitting(buffer, basis, environment_of, previous, dating_of(buffer.text)).choose()


@dataclass
class _Fitting:
    buffer: Buffer
    basis: Basis
    environment_of: Callable[[Profile], Environment]
    previous: NativeAnalysis | None
    dating: Dating

    def choose(self) -> FittedAnalysis:
        if self.basis.found.torchgen is None:
            return self._best_built_in()
        # An interpreter's torchgen, or a fetched one, stands unless the file is of another release.
        found = self._analyse(self.basis.found)
        fewest = 1 if self.dating.is_whole else _FEWEST_AGAINST_TORCHGEN
        if len(found.faults) < fewest:
            return found
        best = self._best_built_in()
        return best if best.is_too_old or len(found.faults) - len(best.faults) >= fewest else found

    def _best_built_in(self) -> FittedAnalysis:
        likeliest, *others = self.dating.releases
        best = self._analyse(builtin(likeliest))
        suspects = _sample(best)
        for release in others:
            # A snapshot may be ahead of a release, or behind it, by a single operator.
            margin = _SLIP_WEIGHT if release in self.dating.between else _MARGIN
            # Most profiles are ruled out by a few families, without a pass over the whole file.
            if (
                self._weight(best.faults.values()) < margin
                or self._gain_in(suspects, best, builtin(release)) < margin
            ):
                continue
            rival = self._analyse(builtin(release))
            suspects |= _sample(rival)
            if self._weight(best.faults.values()) - self._weight(rival.faults.values()) >= margin:
                best = rival
        is_oldest = best.context.profile.version == VERSIONS[0]
        if is_oldest and len(best.faults) >= _FEWEST_IN_AN_OLD_FILE:
            return FittedAnalysis(self.buffer, best.context, best, self.basis, is_too_old=True)
        return best

    def _analyse(self, profile: Profile) -> FittedAnalysis:
        environment = self.environment_of(profile)
        analysis = FittedAnalysis(self.buffer, environment, self.previous, self.basis)
        self.previous = self.previous or analysis
        return analysis

    def _gain_in(self, keys: set[str], best: FittedAnalysis, rival: Profile) -> int:
        environment = self.environment_of(rival)
        now = (best.faults.get(key, []) for key in keys)
        then = (_faults_in(best.families[key], environment) for key in keys)
        return self._weight(now) - self._weight(then)

    def _weight(self, families: Iterable[list[Rule]]) -> int:
        broken_check = _SLIP_WEIGHT if self.dating.is_whole else _EXCERPT_WEIGHT
        return sum(
            _SLIP_WEIGHT if any(each.code in _UNKNOWN_WORDS for each in rules) else broken_check
            for rules in families
            if rules
        )


def _is_evidence(broken: Rule) -> bool:
    return broken.severity is ERROR and not broken.code.startswith(_SAME_IN_ALL_RELEASES)


def _sample(analysis: FittedAnalysis) -> set[str]:
    """Families in error, from all over the file."""
    keys = sorted(analysis.faults)
    return set(keys[:: len(keys) // _SAMPLE + 1])


def _faults_in(family: Family, environment: Environment) -> list[Rule]:
    operators = [Operator(each.entry, environment) for each in family.written]
    found = [each for operator in operators for each in ENTRY_RULES.run(operator)]
    found += FAMILY_RULES.run(Family(operators))
    return [broken for broken, _ in found if _is_evidence(broken)]


@rule("NF902", "file-older-than-profiles", WARNING)
def file_older_than_profiles(analysis: NativeAnalysis) -> Iterator[Finding]:
    """The file is older than every built-in profile, so only some rules are applied.

    Those are the rules that hold in any release: for YAML, keys, signatures, dispatch keys,
    structured kernels and duplicates. Hover, navigation and `oplens diff` work as usual.
    """
    oldest = analysis.context.profile.version
    message = (
        f"this file is older than PyTorch {oldest}, the oldest release that oplens knows; "
        "only faults that hold in any release are reported"
    )
    yield Finding(next(analysis.all_entries()).at_name, message)


def _lasting_findings(analysis: NativeAnalysis, found: list[Found]) -> list[Found]:
    """Those that are faults in any release, and the warning that the rest are left out."""
    repeats = Counter(finding.message for _, finding in found)

    def is_lasting(code: str, finding: Finding) -> bool:
        block, span = finding.place
        # A word that several entries use, or a real dispatch key, may have been right at the time.
        return (
            code.startswith(_LASTING_RULES)
            and repeats[finding.message] < _FEWEST_FOR_A_CUSTOM
            and not (code == "NF201" and block.text[span.start : span.end] in keys)
        )

    keys = analysis.context.profile.dispatch_keys
    warnings = file_older_than_profiles.run(analysis) if analysis.families else []
    return [(file_older_than_profiles.rule, each) for each in warnings] + [
        (broken, finding) for broken, finding in found if is_lasting(broken.code, finding)
    ]
