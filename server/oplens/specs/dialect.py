"""Recognises the two kinds of Python file, and checks them against ATen."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from oplens.aten.discovery import operators_for
from oplens.aten.lookup import operator_named, operator_names
from oplens.engine.checks import checks_in
from oplens.engine.diagnostics import Diagnostic, Fix, Related, Rule
from oplens.engine.dialect import Analysis, Dialect
from oplens.engine.workspace import Workspace
from oplens.specs import own_rules, schema_rules
from oplens.specs.findings import Notice
from oplens_grammar.specs.model import Description
from oplens_grammar.specs.reader import read_specs
from oplens_grammar.text import Buffer, Span

if TYPE_CHECKING:
    from oplens.engine.pages import Page
    pass

_TABLE = re.compile(
    r"^\ufeff?(?:SAMPLE_INPUT(?::[^=\r\n]{1,200})? *= *\{|SpecDB(?::[^=\r\n]{1,200})? *= *\[)", re.M
)
_UNKNOWN = own_rules.unknown_described_operator
_OWN_CHECKS = tuple(each for each in checks_in(own_rules) if each is not _UNKNOWN)
_SCHEMA_CHECKS = checks_in(schema_rules)


class SpecAnalysis(Analysis):
    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        self.file = read_specs(buffer.text)

    @cached_property
    def _diagnostics(self) -> list[Diagnostic]:
        return [
            _resolved(check.rule, each) for check in _OWN_CHECKS for each in check.run(self.file)
        ]

    def diagnostics(self) -> list[Diagnostic]:
        return self._diagnostics

    def description_at(self, offset: int) -> Description | None:
        return next((each for each in self.file.descriptions if each.span.touches(offset)), None)

    def entry_at(self, offset: int) -> Span | None:
        description = self.description_at(offset)
        return description.span if description else None


class SpecsDialect(Dialect):
    name = "specs"
    title = "operator samples and specs"
    file_name = "sample_input.py"
    rules = tuple(
        sorted((c.rule for c in (*_OWN_CHECKS, _UNKNOWN, *_SCHEMA_CHECKS)), key=lambda r: r.code)
    )

    def claims(self, path: Path, text: str, workspace: Workspace) -> bool:
        if path.suffix.lower() in (".yaml", ".yml") or not (
            "SpecDB" in text or "SAMPLE_INPUT" in text
        ):
            return False
        # Other projects have a `SAMPLE_INPUT` too.
        is_ours = "ArgType" in text or "Spec(" in text or path.name == self.file_name
        return is_ours and bool(_TABLE.search(text))

    def analyse(
        self, path: Path, buffer: Buffer, workspace: Workspace, previous: Analysis | None
    ) -> SpecAnalysis:
        is_same = isinstance(previous, SpecAnalysis) and previous.buffer is buffer
        return previous if isinstance(previous, SpecAnalysis) and is_same else SpecAnalysis(buffer)

    def cross_checks(
        self, analysis: Analysis, path: Path, workspace: Workspace
    ) -> Iterator[Diagnostic]:
        assert isinstance(analysis, SpecAnalysis)
        if (found := operators_for(path, workspace)) is None:
            return
        native_path, native = found
        for description in analysis.file.descriptions:
            operator = operator_named(native, description.operator)
            if operator is None or description.key.text != key_of(operator.name):
                unknown = own_rules.Unknown(description, set(map(key_of, operator_names(native))))
                yield from (_resolved(_UNKNOWN.rule, each) for each in _UNKNOWN.run(unknown))
                continue
            for check in () if "func" in operator.faults else _SCHEMA_CHECKS:
                for notice in check.run(schema_rules.Described(description, operator)):
                    there = operator.in_signature(notice.in_signature or operator.schema.name_span)
                    related = Related(
                        there.resolve(native.document), operator.schema.text, native_path
                    )
                    yield _resolved(check.rule, notice, [related])

    def remarks(self, operator: str, path: Path, workspace: Workspace) -> Page:
        from oplens.specs.remarks import remarks

        return remarks(operator, path, workspace)

    def additions(self, operator: str, path: Path, workspace: Workspace) -> Iterable[Fix]:
        from oplens.specs.skeletons import additions

        return additions(operator, path, workspace)


def key_of(operator: str) -> str:
    return operator if "." in operator else f"{operator}.default"


def _resolved(rule: Rule, notice: Notice, related: Iterable[Related] = ()) -> Diagnostic:
    return Diagnostic(rule, notice.span, notice.message, (*notice.related, *related), notice.fixes)


SPECS = SpecsDialect()
