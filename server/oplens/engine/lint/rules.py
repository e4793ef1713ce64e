"""How a rule is written, and the one runner of rules."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any, Generic, TypeVar, cast

from oplens.engine.errors import UserError
from oplens.engine.lint.diagnostics import Rule, Severity
from oplens.engine.lint.findings import Finding, Found

ERROR, WARNING = Severity.ERROR, Severity.WARNING

_Subject = TypeVar("_Subject")
_Finding = TypeVar("_Finding")


@dataclass(frozen=True, eq=False)
class Check(Generic[_Subject, _Finding]):
    """A rule with the function that finds its faults."""

    rule: Rule
    function: Callable[[_Subject], Iterable[_Finding]]
    when: str | None
    """A feature without which a subject cannot have this fault; it spares the call."""
    needs: frozenset[str]
    """The parts that must be free of errors, so that one fault is not reported twice."""
    breaks: str | None
    """The part that later rules cannot trust once this one has reported an error."""

    def run(self, subject: _Subject) -> list[_Finding]:
        try:
            return list(self.function(subject))
        except UserError:
            raise  # A file that cannot be read is no fault of the rule.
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
    """Makes a function a rule. Its docstring is the rule's manual page."""

    def register(function: Callable[[_Subject], Iterable[_Finding]]) -> Check[_Subject, _Finding]:
        described = Rule(code, name, severity, function.__doc__ or "")
        return Check(described, function, when, frozenset(needs.split()), breaks)

    return register


class Rules(Generic[_Subject]):
    """The rules for one kind of subject, in the order in which they run.

    `sources` are checks, and modules of them. `features` are the values that a rule's `when` may
    take, and `parts` what a subject may have among its `faults` before any rule has run. A rule
    that could never run, or that needs a part which nothing can break before it, is refused.
    """

    def __init__(
        self,
        *sources: ModuleType | Check[_Subject, Finding],
        features: Collection[str] = (),
        parts: Collection[str] = (),
    ) -> None:
        self._checks = tuple(dict.fromkeys(checks_in(*sources)))
        self.rules = tuple(check.rule for check in self._checks)
        breakable = set(parts)
        for check in self._checks:
            if (features or check.when) and check.when not in features:
                raise ValueError(f"{check.rule.code} would never run: `when` is {check.when!r}")
            if unknown := check.needs - breakable:
                raise ValueError(f"{check.rule.code} needs {min(unknown)!r}, which nothing breaks")
            if check.breaks:
                breakable.add(check.breaks)
        self._applicable = lru_cache(maxsize=4096)(self._checks_for)

    def run(self, subject: _Subject) -> list[Found]:
        """The findings of the rules that apply to the subject.

        If the rules have `needs` or `breaks`, the subject has a set of `faults`, which grows.
        """
        features = self.features_of(subject)
        found: list[Found] = []
        for check in self._checks if features is None else self._applicable(frozenset(features)):
            if check.needs and not check.needs.isdisjoint(cast(Any, subject).faults):
                continue
            if findings := check.run(subject):
                graded = self.graded(check.rule, findings, subject)
                found += graded
                if check.breaks and any(rule.severity is ERROR for rule, _ in graded):
                    self.record_break(subject, check.breaks, findings)
        return found

    def features_of(self, subject: _Subject) -> Iterable[str] | None:
        """The values of `when` that apply to the subject; None for rules that have no `when`."""
        return None

    def graded(self, rule: Rule, findings: list[Finding], subject: _Subject) -> list[Found]:
        """Each finding with the rule that it is reported under."""
        return [(rule, finding) for finding in findings]

    def record_break(self, subject: Any, part: str, findings: list[Finding]) -> None:
        subject.faults |= {part}

    def _checks_for(self, features: frozenset[str]) -> list[Check[_Subject, Finding]]:
        return [check for check in self._checks if check.when in features]


def checks_in(*sources: ModuleType | Check[Any, Any]) -> tuple[Check[Any, Any], ...]:
    """The checks of modules, in the order in which they are written."""
    checks: list[Check[Any, Any]] = []
    for source in sources:
        members = [source] if isinstance(source, Check) else vars(source).values()
        checks += [each for each in members if isinstance(each, Check)]
    return tuple(checks)
