import json

import pytest

from tests.checking import SHARED, needs_shared
from tests.cli.running import NATIVE, assert_refused, oplens, write
from tests.oracle.wheels import torchgen_dir

BUILT_IN = ("--torch-version", "2.13")
FILES = {
    NATIVE: """\
- func: glow(Tensor self, Tensor other, *, int level=1) -> Tensor
  dispatch:
    CPU: glow_cpu
  autogen: glow.out
  tags: core

- func: shimmer.dim(Tensor self, int dim) -> Tensor
  tags: [core, pointwise]
""",
    "kernels/functions.yaml": """\
- op: glow.out
  kernels:
    - arg_meta: null
      kernel_name: torch::executor::glow_out
""",
    "sample_input.py": """\
SAMPLE_INPUT = {
    "glow.default": {
        "args": [
            InArg(ArgType.Tensor),
            InArg(ArgType.Tensor, size=[3], fill=2),
            InKwarg(ArgType.Param, "level", value=4),
        ],
    },
}
""",
    "facto/specdb/db.py": """\
SpecDB = [
    Spec("shimmer.dim", [
        InPosArg(ArgType.Tensor, "self", [], [
            cp.Dtype.In(lambda deps: dt._floating),
            cp.Rank.Ge(lambda deps: 2),
            cp.Rank.Be(lambda deps: [3]),
            cp.Size.Le(lambda deps, r, d: fn.mystery(d)),
        ]),
        InPosArg(ArgType.Dim, "dim", [0], DimDefault + more() + [
            cp.Value.Ne(lambda x: (x[0].dim() - 1) * 2 if x[0].numel() > 0 else None),
        ]),
    ]),
]
""",
}


@pytest.fixture
def run(tmp_path):
    write(tmp_path, FILES)
    return lambda *words: oplens(tmp_path, *words, *BUILT_IN)


def test_a_kernel_of_the_out_variant_counts(run):
    result = run("coverage")
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "Operator     Kernel  Sample  Spec",
        "glow         yes     yes     -",
        "shimmer.dim  -       -       yes",
        "Total of 2   1       1       1",
    ]


def test_other_tags_and_formats(run):
    assert json.loads(run("coverage", "--tag=pointwise", "--format=json").stdout) == {
        "tag": "pointwise",
        "operators": [{"operator": "shimmer.dim", "kernel": False, "sample": False, "spec": True}],
        "totals": {"operators": 1, "kernel": 0, "sample": 0, "spec": 1},
    }
    table = run("coverage", "--format=markdown", NATIVE, "kernels").stdout
    assert "| `glow` | yes | - | - |\n" in table


def test_refusals(run, tmp_path):
    assert_refused(run("coverage", "--tag=cor"), "did you mean `core`")
    assert_refused(run("coverage", "nowhere"), "no such file")
    write(tmp_path, {"sample_input.py": "SAMPLE_INPUT = {  # ArgType\n"})
    assert_refused(run("coverage"), "sample_input.py:1: Python cannot read")


def test_show_has_the_sample_and_the_constraints(run, tmp_path):
    assert run("show", "glow.default").stdout.splitlines()[-4:] == [
        "Sample call",
        "  aten.glow.default(Tensor(size=[2, 2]), Tensor(size=[3], fill=2), level=4)",
        "",
        f"  {tmp_path / 'sample_input.py'}:2",
    ]
    page = " ".join(run("show", "shimmer").stdout.split())
    assert "`self`: floating dtype, rank ≥ 2, a rule on size too involved to show `dim`" in page
    assert "a dimension of self; value ≠ (self.dim() - 1) * 2 if self.numel() > 0; computed" in page


@needs_shared
def test_real_files(tmp_path):
    data = SHARED / "data"
    paths = data / "executorch/kernels/portable", data / "specs"
    result = oplens(tmp_path, "coverage", *paths, "--torchgen", torchgen_dir("2.13"))
    rows = {name: marks for name, *marks in map(str.split, result.stdout.splitlines())}
    assert rows["add.Tensor"] == ["yes", "yes", "yes"]
    assert rows["permute"] == ["yes", "-", "-"]
    assert rows["sym_numel"] == ["-", "-", "-"]
