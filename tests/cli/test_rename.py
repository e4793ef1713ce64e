"""In a fixture, `«old→new»` marks each change, and `LEFT` each line that must be listed."""

import os
import re
import stat
import subprocess

import pytest

from oplens.cli.rewriting import Change, replace_files
from oplens.cli.sources import Source
from oplens.engine.errors import UserError
from tests.cli.running import NATIVE, assert_refused, limited, oplens, write

CHANGE = re.compile(r"«([^→]*)→([^»]*)»")
YAML = f"aten/src/ATen/native/{NATIVE}"
KERNELS = "aten/src/ATen/native/Glow.cpp"
CHECKOUT = {
    YAML: """\
- func: G(Tensor self) -> Tensor
  variants: function, method
  structured_delegate: G.out
- func: G.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: G_out
- func: G.dim(Tensor self, int dim) -> Tensor
  dispatch:
    CPU: G_cpu
    CUDA: glow_shared  # LEFT
    MPS: glow_by_macro  # LEFT
- func: G.hue(Tensor self, float hue) -> Tensor
- func: glow_backward(Tensor self, int dim) -> Tensor  # LEFT
  dispatch:
    CUDA: glow_shared  # LEFT
""",
    KERNELS: """\
#include <ATen/ops/G_native.h>
#include <ATen/ops/glow_backward_native.h>  // LEFT
namespace at::meta {
TORCH_META_FUNC(G)(const Tensor& self) {}
}
namespace at::native {
Tensor G_cpu(const Tensor& self, int64_t dim);
TORCH_IMPL_FUNC(G_out)(const Tensor& self, const Tensor& out) {}
Tensor G_cpu(const Tensor& self, int64_t dim) { /* é😀 */ return at::G(self); }
Tensor G(const Tensor& self, double hue) { return G_cpu(self, 0) + at::native::G(self, 1); }
Tensor glow_shared(const Tensor& self, int64_t dim) { return self; }  // LEFT
KERNEL(glow_by_macro)  // LEFT
void other(Lamp lamp, Tensor out) {
  at::cpu::G_out(out, out); at::_ops::G_dim::call(out, 0); is(aten::G);
  lamp.glow();  // LEFT
  my::at::glow();  // LEFT
  // at::glow(x) LEFT
}
namespace vulkan {
Tensor glow(const Tensor& self) { return self; }  // LEFT
TORCH_LIBRARY_IMPL(aten, Vulkan, m) {
  m.impl("G.dim", f);
  m.impl("G", glow);  // LEFT
  m.impl("glow.int", f);  // LEFT
}
TORCH_LIBRARY_IMPL(lamps, Vulkan, m) { m.impl("glow", f); }  // LEFT
}
}
""",
    "torch/_meta.py": """\
import torch
aten = torch.ops.aten
both = aten.G.default, torch.ops.aten.G.dim, aten.G, torch.G, torch.Tensor.G
aten.glow_backward.default  # LEFT
torch.nn.functional.glow  # LEFT
afterglow = glowing = 1
""",
    "torch/_tensor_docs.py": 'add_docstr_all("G", "")\n',
    "torchgen/aoti/fallback_ops.py": 'inductor_fallback_ops = {"aten.G.dim"}\n',
    "test/expect/HasDecompTest.test_has_decomposition.expect": "aten::G\naten::G.out\n",
    "third_party/lamp/lamp.cpp": "auto x = at::glow(y);  // LEFT\n",
    "docs/notes": "nothing\nSee glow. LEFT\ntest_glow_twice LEFT",
}
CHECKOUT = {name: re.sub(r"\bG(?![a-z])", "«glow→shine»", text) for name, text in CHECKOUT.items()}


def side(files, which):
    return {name: CHANGE.sub(which, text).encode() for name, text in files.items()}


def contents(folder):
    paths = (each for each in folder.rglob("*") if each.is_file() and ".git" not in each.parts)
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in paths}


def listed(output):
    return set(re.findall(r"^(\S+:\d+): \w", output.replace(os.sep, "/"), re.MULTILINE))


def marked_left(files):
    lines = ((name, *each) for name in files for each in enumerate(files[name].split("\n"), 1))
    return {f"{name}:{number}" for name, number, line in lines if "LEFT" in line}


def check_rename(folder, files, *words):
    write(folder, side(files, r"\1"))
    result = oplens(folder, "rename", *words)
    assert result.returncode == 0, result.stderr
    assert contents(folder) == side(files, r"\2")
    assert listed(result.stdout) == marked_left(files)


