"""Seeded edits get an error exactly when Paddle's own generators refuse them.

Paddle's wheels lack the generators, so this needs a checkout of 2025 in OPLENS_TEST_PADDLE.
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


def errors(prefix, forward, backward):
    files = dict(zip(paddle_edits.FILES[prefix], (forward, backward), strict=True))
    # Only a set of 2025 has this file.
    found = check_files({"fused_ops.yaml": "[]\n"} | files, dialect="paddle")
    return [
        each for part in found.values() for each in part if each.rule.severity is Severity.ERROR
    ]


@pytest.mark.skipif(not CHECKOUT, reason="set OPLENS_TEST_PADDLE to a Paddle checkout")
def test_errors_exactly_where_the_generators_refuse(tmp_path):
    folder = Path(CHECKOUT, "paddle/phi/ops/yaml")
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
        if bool(found := errors(prefix, forward, backward)) != bool(refusal)
    ]
    assert not disagreements, "\n\n".join(disagreements)
