"""Runs a script under an interpreter that has torch."""

import json
import os
import subprocess
import sys

import pytest

PYTHON = os.environ.get("OPLENS_TORCH_PYTHON", sys.executable)
_HAS_TORCH = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))"


def ask_torch(script, question=None):
    """The JSON that the script prints when it is given JSON. Skips the test without torch."""
    if subprocess.run([PYTHON, "-c", _HAS_TORCH], capture_output=True).returncode:
        pytest.skip("needs torch, here or under the interpreter that OPLENS_TORCH_PYTHON names")
    answer = subprocess.run(
        [PYTHON, "-c", script], input=json.dumps(question), capture_output=True, text=True
    )
    assert answer.returncode == 0, answer.stderr
    return json.loads(answer.stdout)
