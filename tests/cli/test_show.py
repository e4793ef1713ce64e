import pytest

from tests.cli.running import CLEAN, NATIVE, assert_refused, oplens, write

BUILT_IN = ("--torch-version", "2.13")
SHIMMER = """\
- func: shimmer(Tensor self) -> Tensor
  dispatch:
    CPU: shimmer_cpu
  autogen: shimmer.out
"""


def test_one_overload(tmp_path):
    write(tmp_path, {"ops.yaml": SHIMMER})
    result = oplens(tmp_path, "show", "aten::shimmer.default", "ops.yaml", *BUILT_IN)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "  shimmer(Tensor self) -> Tensor",
        "",
        "  Functional operator. Variants: `shimmer.out` (out, autogen).",
        "",
        "Dispatch",
        "  Backend    Kernel       From",
        "  CPU        shimmer_cpu  dispatch",
        "  any other  none         unless registered elsewhere",
        "",
        "  Autograd: from its formula in `derivatives.yaml`; without one, backward fails.",
        "",
        "C++",
        "  at::Tensor at::shimmer(const at::Tensor & self);",
        "  // CPU kernel",
        "  at::Tensor at::native::shimmer_cpu(const at::Tensor & self);",
        "",
        "Python",
        "  torch.shimmer(input)",
        "  torch.ops.aten.shimmer.default(self)",
    ]


def test_a_bare_name_shows_every_overload(tmp_path):
    write(tmp_path, {NATIVE: SHIMMER})
    assert oplens(tmp_path, "show", "shimmer", *BUILT_IN).stdout.count("\nDispatch\n") == 2


@pytest.mark.parametrize(
    ("place", "options"),
    [
        (f"work/{NATIVE}", BUILT_IN),
        (f"aten/src/ATen/native/{NATIVE}", BUILT_IN),
        ("other.yaml", ("--aten", "../other.yaml", *BUILT_IN)),
        (f"site/torchgen/packaged/ATen/native/{NATIVE}", ("--torchgen", "../site")),
    ],
)
def test_the_file_is_found(tmp_path, place, options):
    write(tmp_path, {place: CLEAN, "work/.keep": "", "site/torchgen/gen_backend_stubs.py": ""})
    result = oplens(tmp_path / "work", "show", "glow", *options)
    assert result.returncode == 0, result.stderr
    assert "at::glow(" in result.stdout
    assert place in result.stderr


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["glow"], f"found no {NATIVE}"),
        (["glow", "missing.yaml"], "missing.yaml: no such file"),
        (["glow", "."], f"a folder with no {NATIVE}"),
        (["glow", "other.yaml"], "not recognised"),
        (["glwo", "ops.yaml"], "ops.yaml: no operator `glwo`; did you mean `glow`?"),
        (["zzz", "ops.yaml"], "ops.yaml: no operator `zzz`"),
    ],
)
def test_refusals(tmp_path, words, phrase):
    write(tmp_path, {"ops.yaml": CLEAN, "other.yaml": "name: x\n"})
    assert_refused(oplens(tmp_path, "show", *words, *BUILT_IN), phrase)


def test_only_our_own_colours_reach_the_terminal(tmp_path):
    write(tmp_path, {NATIVE: SHIMMER.replace("shimmer_cpu", r'"a\e[2Jb"')})
    coloured = oplens(tmp_path, "show", "shimmer", *BUILT_IN, FORCE_COLOR="1").stdout
    assert "\x1b[1mDispatch" in coloured
    assert "\x1b[2J" not in coloured
    plain = oplens(tmp_path, "show", "shimmer", *BUILT_IN, FORCE_COLOR="1", NO_COLOR="1").stdout
    assert "\x1b" not in plain
    assert r"at::native::a\x1b[2Jb(" in plain
