"""The analysis of one version of an op_compat.yaml."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from oplens.dialects.paddle_compat.folder import Subject, folder_of
from oplens.dialects.paddle_compat.model import Entry
from oplens.dialects.paddle_compat.rules import operators
from oplens.dialects.paddle_compat.rules.entries import (
    malformed_extra_attribute,
    missing_compat_name,
    repeated_compat_entry,
    unknown_compat_key,
)
from oplens.engine.dialect.list_analysis import ListAnalysis
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.findings import Found
from oplens.engine.lint.rules import ERROR, WARNING, Rules
from oplens.engine.workspace.by_family import ByFamily
from oplens.engine.workspace.workspace import File
from oplens.paddle.file_sets import Era
from oplens.paddle.operators import By
from oplens.paddle.repeated_keys import PADDLE_YAML_CHECKS
from oplens_grammar.text import Span
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node

TOLERATED = Rule(
    "PD291",
    "tolerated-compat-fault",
    WARNING,
    """An entry of op_compat.yaml has a fault at which no generator stops.

    Most keys are read only for an operator in one of the files that static operators are made from.

    Bad:
        - op : glow
          inputs : x
                   ^

    Good:
        - op : glow
          inputs : {x : X}
    """,
)
SUBJECT_RULES: Rules[Subject] = Rules(operators)


class CompatAnalysis(ListAnalysis[Entry, Sequence[Entry]]):
    dialect_name = "paddle-compat"
    context: Era | None
    entry_rules = Rules(missing_compat_name, malformed_extra_attribute, unknown_compat_key)
    family_rules = Rules(repeated_compat_entry)
    yaml_checks = PADDLE_YAML_CHECKS

    def read_entry(self, block: Block, node: Node | None) -> Entry:
        return Entry(block, node, self.context)

    def check_entry(self, entry: Entry, node: Node | None) -> list[Found]:
        return _graded(self.entry_rules.run(entry)) if entry.is_readable else []

    def family_key(self, entry: Entry) -> str:
        return entry.name


def findings_against_operators(file: File[CompatAnalysis]) -> Iterator[Found]:
    analysis = file.analysis
    folder = folder_of(file.path, analysis.context, file.workspace)
    known = file.workspace.files.derived(("compat", file.path), ByFamily[list[Found]], basis=folder)

    def check_family(key: str) -> list[Found]:
        subjects = (Subject(e, folder) for e in analysis.families.get(key, ()) if e.is_readable)
        return [found for each in subjects for found in _graded(SUBJECT_RULES.run(each))]

    known.follow(check_family, analysis)
    return chain.from_iterable(known.results.values())


def _graded(found: list[Found]) -> list[Found]:
    """One finding for each place, an error before a warning."""
    kept: dict[Span, Found] = {}
    for rule, finding in found:
        span, grade = finding.place.span, TOLERATED if finding.refusers is By.NOBODY else rule
        if span not in kept or (grade.severity is ERROR and kept[span][0].severity is WARNING):
            kept[span] = grade, finding
    return list(kept.values())
