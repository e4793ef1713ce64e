"""Operators that exist although native_functions.yaml lacks them."""

import os
from pathlib import Path

import pytest

from oplens.pytorch.uses.known import built_in
from scripts.make_known_operators import undeclared
from tests.cli.running import findings
from tests.repositories import commit

TREE, TORCH = os.environ.get("OPLENS_TEST_PYTORCH"), os.environ.get("OPLENS_TORCH_PYTHON")
NATIVE = {"aten/src/ATen/native/native_functions.yaml": "- func: glow(Tensor self) -> Tensor\n"}
JIT = "torch/csrc/jit/runtime/register_ops.cpp"


def reported(root, names, files):
    code = "".join(f"torch.ops.aten.{name}\n" for name in names)
    commit(root, {**NATIVE, **files, "use.py": code})
    return [names[each["line"] - 1] for each in findings(root, "--select", "AU", "use.py")]


def test_the_jits_operators_are_known_without_its_source(tmp_path):
    names = ["add.int", "len", "sym_size.default", "numel.default", "len.nit", "lne"]
    assert reported(tmp_path, names, {}) == ["len.nit", "lne"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (JIT, 'Operator(\n  "aten::flare.int(int a) -> int", f)'),
        (JIT, 'OperatorGeneratorArgs(TORCH_SELECTIVE_SCHEMA("aten::flare.int(int a) -> int"))'),
        ("ops.cpp", 'TORCH_LIBRARY_FRAGMENT(aten, m) {\n  m.def("flare.int(int a) -> int");\n}'),
        ("ops.py", 'lib = Library("aten", "FRAGMENT")\nlib.define("flare.int(int a) -> int")'),
        ("custom_ops.yaml", "- func: flare.int(int a) -> int\n"),
    ],
)
def test_what_the_project_defines_is_known(tmp_path, path, text):
    names = ["flare", "flare.int", "flare.default"]
    assert reported(tmp_path, names, {path: text}) == ["flare.default"]


def test_a_macro_may_make_any_overload(tmp_path):
    files = {JIT: "DEFINE_INT_OP(aten::flare, a + b), DEFINE_INT_OP(aten::add, a + b)"}
    assert reported(tmp_path, ["flare.int", "add.nit"], files) == ["add.nit"]


@pytest.mark.parametrize(
    "text",
    [
        'node->matches("aten::flare(int a) -> int")',
        'TORCH_LIBRARY(mine, m) {\n  m.def("flare(int a) -> int");\n}',
        'TORCH_LIBRARY_IMPL(aten, CPU, m) {\n}\nPYBIND11_MODULE(a, m) {\n  m.def("flare", f);\n}',
    ],
)
def test_what_defines_nothing(tmp_path, text):
    assert reported(tmp_path, ["flare"], {JIT: text}) == ["flare"]


@pytest.mark.skipif(not TORCH, reason="set OPLENS_TORCH_PYTHON to a Python that has torch")
def test_the_table_has_all_that_torch_has_beyond_its_yaml():
    table = {f"{name}.{each}".rstrip(".") for name, row in built_in().items() for each in row}
    assert {"add.int"} < set(undeclared(TORCH)) <= table


@pytest.mark.skipif(not TREE, reason="set OPLENS_TEST_PYTORCH to a PyTorch checkout")
def test_pytorchs_own_python_has_one_fault():
    found = findings(Path(TREE), "--select", "AU", "torch/utils", "torch/_decomp", "torch/fx")
    assert [(each["path"], each["code"]) for each in found] == [
        ("torch/utils/_sympy/reference.py", "AU002")
    ]
