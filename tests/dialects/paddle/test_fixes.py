"""Fixes in Paddle's files, through the installed command."""

import pytest
import yaml

from tests.cli.running import findings, oplens, write

FORWARD = """\
- op : glow
  args : (Tensor x, float level = 1.0)
  output : Tensor(out)
  infer_meta :
    func : UnchangedInferMeta
    param : [x]
  kernel :
    func : glow
    data_type : x
  backward : glow_grad
"""
BACKWARD = """\
- backward_op : glow_grad
  forward : glow (Tensor x, float level) -> Tensor(out)  # kept
  args : (Tensor out_grad)
  output : Tensor(x_grad)
  invoke : shine(out_grad)
"""
# The third marks a set of 2025.
FILES = {"ops.yaml": FORWARD, "backward.yaml": BACKWARD, "fused_ops.yaml": "[]\n"}


@pytest.mark.parametrize(
    ("name", "right", "wrong", "code"),
    [
        ("ops.yaml", "data_type", "data_typ", "PD001"),
        ("ops.yaml", "Tensor x, float", "Tensor x,\tfloat", "PD004"),
        ("ops.yaml", "float level", "flaot level", "PD011"),
        ("ops.yaml", "glow_grad", "glow_gard", "PD050"),
        ("backward.yaml", "float level", "int level", "PD053"),
        ("backward.yaml", "float level", "float level, int steps", "PD053"),
    ],
)
def test_a_slip_is_one_error_and_its_fix_restores_the_file(name, right, wrong, code, tmp_path):
    write(tmp_path, FILES | {name: FILES[name].replace(right, wrong)})
    errors = [each for each in findings(tmp_path, ".") if each["severity"] == "error"]
    assert [(each["path"], each["code"]) for each in errors] == [(name, code)]
    assert oplens(tmp_path, "check", "--fix", "--unsafe-fixes", ".").returncode == 0
    assert {each: (tmp_path / each).read_text() for each in FILES} == FILES


@pytest.mark.parametrize("key", ["args", "output"])
def test_a_lone_entry_is_recognised_without_one_of_its_keys(key, tmp_path):
    lines = [line for line in FORWARD.splitlines(True) if not line.startswith(f"  {key}")]
    write(tmp_path, {"mine.yaml": "".join(lines)})
    assert [each["code"] for each in findings(tmp_path, "mine.yaml")] == ["PD002"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ops.yaml", FORWARD + "  traits : Warm\n  traits : Bright\n"),
        ("ops.yaml", FORWARD + "  traits : Warm\n  traits : Bright\n  traits : Warm\n"),
        ("ops.yaml", FORWARD + "  kernel :\n    func : glow\n"),
        ("ops.yaml", FORWARD.replace("    func : glow", "    func : dim\n    func : glow")),
        ("ops.yaml", FORWARD.replace("- op", "- op : dim\n  op")),
        ("op_compat.yaml", "- op : glow\n  inputs : {x : X}\n  inputs : {x : Input}\n"),
    ],
)
def test_fixing_a_repeated_key_keeps_what_the_generators_load(name, text, tmp_path):
    write(tmp_path, FILES | {name: text})
    assert {each["code"] for each in findings(tmp_path, name)} == {"PD092"}
    oplens(tmp_path, "check", "--fix", "--unsafe-fixes", name)
    assert findings(tmp_path, name) == []
    assert yaml.safe_load((tmp_path / name).read_text()) == yaml.safe_load(text)