@pytest.mark.parametrize("saved_as", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_certain_places_change_and_all_others_are_listed(tmp_path, saved_as):
    files = {name: saved_as(text) for name, text in CHECKOUT.items()}
    check_rename(tmp_path, files, "glow", "shine")


def test_overload(tmp_path):
    files = {
        NATIVE: "- func: glow.«dim→axis»(Tensor self, int dim) -> Tensor\n",
        "use.py": "import torch\ntorch.ops.aten.glow.«dim→axis»\n# glow.dim LEFT\n# glow\n",
    }
    check_rename(tmp_path, files, "glow.dim", "glow.axis")


def test_a_python_wrapper_keeps_its_name(tmp_path):
    files = {
        YAML: "- func: «glow→shine»(Tensor self) -> Tensor\n",
        "torch/functional.py": "def glow(x):  # LEFT\n    return _VF.«glow→shine»(x)\n",
        "use.py": "torch.glow(x)  # LEFT\n",
    }
    check_rename(tmp_path, files, "glow", "shine")


def test_an_excerpt_does_not_rename_the_checkout(tmp_path):
    files = {
        YAML: "- func: glow(Tensor self) -> Tensor  # LEFT\n",
        f"test/{NATIVE}": "- func: «glow→shine»(Tensor self) -> Tensor\n",
        "use.py": "import torch\ntorch.ops.aten.glow  # LEFT\n",
    }
    check_rename(tmp_path, files, "glow", "shine", f"test/{NATIVE}")


def test_paddle_in_a_repository_with_ignored_and_binary_files(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    files = {
        "ops.yaml": "- op : «glow→shine»\n  args : (Tensor x)\n  output : Tensor(out)\n"
        "  infer_meta :\n    func : UnchangedInferMeta\n  kernel :\n    func : glow  # LEFT\n",
        "README.md": "glow LEFT\n",
        ".gitignore": "out\n",
        "out/made.txt": "glow\n",
        "lamp.bin": "\0 glow\n",
    }
    check_rename(tmp_path, files, "glow", "shine", "ops.yaml")


def test_diff_changes_nothing_and_applies(tmp_path):
    write(tmp_path, side(CHECKOUT, r"\1"))
    result = oplens(tmp_path, "rename", "glow", "shine", "--diff")
    assert (result.returncode, contents(tmp_path)) == (1, side(CHECKOUT, r"\1"))
    assert listed(result.stderr) == marked_left(CHECKOUT)
    subprocess.run(["git", "apply", "-p0"], cwd=tmp_path, input=result.stdout.encode(), check=True)
    assert contents(tmp_path) == side(CHECKOUT, r"\2")


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (("glwo", "shine"), "did you mean"),
        (("nothing", "shine"), "no entry"),
        (("glow", "glow_backward"), "already an operator"),
        (("glow", "a b"), "not a valid name"),
        (("glow.dim", "shine"), "name the operator alone"),
    ],
)
def test_refusals(tmp_path, words, phrase):
    write(tmp_path, side(CHECKOUT, r"\1"))
    assert_refused(oplens(tmp_path, "rename", *words), phrase)
    assert contents(tmp_path) == side(CHECKOUT, r"\1")


@pytest.mark.parametrize("name", [KERNELS, "torch/_meta.py"])
def test_undecodable_bytes_refuse_only_in_a_file_that_must_change(tmp_path, name):
    files = side(CHECKOUT, r"\1") | {"latin.txt": b"\xe9\nglow\n"}
    write(tmp_path, files)
    assert "latin.txt:2" in listed(oplens(tmp_path, "rename", "glow", "shine", "--diff").stderr)
    files[name] += b"# \xe9\n"
    write(tmp_path, files)
    assert_refused(oplens(tmp_path, "rename", "glow", "shine"), os.path.basename(name), "UTF-8")
    assert contents(tmp_path) == files


def test_a_file_too_large_to_write_leaves_all_as_they_were(tmp_path):
    files = side(CHECKOUT, r"\1")
    files["torchgen/aoti/fallback_ops.py"] += b"#" * 100_000
    write(tmp_path, files)
    result = limited(50_000, tmp_path, "rename", "glow", "shine")
    assert_refused(result, "fallback_ops.py", "no file was changed")
    assert contents(tmp_path) == files


def test_modes_are_kept_and_a_read_only_file_refuses(tmp_path):
    write(tmp_path, side(CHECKOUT, r"\1"))
    script = tmp_path / "torch/_meta.py"
    script.chmod(0o444)
    assert_refused(oplens(tmp_path, "rename", "glow", "shine"), "read-only")
    assert contents(tmp_path) == side(CHECKOUT, r"\1")
    script.chmod(0o750)
    mode = stat.S_IMODE(script.stat().st_mode)
    assert oplens(tmp_path, "rename", "glow", "shine").returncode == 0
    assert stat.S_IMODE(script.stat().st_mode) == mode


def test_a_late_failure_undoes_the_files_that_were_replaced(tmp_path):
    files = {"a": b"glow", "b": b"saved meanwhile"}
    write(tmp_path, files)
    with pytest.raises(UserError, match=r"b: something else changed it.*no file was changed"):
        replace_files([Change(Source(tmp_path / name, name), "glow", "shine") for name in files])
    assert contents(tmp_path) == files
