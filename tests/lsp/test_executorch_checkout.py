"""Holds the kernel features to a real ExecuTorch source tree, which no wheel contains."""

import os
import random
import re
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.executorch.rules.checks import findings_in
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.workspace import File
from oplens_grammar.text import Buffer

TREE = os.environ.get("OPLENS_TEST_EXECUTORCH")
pytestmark = pytest.mark.skipif(not TREE, reason="set OPLENS_TEST_EXECUTORCH to a checkout")
KERNEL = re.compile(r"^ +kernel_name: \S+::(\w+)", re.MULTILINE)


def missing_kernels(analysis, path, workspace):
    found = findings_in(File(analysis, path, workspace))
    return [finding for rule, finding in found if rule.code == "ET090"]


@pytest.fixture(scope="module")
def checkout():
    return Host(DIALECTS), Path(TREE).absolute() / "kernels/portable/functions.yaml"


def test_portable_kernels_lead_to_their_definitions(checkout):
    workspace, path = checkout
    features = workspace.features(path)
    kernels = list(KERNEL.finditer(workspace.files.buffer(path).text))
    assert len(kernels) > 100
    for kernel in kernels:
        found = features.definitions(kernel.start(1))
        assert found, kernel[1]
        assert found[0].path.is_relative_to(path.parent)
        assert kernel[1] in workspace.files.buffer(found[0].path).text[found[0].span.start :][:200]


def test_only_the_known_faults_are_reported(checkout):
    workspace, portable = checkout
    paths = [
        each for each in portable.parents[2].rglob("*.yaml") if KERNEL.search(each.read_text())
    ]
    assert portable in paths
    found = {
        (path.name, workspace.files.buffer(path).position(each.span.start).line + 1, each.rule.code)
        for path in paths
        for each in workspace.check(path).diagnostics
        if each.rule.code.startswith("ET09")
    }
    assert found == {
        ("functions_fusion_g3.yaml", 185, "ET090"),
        ("functions_fusion_g3.yaml", 191, "ET090"),
        ("functions_hifi.yaml", 339, "ET092"),
        ("functions_hifi.yaml", 381, "ET092"),
        ("quantized.yaml", 55, "ET093"),
        ("quantized.yaml", 67, "ET093"),
    }


def test_misspelt_kernels_are_caught(checkout):
    workspace, path = checkout
    text, dialect = workspace.files.buffer(path).text, workspace.dialect(path)
    for kernel in random.Random(1).sample(list(KERNEL.finditer(text)), 40):
        at = kernel.start(1) + len(kernel[1]) // 2
        analysis = dialect.analyse(path, Buffer(f"{text[:at]}q{text[at:]}"), workspace, None)
        [found] = missing_kernels(analysis, path, workspace)
        assert f"did you mean `{kernel[1]}`?" in found.message
