"""The rules of ExecuTorch's kernel files: on real files, against the generator, and their fixes."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.lint.diagnostics import Severity
from oplens.engine.workspace.settings import Settings
from tests.checking import SHARED, check_files, needs_shared, workspace_with
from tests.oracle.kernel_edits import REAL, SELECTION, cases, disagreements

NATIVE = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow
  autogen: glow.out

- func: rand_glow(Tensor self) -> Tensor
  tags: nondeterministic_seeded
"""
KERNELS = "  kernels:\n    - arg_meta: null\n      kernel_name: lamp::glow_out\n"
PLAIN = "- op: glow.out\n" + KERNELS
KEYED = """\
- op: glow.out
  type_alias:
    T0: [Float]
  dim_order_alias:
    D0: [0, 1]
  kernels:
    - arg_meta:
        self: [T0, D0]
      kernel_name: lamp::glow_out
"""
RANDOM = "- op: rand_glow\n  tags: nondeterministic_seeded\n" + KERNELS


def findings(text, name="functions.yaml"):
    return check_files({"native_functions.yaml": NATIVE, name: text})[name]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("good", "right", "wrong", "code"),
    [
        (PLAIN, "kernels:", "kernls:", "ET001"),
        (PLAIN, "glow.out", "glow_out", "ET004"),
        (PLAIN, "glow.out", "glwo.out", "ET004"),
        (PLAIN, "glow.out", "glow.ot", "ET004"),
        (PLAIN, "glow.out", "torch.ops.aten.glow.out", "ET004"),
        (PLAIN, "- arg_meta: null\n      kernel", "arg_meta: null\n    kernel", "ET010"),
        (PLAIN, "  kernel_name", "- kernel_name", "ET011"),
        (PLAIN, "kernel_name", "kernal_name", "ET011"),
        (PLAIN, "arg_meta", "arg_mta", "ET014"),
        (PLAIN, "null", "None", "ET020"),
        (KEYED, "[0, 1]", "[[0, 1]]", "ET021"),
        (KEYED, "[Float]", "Float", "ET021"),
        (KEYED, "[T0,", "[T1,", "ET022"),
        (KEYED, "Float", "float32", "ET023"),
        (KEYED, "self", "slef", "ET025"),
        (KEYED, "[Float]\n", "[Float]\n    T1: [Int]\n", "ET026"),
        (RANDOM, "  tags: nondeterministic_seeded\n", "", "NF022"),
        (RANDOM + PLAIN, "out\n" + KERNELS, "out\n  dispatch:\n    CPU: lamp::glow_out\n", "ET015"),
    ],
)
def test_fix_undoes_the_fault(good, right, wrong, code, line_end):
    bad = good.replace(right, wrong, 1).replace("\n", line_end)
    (found,) = findings(bad)
    assert found.rule.code == code
    fixed = applied(bad, found.fixes[0].edits)
    assert sorted(fixed.split(line_end)) == sorted(good.split("\n"))
    assert findings(fixed) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.yaml", PLAIN),
        ("mine.yaml", "\ufeff# note\r\n" + PLAIN.replace("\n", "\r\n").rstrip()),
        ("mine.yaml", '[{"op": "glow.out", "kernels": [{"kernel_name": "glow_out"}]}]'),
        ("mine.yaml", "- op: glow\n- op: glow.out\n"),
        ("functions.yaml", "- op: glow\n  variants: function\n"),
        ("custom_ops.yaml", "- func: lamp::glow(Tensor x) -> Tensor\n  dispatch:\n    CPU: glow\n"),
        ("mine.yaml", "- func: lamp::glow.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)\n"),
    ],
)
def test_kernel_files_are_known_by_content(name, text):
    workspace, path = workspace_with(text, name=name)
    assert workspace.dialect(path) is DIALECTS.named("executorch")
    assert findings(text, name) == []


@pytest.mark.parametrize(
    "text",
    [
        "- op : glow\n  args : (Tensor x)\n  output : Tensor\n  kernel :\n    func : glow\n",
        "- op : glow\n  inputs :\n    x : X\n",
        "- op : glow\n  version :\n    - checkpoint : Upgrade\n",
        "- op: replace\n  path: /spec/replicas\n  value: 3\n",
        "- op: glow\n- op: shimmer\n",
        "- func: glow(Tensor self) -> Tensor\n",
        "jobs:\n  - op: glow.out\n",
    ],
)
def test_other_yaml_is_left_alone(text):
    workspace, path = workspace_with(text, name="ops.yaml")
    assert workspace.dialect(path) is not DIALECTS.named("executorch")


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "[]\n"])
def test_an_empty_file_is_legal(text, tmp_path):
    (tmp_path / "functions.yaml").write_text(text)
    workspace = Host(DIALECTS, Settings(dialect="executorch"))
    assert workspace.check(tmp_path / "functions.yaml").diagnostics == []


@needs_shared
def test_real_files():
    aten = SHARED / "data/pytorch/2.13/native_functions.yaml"
    workspace = Host(DIALECTS, Settings(torch_version="2.13", aten=aten))
    paths = [path for path in REAL.rglob("*.yaml") if path.name != "edge.yaml"]
    assert {workspace.dialect(path) for path in paths} == {DIALECTS.named("executorch")}
    found = {
        (path, each.rule.severity, each.rule.code, path.read_text()[slice(*each.span)])
        for path in paths
        for each in workspace.check(path).diagnostics
    }
    unknown = [("ET005", name) for name in ("conv1d.out", "unsqueeze_copy.dim_out")]
    repeated = [("ET041", name) for name in ("gather.out", "max.unary_out", "scatter.value_out")]
    assert found == {(SELECTION, Severity.WARNING, *each) for each in unknown + repeated}


@needs_shared
def test_errors_agree_with_the_generator(tmp_path):
    differing, refused = disagreements(cases(120, seed=1), tmp_path)
    assert differing == []
    assert 30 < refused < 100
