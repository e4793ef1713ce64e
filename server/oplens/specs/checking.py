"""Runs the rules over a file of samples or specs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.lookup import operator_named, operator_names
from oplens.aten.operators import Operator
from oplens.engine.checks import checks_in
from oplens.engine.diagnostics import Diagnostic, Related, Rule
from oplens.specs import key_rules, own_rules, schema_rules
from oplens.specs.dialect import key_of
from oplens.specs.findings import Notice
from oplens_grammar.specs.model import SpecFile

_OWN_CHECKS, _SCHEMA_CHECKS = checks_in(own_rules), checks_in(schema_rules)
RULES = sorted(
    (check.rule for check in checks_in(own_rules, key_rules, schema_rules)),
    key=lambda rule: rule.code,
)


def operator_keyed(native: NativeAnalysis, key: str) -> Operator | None:
    operator = operator_named(native, key.removesuffix(".default"))
    return operator if operator and key == key_of(operator.name) else None


def own_findings(file: SpecFile) -> list[Diagnostic]:
    return [_resolved(check.rule, each) for check in _OWN_CHECKS for each in check.run(file)]


def findings_against(
    file: SpecFile, found: tuple[Path, NativeAnalysis] | None
) -> Iterator[Diagnostic]:
    if found is None:
        absent = key_rules.described_operators_not_found
        yield from (_resolved(absent.rule, each) for each in absent.run(file))
        return
    path, native = found
    keys = []
    for description in file.descriptions:
        operator = operator_keyed(native, description.key.text)
        if operator is None:
            keys.append(description.key)
            continue
        for check in () if "func" in operator.faults else _SCHEMA_CHECKS:
            for notice in check.run(schema_rules.Described(description, operator)):
                there = operator.in_signature(notice.in_signature or operator.schema.name_span)
                related = Related(there.resolve(native.document), operator.schema.text, path)
                yield _resolved(check.rule, notice, [related])
    if keys:
        unknown = key_rules.unknown_described_operator
        subject = key_rules.Unknown(keys, set(map(key_of, operator_names(native))))
        yield from (_resolved(unknown.rule, each) for each in unknown.run(subject))


def _resolved(rule: Rule, notice: Notice, related: Iterable[Related] = ()) -> Diagnostic:
    return Diagnostic(rule, notice.span, notice.message, (*notice.related, *related), notice.fixes)
