"""The analysis of one version of a backend file."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.backends.rules import dispatch, layout, lazy, names
from oplens.aten.backends.subject import Subject
from oplens.aten.derivatives.analysis import DerivativesAnalysis
from oplens.aten.profiles.model import Profile
from oplens.engine import yaml_rules
from oplens.engine.checks import Check, Finding, Place, checks_in, from_problem
from oplens.engine.diagnostics import Diagnostic, Edit, Fix, Related, Rule
from oplens.engine.dialect import Analysis
from oplens_grammar.aten.backend import BackendFile
from oplens_grammar.text import Buffer, Span
from oplens_grammar.yaml import faults

CHECKS: tuple[Check[Any, Finding], ...] = checks_in(layout, dispatch, names, lazy)
YAML_RULES = {
    faults.SYNTAX: yaml_rules.invalid_yaml.rule,
    faults.REPEATED_KEY: yaml_rules.repeated_key.rule,
    faults.LIMIT: yaml_rules.limit_exceeded.rule,
}


class BackendAnalysis(Analysis):
    def __init__(self, buffer: Buffer, profile: Profile) -> None:
        self.buffer, self.profile = buffer, profile
        self.file = BackendFile(buffer.text)
        self._subject = Subject(self.file, profile, None)
        self._found: tuple[Subject, list[Diagnostic]] | None = None

    def diagnostics(self) -> Iterable[Diagnostic]:
        block = self.file.block
        for problem in block.problems:
            rule = YAML_RULES.get(problem.kind, YAML_RULES[faults.SYNTAX])
            yield resolved(rule, from_problem(Place(block, problem.span), problem))

    def entry_at(self, offset: int) -> Span | None:
        """An item of a list."""
        index = bisect_right(self._items, offset, key=lambda span: span.start)
        return self._items[index - 1] if index and self._items[index - 1].touches(offset) else None

    def against(
        self, native: NativeAnalysis | None, derivatives: DerivativesAnalysis | None
    ) -> Subject:
        if (self._subject.native, self._subject.derivatives) != (native, derivatives):
            self._subject = Subject(self.file, self.profile, native, derivatives)
        return self._subject

    def findings(self, subject: Subject) -> list[Diagnostic]:
        if self._found is None or self._found[0] is not subject:
            found = [resolved(check.rule, each) for check in CHECKS for each in check.run(subject)]
            self._found = subject, found
        return self._found[1]

    @cached_property
    def _items(self) -> list[Span]:
        return sorted(item.span for key in self.file.pairs for item in self.file.items(key))


def resolved(rule: Rule, finding: Finding) -> Diagnostic:
    """The file is one block, so a place's span needs no shifting."""
    related = tuple(Related(place.span, note) for place, note in finding.related)
    fixes = tuple(
        Fix(title, tuple(Edit(place.span, text) for place, text in edits), safe, automatic)
        for title, edits, safe, automatic in finding.repairs
    )
    return Diagnostic(rule, finding.place.span, finding.message, related, fixes)
