"""Real backends are clean, and seeded edits of their kernels are told apart."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.backend.kernels import Kernels
from oplens.dialects.backend.rules.signatures import backend_kernel_differs
from oplens.dialects.backend.subject import subject_of
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from oplens.engine.workspace.workspace import File
from tests.cpp_edits import trials

PYTORCH, XLA = os.environ.get("OPLENS_TEST_PYTORCH"), os.environ.get("OPLENS_TEST_XLA")
NATIVE = "aten/src/ATen/native"
pytestmark = pytest.mark.skipif(not PYTORCH, reason="set OPLENS_TEST_PYTORCH to a PyTorch checkout")


@pytest.mark.parametrize(
    ("tree", "name", "count"),
    [
        (PYTORCH, f"{NATIVE}/ts_native_functions.yaml", 200),
        (XLA, "codegen/xla_native_functions.yaml", 400),
    ],
    ids=["pytorch", "xla"],
)
def test_seeded_edits(tree, name, count):
    if not tree:
        pytest.skip("set OPLENS_TEST_XLA to a checkout of PyTorch/XLA")
    path = Path(tree, name)
    host = Host(DIALECTS, Settings(aten=Path(PYTORCH, NATIVE, "native_functions.yaml")))
    assert [each for each in host.check(path).diagnostics if "BK04" in each.rule.code] == []
    subject = subject_of(File(host.analysis(path), path, host))
    kernels = Kernels(subject, path, host)
    functions = [each for op in subject.operators.values() for each in kernels.functions_of(op)]
    tally, wrong = Counter(), []
    for edit, edited in trials(kernels.index, functions, random.Random(1), count):
        after = Kernels(subject, path, host)
        after.index = edited
        findings = list(backend_kernel_differs.function(after))
        assert len(findings) <= 1, edit
        tally[edit.changes_type, bool(findings)] += 1
        if edit.changes_type != bool(findings):
            wrong.append(str(edit))
    print(f"{len(functions)} kernels; (changes the type, found): {dict(tally)}", *wrong, sep="\n")
    assert tally[False, True] == 0
    assert tally[True, True] >= 0.97 * (tally[True, True] + tally[True, False]) > 0
