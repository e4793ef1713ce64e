"""Edited operators with torchgen's recorded verdict, and faults that were reported in public."""

import json

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from tests.checking import SHARED, errors, errors_in_pair, needs_shared

pytestmark = needs_shared

REPORTS = [
    folder for folder in sorted(SHARED.glob("cases/reports/*")) if not folder.name.startswith("bc-")
]
each_report = pytest.mark.parametrize("folder", REPORTS, ids=lambda path: path.name)


def check(path):
    return Host(DIALECTS, Settings(torch_version="2.13")).check(path)


def test_errors_exactly_where_torchgen_refuses():
    with (SHARED / "cases/torchgen-2.13.jsonl").open(encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    assert {case["stage"] is None for case in cases} == {True, False}
    wrong = [case["id"] for case in cases if bool(errors(case["text"])) != bool(case["stage"])]
    assert wrong == []


def test_errors_in_a_pair_exactly_where_torchgen_refuses():
    with (SHARED / "cases/derivatives-2.13.jsonl").open(encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    assert {case["stage"] is None for case in cases} == {True, False}
    found = [errors_in_pair(case["native_functions"], case["text"]) for case in cases]
    assert [c["id"] for c, f in zip(cases, found, strict=True) if bool(f) != bool(c["stage"])] == []


@each_report
def test_reported_fault_is_found_on_its_lines(folder):
    expected = json.loads((folder / "expect.json").read_text("utf-8"))
    first, last = expected["lines"]
    report = check(folder / expected["file"])
    assert {found.rule.severity.value for found in report.diagnostics} == {expected["severity"]}
    for found in report.diagnostics:
        assert first <= report.buffer.position(found.span.start).line + 1 <= last, found.message


@each_report
def test_fixed_version_is_clean(folder):
    assert [
        found for path in folder.glob("fixed/*.yaml") for found in check(path).diagnostics
    ] == []
