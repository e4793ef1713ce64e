"""op_compat.yaml, against the operator files of its folder."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.checking import SHARED, needs_shared, workspace_with

NAME = "op_compat.yaml"
OPS = """\
- op : glow
  args : (Tensor ray, Tensor bias, Scalar level, IntArray axes, int count)
  output : Tensor
  infer_meta : {func : GlowInferMeta}
  kernel : {func : glow}
  backward : glow_grad
"""
BACKWARD = """\
- backward_op : glow_grad
  forward : glow (Tensor ray, Tensor bias, Scalar level, IntArray axes, int count) -> Tensor(out)
  args : (Tensor out_grad)
  output : Tensor(ray_grad)
  invoke : shine(out_grad)
"""
FILLER = "- {op : shine, args : (Tensor x), output : Tensor, invoke : shine_impl(x)}"
PAIR = {"ops.yaml": OPS, "backward.yaml": BACKWARD}
OTHERS = ("fused_ops.yaml", "legacy/static_ops.yaml", "inconsistent/static_ops.yaml")
RECENT = PAIR | dict.fromkeys(OTHERS, FILLER)
OLD = PAIR | {"legacy_ops.yaml": FILLER}


def codes(text, files=RECENT):
    workspace, path = workspace_with(text, name=NAME)
    workspace.files.open.update((path.parent / name, Buffer(each)) for name, each in files.items())
    return " ".join(each.rule.code for each in workspace.check(path).diagnostics)


@pytest.mark.parametrize(
    ("body", "recent", "old"),
    [
        ("inputs : {ray : X}; outputs : {out : Out}; backward : glow_grad (old_grad)", "", ""),
        ("scalar : {level : {data_type : int}}; int_array : {axes : {data_type : int}}", "", ""),
        ("attrs : {gain : Gain}; extra : {attrs : [float Gain = 1.0f]}", "", ""),
        ("drop_empty_grad : [ray_grad]", "PD201", "PD291"),
        ("extra : {attrs : [bool lamp]}", "PD202", "PD202"),
        ("extra : {attrs : [int64_t lamp = 1]}", "", ""),
        ("input : {ray : X}", "PD203", "PD203"),
        ("inputs :", "PD205", "PD205"),
        ("scalar : {level : int}", "PD205", "PD291"),
        ("manual_signature : glow", "PD291", "PD291"),
        ("scalar : {count : {data_type : int}}", "PD206", ""),
        ("int_array : {axes : {data_type : float}}", "PD206", "PD291"),
        ("backward : glow_grad, glow_double_grad", "PD207", ""),
        ("backward : glow_grad; drop_empty_grad : [bias_grad]", "PD208", ""),
        ("backward : glow_grad; drop_empty_grad : [ray_grad, bias_grad]", "PD291", ""),
        ("complex_promote : [X]", "PD209", "PD291"),
        ("inputs : {rays : X}", "PD210", "PD210"),
        ("inputs : {ray : X}; inputs : {ray : Y}", "PD092", "PD092"),
    ],
)
def test_each_era_has_its_rules(body, recent, old):
    text = "- op : glow (old_glow)\n" + "".join(f"  {line}\n" for line in body.split("; "))
    assert (codes(text), codes(text, OLD)) == (recent, old)
    assert codes("\ufeff" + text.replace("\n", "\r\n").rstrip()) == recent


@pytest.mark.parametrize(
    ("line", "fixes"), [("backward : [a_grad, b_grad]", 1), ("attrs : {gain : [A, B]}", 0)]
)
def test_a_list_is_joined_only_where_several_names_belong(line, fixes):
    workspace, path = workspace_with(f"- op : glow (old_glow)\n  {line}\n", name=NAME)
    assert [len(each.fixes) for each in workspace.check(path).diagnostics] == [fixes]


def test_operators_that_live_elsewhere_are_fine():
    text = "- op : glow\n  backward : a, b\n  inputs : {x : X}\n  scalar : {count : {}}\n"
    assert codes(text) == "PD207 PD210 PD206"
    assert codes(text.replace("glow", "shimmer")) == ""
    assert codes(text, {}) == ""
    assert codes(text, RECENT | {"legacy/ops_exclude.yaml": "# Why.\n- glow\n"}) == ""


def test_entries_of_one_operator_may_complement_each_other():
    first = "- op : glow\n  inputs : {ray : X}\n"
    assert codes(first + "- op : glow\n  outputs : {out : Out}\n") == ""
    assert codes(first * 2) == "PD204"


@pytest.mark.parametrize(
    ("name", "text", "is_ours"),
    [
        ("copy.yaml", "- op : glow\n  extra :\n    attrs : [bool lamp = false]\n", True),
        (NAME, "versions: [1, 2]\n", False),
        ("steps.yaml", "- op : glow\n  inputs : {x : X}\n", False),
    ],
)
def test_recognition(name, text, is_ours):
    workspace, path = workspace_with(text, name=name)
    assert (workspace.dialect(path) is not None) == is_ours


@needs_shared
@pytest.mark.parametrize(("era", "repeated", "unknown"), [("2022", 2, 0), ("2025", 5, 1)])
def test_real_files_have_only_their_known_defects(era, repeated, unknown):
    path = SHARED / "data/paddle" / era / NAME
    found = Host(DIALECTS, Settings()).check(path).diagnostics
    assert sorted(each.rule.code for each in found) == ["PD204"] * repeated + ["PD210"] * unknown
    assert codes(path.read_text(encoding="utf-8"), {}).split() == ["PD204"] * repeated
