"""A rename reaches every YAML file of the folder, or says which places stay."""

import re

import pytest

from oplens.engine.errors import UserError
from tests.checking import split_files
from tests.dialects.paddle.renaming import YAML, rename

# `<` and `>` enclose what a rename must leave alone.
FILES = split_files(
    """\
#- ops.yaml
- op : glow
  args : (Tensor ray, int level = 1, int depth = 2)
  output : Tensor(out)
  infer_meta :
    func : GlowInferMeta
  kernel :
    func : <glow>
  backward : glow_grad
#- backward.yaml
- backward_op : glow_grad
  forward : glow (Tensor ray, int level, int depth) -> Tensor(out)
  args : (Tensor ray, Tensor out_grad, int level)
  output : Tensor(ray_grad)
  invoke : glow(out_grad, level)
#- legacy/static_ops.yaml
- op : glow
  args : (Tensor ray, bool all = false, int level = 1)
  output : Tensor(out)
  infer_meta :
    func : GlowInferMeta
  kernel :
    func : halo
    param : [ray, level]
  backward : glow_grad
#- legacy/static_backward.yaml
- backward_op : glow_grad
  forward : glow (Tensor ray, bool all, int level) -> Tensor(out)
  args : (Tensor out_grad, bool all, int level)
  output : Tensor(ray_grad)
  invoke : glow(out_grad, all, level)
#- sparse_ops.yaml
- op : <glow>
  args : (Tensor <ray>, int <level>)
  output : Tensor(out)
  invoke : halo_impl(<ray>)
#- op_compat.yaml
- op : glow (old_shine)
  backward : glow_grad (<glow_grad>)
  inputs : {ray : X}
  attrs : {depth : <depth>}
  drop_empty_grad : [ray_grad]
  extra :
    attrs : [int level = 1]
  manual_signature : [glow]

- op : shimmer
  inputs : {<ray> : X}
#- op_version.yaml
- op : glow
  version :
    - checkpoint : Grown
      action :
        - add_attr : level
          comment : The <level> is new.
        - add_attr : <depth>
- op : shimmer
  version :
    - action : [add_attr : <level>]
#- legacy/ops_exclude.yaml
# Not <glow>, größer.
- 'glow_'
- <glow_more>
#- legacy/backward_exclude.yaml
[glow_grad]
#- inconsistent/onednn_ops_extra.yaml
- op : glow
  data_format_tensors : ray
- op : glow_grad
  data_format_tensors : out_grad, ray
#- extra/aliases.yaml
<glow>: {<ray>: input}
#- ../../api/lib/tensor_operants.yaml
- glow
#- ../../api/generator/api_gen.py
SPECIAL = ["<glow>", "<glow_more>"]
""",
    "",
)
KEPT = re.compile(r"<(\w+)>")
SAVED, UNKNOWN = "in saved models", "cannot tell"
GLOW_STAYS = {"ops.yaml:7": "C++", "op_compat.yaml:2": SAVED, "aliases.yaml:1": UNKNOWN}
GLOW_STAYS["api_gen.py:1"] = "generator"


@pytest.fixture(params=["\n", "\r\n"])
def folder(tmp_path, request):
    for name, text in FILES.items():
        path = (tmp_path / YAML / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(KEPT.sub(r"\1", text), "utf-8", newline=request.param)
    return tmp_path / YAML


@pytest.mark.parametrize(
    ("start", "marked", "stays"),
    [
        ("ops.yaml", "op : |glow", GLOW_STAYS),
        ("legacy/static_backward.yaml", "invoke : |glow", GLOW_STAYS),
        ("op_compat.yaml", "op : |glow", GLOW_STAYS),
        ("ops.yaml", "Tensor |ray", {"aliases.yaml:1": UNKNOWN}),
        ("op_compat.yaml", "{|ray", {"aliases.yaml:1": UNKNOWN}),
        ("legacy/static_backward.yaml", "all, |level", {"op_version.yaml:6": "prose"}),
        ("ops.yaml", "int |depth", {"op_version.yaml:7": SAVED}),
    ],
)
def test_every_file_follows_or_the_user_is_told(folder, start, marked, stays):
    old = marked.partition("|")[2]
    told = rename(folder / start, marked, "gleam")
    for name, text in FILES.items():
        expected = re.sub(rf"{KEPT.pattern}|{old}", lambda found: found[1] or "gleam", text)
        assert (folder / name).read_text("utf-8") == expected, name
    assert told.keys() == stays.keys()
    assert all(stays[place] in reason for place, reason in told.items()), told


def test_a_sparse_operator_has_a_name_of_its_own(folder):
    assert rename(folder / "sparse_ops.yaml", "op : |glow", "gleam") == {}
    changed = [name for name in FILES if "gleam" in (folder / name).read_text("utf-8")]
    assert changed == ["sparse_ops.yaml"]


def test_a_broken_side_file_is_named(folder):
    (folder / "op_version.yaml").write_text("- op : glow\n  version : [\n")
    assert UNKNOWN in rename(folder / "ops.yaml", "op : |glow", "gleam")["op_version.yaml:1"]


def test_an_unreadable_twin_is_named(folder):
    for name in ("legacy/static_ops.yaml", "legacy/static_backward.yaml"):
        (folder / name).write_bytes(b"- op : glow\n\xff\x00")
    told = rename(folder / "op_compat.yaml", "op : |glow", "gleam")
    assert "cannot be read" in told["static_ops.yaml:1"]


@pytest.mark.parametrize(
    ("start", "marked", "name", "reason"),
    [
        ("ops.yaml", "int |level", "all", "already has a meaning"),
        ("ops.yaml", "op : |glow", "shimmer", "already has that name"),
        ("op_compat.yaml", "(|old_shine", "gleam", SAVED),
        ("op_compat.yaml", "op : |shimmer", "gleam", "none of these files"),
    ],
)
def test_refusals(folder, start, marked, name, reason):
    with pytest.raises(UserError, match=reason):
        rename(folder / start, marked, name)
