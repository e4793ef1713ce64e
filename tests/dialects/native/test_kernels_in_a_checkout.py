"""Holds the kernel features to a real PyTorch source tree, which no wheel contains."""

import os
import random
import string
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.native.kernels.certainty import is_external
from oplens.dialects.native.kernels.differing import Differences
from oplens.engine.dialect.host import Host
from oplens.engine.sources.index import CppIndex
from oplens.engine.workspace.workspace import File
from oplens.pytorch.kernels.demands import demands_of
from oplens.pytorch.kernels.functions import kernel_functions
from oplens.pytorch.kernels.roots import roots_for
from oplens_grammar.cpp.scanner import scan
from tests.cpp_edits import edits_of

TREE = os.environ.get("OPLENS_TEST_PYTORCH")
TORCH = os.environ.get("OPLENS_TORCH_PYTHON")
ROUNDS = 12
pytestmark = pytest.mark.skipif(not TREE, reason="set OPLENS_TEST_PYTORCH to a PyTorch checkout")


@pytest.fixture(scope="module")
def checkout():
    return Host(DIALECTS), Path(TREE).absolute() / "aten/src/ATen/native/native_functions.yaml"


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


def test_a_tree_that_links_has_no_faulty_kernel(checkout):
    workspace, path = checkout
    found = workspace.check(path).diagnostics
    assert [each.message for each in found if each.rule.code.startswith("NF61")] == []


def test_edits_that_change_a_kernels_type_are_found_and_no_others(checkout):
    workspace, path = checkout
    analysis, index = workspace.analysis(path), workspace.sources.index(roots_for(path, workspace))
    chance, file = random.Random(612), File(analysis, path, workspace)
    assert list(Differences(file, index)) == []
    operators = list(analysis.all_entries())
    kernels = [each for op in operators for each in kernel_functions(index, analysis, op)]
    names = {each.demand.place: each.demand.name for each in kernels}
    outcomes = Counter()
    for _ in range(ROUNDS):
        # Building an index is slow, so each holds many edits, to different files and names.
        edits, scans = {}, {}
        for demand, function, _ in chance.sample(kernels, 100):
            source = str(function.definition.path)
            is_free = source not in scans and demand.name not in edits
            if is_free and (choices := edits_of(function, chance)):
                edits[demand.name] = chance.choice(choices)
                scans[source] = scan(edits[demand.name].text)
        edited = CppIndex({**index.facts, **scans})
        list(edited.build())
        found = Differences(file, edited)
        # Of the backends that PyTorch keeps elsewhere, only a sure difference is reported.
        blamed = {names[d.finding.place] for d in found if d.is_sure or not is_external(d.home)}
        assert blamed <= edits.keys()
        for name, edit in edits.items():
            outcomes[edit.changes_type, name in blamed] += 1
            if (name in blamed) != edit.changes_type:
                print(edit)
    caught, missed = outcomes[True, True], outcomes[True, False]
    print(f"{caught} of {caught + missed} changes found; {outcomes[False, False]} harmless pass")
    assert caught >= 0.97 * (caught + missed) > 0
    assert outcomes[False, True] == 0 < outcomes[False, False]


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


@pytest.mark.skipif(not TORCH, reason="set OPLENS_TORCH_PYTHON to a Python that has torch")
def test_the_compiler_agrees_on_which_edits_change_the_type(checkout, tmp_path):
    workspace, path = checkout
    analysis, index = workspace.analysis(path), workspace.sources.index(roots_for(path, workspace))
    chance = random.Random(613)
    lines = ["#include <ATen/native/SparseTensorUtils.h>", "#include <ATen/core/IListRef.h>"]
    lines += ["#include <ATen/SparseCsrTensorUtils.h>", "namespace at::native {"]
    lines += ["using namespace at::sparse;", "using namespace at::sparse_csr;"]
    kinds = Counter()
    for operator in chance.sample(list(analysis.all_entries()), 40):
        for demand, function, signature in kernel_functions(index, analysis, operator):
            # The installed torch may be newer than the tree, and have no named tensors.
            if demand.is_structured or "Dimname" in function.header.list_text:
                continue
            due = f"{signature.returns}({', '.join(each.type for each in signature.parameters)})"
            for edit in edits_of(function, chance):
                if edit.kind not in ("static", "namespace", "anonymous"):
                    space, is_same = f"edit{len(lines)}", str(not edit.changes_type).lower()
                    same = f"std::is_same_v<decltype({space}::{demand.name}), {due}>"
                    lines.append(f"namespace {space} {{ {edit.header}; }}")
                    lines.append(f"static_assert({same} == {is_same});")
                    kinds[edit.changes_type] += 1
    (tmp_path / "edits.cpp").write_text("\n".join([*lines, "}"]), "utf-8")
    [include] = Path(TORCH).parents[1].glob("lib/*/site-packages/torch/include")
    command = ["g++", "-std=c++20", "-fsyntax-only", f"-I{include}", "edits.cpp"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(f"g++ confirms {kinds[True]} changes and {kinds[False]} harmless edits")
    assert result.returncode == 0, result.stderr[:3000]
    assert kinds[True] > 0 < kinds[False]
