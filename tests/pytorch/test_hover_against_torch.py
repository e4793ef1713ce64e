"""What the hover says of every ATen operator is what torch does."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.ide.pages import Table
from oplens.engine.workspace.settings import Settings
from oplens.pytorch.ide.derivative_section import autograd_section
from oplens.pytorch.ide.dispatch_section import dispatch_section
from oplens.pytorch.ide.file import NativeFile
from tests.oracle.real_torch import ask_torch
from tests.oracle.wheels import torchgen_dir

# Those that every build has the kernels of, each with the row that it may fall under.
BACKENDS = {
    **dict.fromkeys(["CPU", "Meta", "MkldnnCPU", "QuantizedCPU", "PrivateUse1"], "any other"),
    **dict.fromkeys(["SparseCsrCPU", "SparseCsrMeta", "QuantizedMeta"], "any other"),
    **dict.fromkeys(["SparseCPU", "SparseMeta", "SparsePrivateUse1"], "sparse COO"),
    **dict.fromkeys(["NestedTensorCPU", "NestedTensorMeta", "NestedTensorPrivateUse1"], "nested"),
    "XLA": "XLA",
    "Lazy": "Lazy",
}
DUMP_TABLES = r"""
import json, os, re, sys, torch
def files(name):
    table = torch._C._dispatch_dump_table(name)
    return dict(re.findall(r"(?m)^(\w+): .*?([\w.]+):\d+ \[(?!backend fallback)", table))
names = [name for name in torch._C._dispatch_get_all_op_names() if name.startswith("aten::")]
print(json.dumps([os.path.dirname(torch.__path__[0]), {name[6:]: files(name) for name in names}]))
"""
PYTHON_META = "_meta_registrations.py"


@cache
def wheel_file(folder):
    path = Path(folder, "torchgen/packaged/ATen/native/native_functions.yaml")
    workspace = Host(DIALECTS, Settings())
    file = NativeFile(workspace.analysis(path), path, workspace)
    return file, [each for family in file.analysis.families.values() for each in family.operators]


@pytest.fixture(scope="module")
def installed():
    """The file, its operators, and where torch registered the kernel that each key runs."""
    folder, tables = ask_torch(DUMP_TABLES)
    return *wheel_file(folder), tables


def row_for(backend, table):
    """Reads the table as a user does."""
    rows = {label: row for row in table.rows for label in row[0].split(", ")}
    kind = BACKENDS[backend]
    return next(rows[k] for k in (backend, kind, f"other {kind}", "any other", "all") if k in rows)


def agrees(backend, row, source):
    _, kernel, origin = row
    generated = re.fullmatch(r"Register([A-Za-z]+)(_\d+)?\.cpp", source or "")
    if kernel == "none":
        return not generated
    if source == PYTHON_META:
        return "Python meta registration" in origin
    composite = re.match(r"Composite\w+", origin)
    return bool(generated) and generated[1] == (composite[0] if composite else backend)


def test_the_dispatch_table_is_the_dispatchers(installed):
    file, operators, tables = installed
    wrong, sources = [], Counter()
    for operator in operators:
        table = dispatch_section(file, operator)[1]
        if not isinstance(table, Table):
            assert operator.flag("manual_kernel_registration")
            continue
        for backend in BACKENDS:
            row, source = row_for(backend, table), tables[operator.name].get(backend)
            sources[source] += 1
            if not agrees(backend, row, source):
                wrong.append((operator.name, backend, row, source))
    print(f"{sources.total()} cells, {len(wrong)} wrong, {sources[PYTHON_META]} from Python")
    assert wrong == []
    assert sources.total() > 40_000
    assert sources[PYTHON_META] > 500


def test_autograd_follows_a_composite_where_the_hover_says_so(installed):
    file, operators, tables = installed
    wrong = []
    for operator in operators:
        text = autograd_section(file, operator)[0].text
        for backend in ("CPU", "PrivateUse1") if "by hand" not in text else ():
            said = text.startswith("Autograd: follows") and f"`{backend}`" not in text
            source = tables[operator.name].get(f"Autograd{backend}", "")
            if said != source.startswith("RegisterCompositeImplicit"):
                wrong.append((operator.name, backend, text, source))
    assert wrong == []


def behaviour(kernels):
    """Of the generated C++."""
    if not kernels:
        return "no kernel"
    code = kernels.get("Default", next(iter(kernels.values())))
    if "throw_error_out_requires_grad" in code:
        return "call fails"
    if not code or re.search(r"(new |<)NotImplemented\b", code):
        return "backward fails"
    if "grad_fn" not in code:
        return "nothing"
    return "both modes" if "_set_fw_grad" in code else "backward"


CLAIMS = {
    "the call fails": {"call fails"},
    r"backward (then )?fails": {"backward fails"},
    "backward and forward mode": {"both modes"},
    "backward from": {"backward"},
    "backward is not implemented": {"backward", "both modes"},
    # The fallback does nothing either, where no input can require a gradient.
    "takes no tensor": {"nothing", "backward fails"},
    "nothing|need no derivative": {"nothing"},
    "by hand|follows": {"no kernel"},
}


def test_the_autograd_line_is_what_the_generator_writes():
    folder = torchgen_dir("2.13")
    answer = subprocess.run(
        [sys.executable, "-m", "tests.oracle.autograd_worker"],
        env=os.environ | {"PYTHONPATH": str(folder)},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        check=True,
    )
    generated = json.loads(answer.stdout)
    file, operators = wheel_file(folder)
    assert {each.name for each in operators} == generated.keys()
    wrong = []
    for operator in operators:
        text = autograd_section(file, operator)[0].text
        claimed = next(CLAIMS[phrase] for phrase in CLAIMS if re.search(phrase, text))
        if (real := behaviour(generated[operator.name])) not in claimed:
            wrong.append((operator.name, text, real))
    print(f"{len(operators)} operators, {len(wrong)} wrong")
    assert wrong == []
