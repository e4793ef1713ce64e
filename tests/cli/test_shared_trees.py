"""Faults from public bug reports that lie between a schema and its C++, with their repairs."""

import json
import shutil

import pytest

from tests.checking import SHARED, needs_shared
from tests.cli.running import findings

pytestmark = needs_shared

CASES = [path.parent for path in sorted(SHARED.glob("cases/trees/*/expect.json"))]


def checked(tree, tmp_path):
    """A copy, so that no folder above the case is taken for its project."""
    return findings(shutil.copytree(tree, tmp_path / tree.name))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_fault_is_found_and_its_repair_is_clean(case, tmp_path):
    expected = json.loads((case / "expect.json").read_text("utf-8"))["at"]
    places = {f"{each['path']}:{each['line']}" for each in checked(case / "faulty", tmp_path)}
    assert places & set(expected), places
    assert checked(case / "fixed", tmp_path) == []
