"""`oplens diff` on Paddle's files."""

import subprocess

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.paddle.comparison import compare
from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens_grammar.text import Buffer
from tests.checking import SHARED, needs_shared
from tests.cli.running import oplens, write

GLOW = """\
- op : glow
  args : (Tensor x, Tensor mask, int level, int[] axes = {0, 1})
  output : Tensor(out)
  kernel :
    func : glow_coo{sparse_coo, dense -> sparse_coo}, glow_csr{sparse_csr, dense -> sparse_csr}
  optional : x, mask
  inplace : (x -> out)
  backward : glow_grad
"""


def changes(folder, new):
    versions = ("old", Buffer(GLOW)), ("new", Buffer(new))
    return compare(*versions, folder / "sparse_ops.yaml", Host(DIALECTS))


@pytest.mark.parametrize(
    ("old", "new", "kind", "survives", "said"),
    [
        ("int level, ", "", "signature", False, "`level` is gone"),
        ("int level", "int depth", "signature", False, "`level` is now `depth`"),
        ("int level", "str level", "signature", False, "`level` is `str`"),
        ("int level", "Scalar level", "signature", True, "becomes `Scalar level`"),
        ("Tensor x, Tensor mask", "Tensor mask, Tensor x", "signature", False, "`x` has moved"),
        ("int level", "int level, bool dim", "signature", False, "`bool dim` has no default"),
        ("int level", "int level, int n = 1", "signature", False, "position of `axes`"),
        ("1})", "1}, bool dim = false)", "signature", True, "gains `bool dim = false`"),
        (" = {0, 1}", "", "signature", False, "`axes` loses its default"),
        ("{0, 1}", "{0}", "signature", False, "`axes` defaults to `{0}`"),
        ("Tensor(out)", "Tensor(out), Tensor(rest)", "signature", False, "returns"),
        ("Tensor(out)", "Tensor(out), Tensor(t)\n  intermediate : t", "signature", True, "outputs"),
        ("glow_coo", "shimmer_coo", "metadata", True, "gains the kernel `shimmer_coo{"),
        ("{sparse_csr, dense", "{dense, dense", "metadata", False, "`sparse_csr, dense`"),
        (": x, mask", ": x", "metadata", False, "`mask` is no longer optional"),
        ("  inplace : (x -> out)\n", "", "metadata", False, "`glow_` is gone"),
        ("glow_grad", "dim_grad", "metadata", True, "`backward` is `dim_grad`"),
    ],
)
def test_verdicts(tmp_path, old, new, kind, survives, said):
    (change,) = changes(tmp_path, GLOW.replace(old, new))
    assert (change.kind, change.backward_compatible) == (kind, survives)
    assert said in change.details[0]


def test_layout_and_comments_change_nothing(tmp_path):
    new = (
        GLOW.replace(": x, mask", ": 'mask,x'  # é")
        .replace("axes = {0, 1}", "axes={0,1}")
        .replace("Tensor(out)", "Tensor")
        .replace("}, glow", "}\n      glow")
        .replace(" -> ", "->")
    )
    assert changes(tmp_path, "\ufeff" + new.replace("\n", "\r\n")) == []


def test_a_mistyped_entry_is_refused(tmp_path):
    with pytest.raises(UserError, match="new:1: cannot read this entry"):
        changes(tmp_path, GLOW.replace("int level", "level"))


def test_against_a_commit(tmp_path):
    write(tmp_path, {"sparse_ops.yaml": GLOW})
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Add glow"]):
        subprocess.run([*git, *words], cwd=tmp_path, check=True, capture_output=True)
    write(tmp_path, {"sparse_ops.yaml": GLOW.replace(": glow\n", ": shimmer\n")})
    done = oplens(tmp_path, "diff", "--base", "HEAD", "sparse_ops.yaml")
    assert done.returncode == 1, done.stderr
    assert "- glow(" in done.stdout
    assert "+ shimmer(" in done.stdout


@needs_shared
def test_three_years_of_the_sparse_file():
    done = oplens(SHARED / "data/paddle", "diff", "2022/sparse_ops.yaml", "2025/sparse_ops.yaml")
    assert "relu6: `threshold` is gone" in done.stdout
    assert "10 operators added, 0 removed, 4 changed signatures" in done.stderr
