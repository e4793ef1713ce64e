"""What bulk fixing makes of the edited operator families in ../shared."""

import json
import os
import random
import re

import pytest

from oplens.engine.edit.fixing import fix_all
from tests.checking import SHARED, diagnostics, errors, needs_shared, workspace_with
from tests.oracle.judge import judge
from tests.oracle.round_trip import round_tripped

pytestmark = needs_shared

JUDGED = int(os.environ.get("OPLENS_EDITS", "100"))


def fixed(text):
    return fix_all(*workspace_with(text), unsafe=True).text


def comments(text):
    return sorted(re.findall(r"(?<!\S)#.*", text))


@pytest.fixture(scope="module")
def outcomes():
    lines = (SHARED / "cases/torchgen-2.13.jsonl").read_text("utf-8").splitlines()
    return [(case, fixed(case["text"])) for case in map(json.loads, lines)]


def test_fixing_is_effective_and_loses_nothing(outcomes):
    for case, after in outcomes:
        before = case["text"]
        if after != before:
            assert diagnostics(before), case["id"]
            assert fixed(after) == after, case["id"]
            assert after.count("func:") >= before.count("func:"), case["id"]
            assert comments(after) == comments(before), case["id"]
            assert case["stage"] or not errors(after), case["id"]
    rejected = [after for case, after in outcomes if case["stage"]]
    mended = [text for text in rejected if not errors(text)]
    assert len(mended) >= 0.78 * len(rejected)  # 79% is measured.
    for text in random.Random(1).sample(mended, min(JUDGED, len(mended))):
        assert judge("2.13", text).accepted, text


def test_fixed_files_survive_the_round_trip(outcomes):
    changed = [(case["text"], after) for case, after in outcomes if after != case["text"]]
    loadable = [(a, b) for a, b in changed if not any(e.rule.code[0] == "Y" for e in errors(a))]
    for before, after in random.Random(1).sample(loadable, min(JUDGED, len(loadable))):
        assert round_tripped(after) == after or round_tripped(before) != before
