"""Holds the kernel features to a real PyTorch source tree, which no wheel contains."""

import os
import random
import string
from pathlib import Path

import pytest

from oplens.aten.kernels.demands import demands_of
from oplens.dialects import DIALECTS
from oplens.engine.workspace import Workspace

TREE = os.environ.get("OPLENS_TEST_PYTORCH")
pytestmark = pytest.mark.skipif(not TREE, reason="set OPLENS_TEST_PYTORCH to a PyTorch checkout")


@pytest.fixture(scope="module")
def checkout():
    return Workspace(DIALECTS), Path(TREE).absolute() / "aten/src/ATen/native/native_functions.yaml"


def missing(workspace, path):
    return [each for each in workspace.check(path).diagnostics if each.rule.code == "NF611"]


def kernel_names(analysis):
    """The span of each name in a dispatch table that torchgen does not define itself."""
    return sorted(
        demand.place.resolve(analysis.document)
        for operator in analysis.all_entries()
        for demand in demands_of(analysis.families[operator.family], operator)
        if demand.is_written
    )


def misspelt(name, chance):
    at, letter = chance.randrange(len(name) - 1), chance.choice(string.ascii_lowercase)
    start, rest = name[:at], name[at:]
    slips = (rest[1:], letter + rest, letter + rest[1:], rest[1] + rest[0] + rest[2:])
    return start + chance.choice(slips)


def test_kernel_names_lead_to_definitions(checkout):
    workspace, path = checkout
    spans, features = kernel_names(workspace.analysis(path)), workspace.features(path)
    led = sum(bool(features.definitions(span.start)) for span in spans)
    print(f"{led} of {len(spans)} kernel names lead to a definition")
    assert led >= 0.97 * len(spans) > 0


def test_a_tree_that_links_lacks_no_kernel(checkout):
    assert [each.message for each in missing(*checkout)] == []


def test_misspelt_names_are_caught(checkout):
    workspace, path = checkout
    chance, original = random.Random(611), workspace.files.saved(path)
    caught = mended = tried = 0
    for span in chance.sample(kernel_names(workspace.analysis(path)), 400):
        name = original.text[span.start : span.end]
        wrong = misspelt(name, chance)
        if wrong != name and wrong.isidentifier():
            workspace.files.open[path] = original.replace(span, wrong)
            found = [each for each in missing(workspace, path) if each.span.start == span.start]
            tried += 1
            caught += bool(found)
            mended += any(fix.edits[0].text == name for each in found for fix in each.fixes)
    del workspace.files.open[path]
    print(f"of {tried} misspellings, {caught} are caught and {mended} get the right fix")
    assert caught >= 0.95 * tried > 0
    assert mended >= 0.9 * tried
