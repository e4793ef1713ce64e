"""`oplens refs`."""

import json

import pytest

from tests.cli.running import assert_refused, oplens, write

NATIVE = "aten/src/ATen/native/"
CHECKOUT = {
    NATIVE + "native_functions.yaml": """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow_cpu
- func: glow.dim(Tensor self, int dim) -> Tensor
- func: glow_(Tensor(a!) self) -> Tensor(a!)
""",
    NATIVE + "Glow.cpp": """\
#include <ATen/ops/glow_native.h>
namespace at::native {
Tensor glow_cpu(const Tensor& self) { return self; }
}
TORCH_LIBRARY_IMPL(aten, FuncTorchBatched, m) {
  VMAP_SUPPORT2(glow, dim, rule);
}
""",
    "tools/autograd/derivatives.yaml": "- name: glow(Tensor self) -> Tensor\n  self: grad\n",
    "torch/lowering.py": """\
import torch
aten = torch.ops.aten
lower("é", aten.glow.default)
lower(aten.glow.dim)
aten.glow(x)
aten.glow_(x)  # aten.glow
""",
    "torch/_torch_docs.py": 'add_docstr(torch.glow, "Glows.")\n',
    "third_party/other.py": "import torch\ntorch.ops.aten.glow(x)\n",
}


@pytest.fixture
def checkout(tmp_path):
    write(tmp_path, CHECKOUT)
    return tmp_path


def places(folder, *words):
    result = oplens(folder, "refs", "--format", "json", *words)
    assert result.returncode == 0, result.stderr
    found = []
    for each in json.loads(result.stdout):
        line = (folder / each["path"]).read_text("utf-8").splitlines()[each["line"] - 1]
        found.append((each["kind"], line[each["column"] - 1 : each["end_column"] - 1]))
    return sorted(found)


def test_one_overload(checkout):
    assert places(checkout, "glow.default") == [
        ("declaration", "glow"),
        ("derivatives", "glow"),
        ("docstring", "glow"),
        ("include", "glow"),
        ("kernel", "glow_cpu"),
        ("python", "glow"),
        ("python", "glow.default"),
    ]


def test_all_overloads_give_each_place_once(checkout):
    both = {*places(checkout, "glow.default"), *places(checkout, "glow.dim")}
    assert places(checkout, "glow") == sorted(both)
    assert ("batching", "glow, dim") in both


def test_an_in_place_operator_shares_only_the_header(checkout):
    expected = [("declaration", "glow_"), ("include", "glow"), ("python", "glow_")]
    assert places(checkout, "glow_") == expected


def test_text(checkout):
    result = oplens(checkout, "refs", "glow_")
    assert "\npython (1)\n  torch/lowering.py:6:6: aten.glow_(x) # aten.glow\n" in result.stdout
    assert result.stderr.endswith("3 places in 3 files\n")


def test_a_project_outside_pytorch(tmp_path):
    packaged = "site-packages/torchgen/packaged/ATen/native/native_functions.yaml"
    use = "import torch\ntorch.ops.aten.glow_(x)\n"
    files = {packaged: CHECKOUT[NATIVE + "native_functions.yaml"], "site-packages/a.py": use}
    write(tmp_path, files | {"lamp/pyproject.toml": "", "lamp/lamp/ops.py": use})
    found = places(tmp_path / "lamp", "glow_", "--aten", str(tmp_path / packaged))
    assert found == [("declaration", "glow_"), ("python", "glow_")]


def test_a_file_that_is_not_utf_8_hides_no_others(checkout):
    before = places(checkout, "glow")
    write(checkout, {"torch/old.py": b"import torch  # \xe9\ntorch.ops.aten.glow(x)\n"})
    assert places(checkout, "glow") == before


def test_an_unknown_operator(checkout):
    assert_refused(oplens(checkout, "refs", "glwo"), "did you mean `glow`")
