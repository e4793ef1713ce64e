"""Released files have no errors, and every warning on them is true."""

import subprocess
import sys

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from oplens.pytorch.profiles.builtin import VERSIONS
from tests.checking import SHARED, needs_shared
from tests.oracle.wheels import torchgen_dir

TAGS = "torchgen/packaged/ATen/native/tags.yaml"
LIST_OPERATORS = """
import sys
from torchgen.gen import parse_native_yaml
print(*(each.func.name for each in parse_native_yaml(*sys.argv[1:]).native_functions))
"""


def check(path, version):
    return Host(DIALECTS, Settings(torch_version=version)).check(path)


def released(version):
    return SHARED / "data/pytorch" / version / "native_functions.yaml"


@needs_shared
@pytest.mark.parametrize("version", VERSIONS)
def test_release_has_nothing_but_dead_autogen_names(version):
    found = check(released(version), version).diagnostics
    assert [each.message for each in found if each.rule.code != "NF533"] == []


@needs_shared
@pytest.mark.parametrize("version", ["1.13", "2.1", "2.13"])
def test_dead_autogen_names_are_those_that_torchgen_leaves_out(version):
    report = check(released(version), version)
    text = report.buffer.text
    command = [sys.executable, "-c", LIST_OPERATORS, released(version), TAGS]
    operators = set(subprocess.check_output(command, cwd=torchgen_dir(version), text=True).split())
    asked = {
        name.strip()
        for line in text.splitlines()
        if line.startswith("  autogen:")
        for name in line.partition(":")[2].partition("#")[0].split(",")
    }
    assert asked & operators
    assert {text[slice(*each.span)] for each in report.diagnostics} == asked - operators


@pytest.mark.parametrize("version", ["2.1", "2.9", "2.13"])
def test_released_tags_are_clean(version):
    assert check(torchgen_dir(version) / TAGS, version).diagnostics == []
