"""Edited operators with torchgen's recorded verdict, and faults that were reported in public."""

import json

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.settings import Settings
from oplens.engine.workspace import Workspace
from tests.checking import SHARED, errors, needs_shared

pytestmark = needs_shared

NATIVE = "native_functions.yaml"
SINGLE_FILE_REPORTS = [
    folder
    for folder in sorted(SHARED.glob("cases/reports/*"))
    if {path.name for path in folder.iterdir()} == {"expect.json", "fixed", NATIVE}
]
each_report = pytest.mark.parametrize("folder", SINGLE_FILE_REPORTS, ids=lambda path: path.name)


def check(path):
    return Workspace(DIALECTS, Settings(torch_version="2.13")).check(path)


def test_errors_exactly_where_torchgen_refuses():
    with (SHARED / "cases/torchgen-2.13.jsonl").open(encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    assert {case["stage"] is None for case in cases} == {True, False}
    wrong = [case["id"] for case in cases if bool(errors(case["text"])) != bool(case["stage"])]
    assert wrong == []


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
    assert check(folder / "fixed" / NATIVE).diagnostics == []
