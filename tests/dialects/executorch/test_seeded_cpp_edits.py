"""Holds the comparison with C++ to a real ExecuTorch source tree."""

import os
import random
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.executorch.kernel_sources import KernelSources
from oplens.dialects.executorch.model import KernelAnalysis, setting_of
from oplens.dialects.executorch.rules.checks import findings_in
from oplens.engine.dialect.host import Host
from oplens.engine.sources.index import CppIndex
from oplens.engine.workspace.settings import Settings
from oplens.engine.workspace.workspace import File
from oplens_grammar.cpp.scanner import scan
from tests.checking import SHARED, needs_shared
from tests.cpp_edits import edits_of

TREE = os.environ.get("OPLENS_TEST_EXECUTORCH")
TRIALS = int(os.environ.get("OPLENS_TEST_TRIALS", "30"))
pytestmark = [
    pytest.mark.skipif(not TREE, reason="set OPLENS_TEST_EXECUTORCH to a checkout"),
    needs_shared,
]
FILES = (
    "kernels/portable/functions.yaml",
    "kernels/optimized/optimized.yaml",
    "kernels/quantized/quantized.yaml",
    "backends/cadence/aot/functions_hifi.yaml",
    "backends/cortex_m/ops/operators.yaml",
)


def warnings_in(file):
    return {each.place for rule, each in findings_in(file) if rule.code.startswith("ET09")}


def drops_the_context(edit):
    """That leaves the other form that the generator declares."""
    return edit.kind == "drop" and "Context" not in edit.header


def outcomes(host, path, count):
    """Each edit of a function that the generated code calls, and whether it was found."""
    file = File(host.read(path, KernelAnalysis), path, host)
    sources, chance, before = KernelSources(path, host), random.Random(1), warnings_in(file)
    bindings = file.analysis.bindings(setting_of(file).native)
    functions = [
        function
        for binding in bindings
        for kernel in binding.kernels[:1]
        for function in sources.comparison.functions(sources.called(kernel))[:1]
        if function.header.parameters
    ]
    names = {kernel.name for binding in bindings for kernel in binding.kernels}
    kept = {str(each.path) for name in names for each in sources.index.definitions(name)}
    # Without the functions of other files, an index builds quickly.
    facts = {
        name: tables if name in kept else ([], [], *tables[2:])
        for name, tables in sources.index.facts.items()
    }
    with pytest.MonkeyPatch.context() as patch:
        for _ in range(count):
            edits = edits_of(chance.choice(functions), chance)
            edit = chance.choice([each for each in edits if not drops_the_context(each)])
            index = CppIndex({**facts, str(edit.function.definition.path): scan(edit.text)})
            list(index.build())
            patch.setattr(host.sources, "index", lambda roots, index=index: index)
            yield edit, bool(warnings_in(file) - before)


def test_seeded_edits():
    host = Host(DIALECTS, Settings(aten=SHARED / "data/pytorch/2.13/native_functions.yaml"))
    results = [each for name in FILES for each in outcomes(host, Path(TREE) / name, TRIALS)]
    changing = sum(edit.changes_type for edit, _ in results)
    missed = [str(edit) for edit, is_found in results if edit.changes_type and not is_found]
    print(f"{len(results)} edits, {changing} change the type; missed:", *missed, sep="\n")
    assert [str(edit) for edit, is_found in results if is_found and not edit.changes_type] == []
    assert len(missed) <= 0.03 * changing
