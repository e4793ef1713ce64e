"""Seeded edits get an error exactly when Paddle's own generators refuse them.

Paddle's wheels lack the generators, so this needs a checkout (2.5 or later) in OPLENS_TEST_PADDLE.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oplens.engine.lint.diagnostics import Severity
from tests.checking import check_files
from tests.oracle import paddle_edits

CHECKOUT = os.environ.get("OPLENS_TEST_PADDLE")
COUNT = int(os.environ.get("OPLENS_EDITS", "300"))
SEED = int(os.environ.get("OPLENS_SEED", "1"))


def errors(folder, prefix, forward, backward):
    files = dict(zip(paddle_edits.names_in(folder, prefix), (forward, backward), strict=True))
    telling_the_era = ("fused_ops.yaml", "legacy_ops.yaml", "static_ops.yaml")
    others = {name: "[]\n" for name in telling_the_era if (folder / name).exists()}
    if "legacy_ops.yaml" in others:
        others["legacy_backward.yaml"] = "[]\n"
    found = check_files(others | files, dialect="paddle")
    return [
        each for part in found.values() for each in part if each.rule.severity is Severity.ERROR
    ]


@pytest.mark.skipif(not CHECKOUT, reason="set OPLENS_TEST_PADDLE to a Paddle checkout")
def test_errors_exactly_where_the_generators_refuse(tmp_path):
    folder = next(Path(CHECKOUT).glob("paddle/phi/*/yaml/ops.yaml")).parent
    cases = [paddle_edits.edited_chain(folder, SEED, index) for index in range(COUNT)]
    requests = "".join(
        json.dumps({"prefix": p, "ops": f, "backward": b}) + "\n" for p, f, b in cases
    )
    worker = [sys.executable, Path(paddle_edits.__file__).with_name("paddle_worker.py"), CHECKOUT]
    answers = subprocess.check_output(worker, input=requests, text=True, cwd=tmp_path)
    verdicts = list(map(json.loads, answers.splitlines()))
    assert 0.2 < verdicts.count(None) / COUNT < 0.8
    disagreements = [
        f"{prefix}{forward}{backward}{refusal or found[0].message}"
        for (prefix, forward, backward), refusal in zip(cases, verdicts, strict=True)
        if bool(found := errors(folder, prefix, forward, backward)) != bool(refusal)
    ]
    assert not disagreements, "\n\n".join(disagreements)
