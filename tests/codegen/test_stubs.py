"""Stubs against g++ and the headers that the real torchgen generates."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from oplens.engine.errors import UserError
from oplens.pytorch.stubs import kernel_stub
from oplens_codegen.signatures import Signature
from oplens_codegen.stubs import Definition, Includes, Source, not_implemented
from tests.checking import workspace_with
from tests.oracle.wheels import include_dir, packaged_text, torchgen_dir

OPERATORS = r"""
- func: glow(Tensor self, Scalar alpha=1, Tensor? mask=None, str mode="a\nb*/\\") -> Tensor
  variants: function, method
  dispatch:
    CPU, CUDA: glow_any
    SparseCPU: glow_sparse

- func: glow.named(Tensor input, Scalar beta, Tensor? stencil, str style) -> Tensor
  dispatch:
    CPU: glow_any
  autogen: glow.named_out

- func: glow_(Tensor(a!) self, Scalar alpha=1, Tensor? mask=None, str mode="a\nb*/\\") -> Tensor(a!)
  dispatch:
    CPU: glow_cpu_

- func: glow.out(Tensor self, Scalar alpha=1, Tensor? mask=None, str mode="a\nb*/\\", *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: glow_out_cpu

- func: paint::daub(Tensor self) -> Tensor
  dispatch:
    CPU: paint::wet::daub_cpu

- func: paint::daub.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: paint::wet::daub_out_cpu

- func: mingle(Tensor[] inks, Tensor?[] masks, float std, int Layout, Layout kind, float[]? on, Generator? generator=None) -> (Tensor, Tensor[])
  tags: nondeterministic_seeded

- func: shimmer(Tensor self, SymInt[] size, SymInt? step=None) -> Tensor
  dispatch:
    CPU: shimmer_symint
    CUDA: shimmer_cuda
  autogen: shimmer.out

- func: halo(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  dispatch:
    CompositeExplicitAutograd: halo
  autogen: halo.out

- func: peek(Tensor(a) self, int dim=0) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peek

- func: peek_copy(Tensor self, int dim=0) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peek_copy
  tags: view_copy
  autogen: peek_copy.out

- func: tint(Tensor self, Tensor[] inks, Tensor?[] masks, Scalar? hue) -> Tensor
  structured_delegate: tint.out
  dispatch:
    SparseCPU: tint_sparse

- func: tint.out(Tensor self, Tensor[] inks, Tensor?[] masks, Scalar? hue, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU, CUDA: tint_out
    SparseCPU: tint_sparse_out

- func: blur(Tensor self, int[2] size) -> Tensor
  structured_delegate: blur.out

- func: blur.out(Tensor self, int[2] size, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
  - size -> int height, int width
  dispatch:
    CPU: paint::blur_out_cpu

- func: blur.masked(Tensor self, Tensor? mask, int dim) -> Tensor
  structured_delegate: blur.masked_out

- func: blur.masked_out(Tensor self, Tensor? mask, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  precomputed:
  - dim -> int dim
  - float area
  dispatch:
    CPU: blur_masked_out_cpu

- func: blend.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
  structured_delegate: blend.out

- func: blend_.Tensor(Tensor(a!) self, Tensor other, *, Scalar alpha=1) -> Tensor(a!)
  structured_delegate: blend.out

- func: blend.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  ufunc_inner_loop:
    Generic: blend (AllAndComplex)
    ScalarOnly: blend (Bool)
"""  # noqa: E501

NAMES = "glow glow_ paint::daub mingle shimmer halo peek peek_copy tint blur blend"
GENERATED = {"glow_named_out", "shimmer_out_symint", "halo_out", "peek_copy", "peek_copy_out"} | {
    f"structured_ufunc_blend_{key}" for key in ("CPU", "CUDA")
}
WITH_KERNEL = "glow(Tensor self) -> Tensor\n  autogen: glow.out\n  dispatch:\n    CPU: "
WARNINGS = ["-Wall", "-Wextra", "-Wmissing-declarations", "-Werror"]


def stub(name, text=OPERATORS):
    workspace, path = workspace_with(text)
    return workspace.features(path).stub(name)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def generate_headers(folder):
    """Returns an include folder with only `ATen/ops`: the wheel's headers need its own `Tensor`."""
    source = folder / "source"
    shutil.copytree(torchgen_dir("2.13") / "torchgen/packaged/ATen/templates", source / "templates")
    (source / "native").mkdir()
    (source / "native/native_functions.yaml").write_text(OPERATORS)
    (source / "native/tags.yaml").write_text(packaged_text("2.13", "tags.yaml"))
    run(
        *(sys.executable, "-m", "torchgen.gen", "--per-operator-headers", "--generate", "headers"),
        *("--source-path", source, "--install-dir", folder / "out"),
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(torchgen_dir("2.13"))},
    )
    return shutil.copytree(folder / "out/ops", folder / "include/ATen/ops").parents[1]


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("nm")), reason="needs g++ and nm")
def test_stubs_compile_and_define_exactly_what_torchgen_leaves_undefined(tmp_path):
    headers = generate_headers(tmp_path)
    instance = "template float at::native::ufunc::blend(float, float, float);\n"
    (tmp_path / "all.cpp").write_text("".join(stub(name).text for name in NAMES.split()) + instance)
    run(
        *("g++", "-std=c++20", "-c", "all.cpp", "-DAT_PER_OPERATOR_HEADERS", *WARNINGS),
        *("-isystem", headers, "-isystem", include_dir("2.13")),
        cwd=tmp_path,
    )
    symbols = run("nm", "--demangle", "--defined-only", "all.o", cwd=tmp_path)
    defined = re.findall(r" T [\w:]+?::(\w+)(?:::impl|::meta)?\(", symbols)
    ops = headers / "ATen/ops"
    text = "".join(path.read_text() for path in [*ops.glob("*_native.h"), *ops.glob("*_meta.h")])
    declared = re.findall(r"^TORCH_API .*? (\w+)\(", text, re.M)
    declared += re.findall(r"^struct TORCH_API (structured_\w+)", text, re.M)
    assert sorted(defined) == sorted(set(declared) - GENERATED)


def test_a_delegate_gives_the_meta_function_and_the_kernels_that_serve_it():
    text = stub("tint.default").text
    assert re.findall(r"^(?:\w+ )?(\w+(?:\(\w+\))?)\(", text, re.M) == [
        "TORCH_META_FUNC(tint)",
        "TORCH_IMPL_FUNC(tint_out)",
        "tint_sparse",
    ]
    assert "// CPU, CUDA kernel of tint.out(" in text
    assert "TORCH_PRECOMPUTE_META_FUNC2(blur, masked)(" in stub("blur.masked").text
    assert "TORCH_META_FUNC2(blend, Tensor)(" in stub("blend_.Tensor").text


def test_a_whole_signature_picks_one_overload():
    assert "glow_out_cpu" in stub("glow").text
    assert stub("glow(Tensor self) -> Tensor") == stub("glow.default") != stub("glow")


@pytest.mark.parametrize("name", ["shimmer.out", "peek_copy"])
def test_generated_kernels_get_only_a_line(name):
    made = stub(name)
    assert made.file_name == ""
    assert all(line.startswith("// torchgen writes") for line in made.text.splitlines())


def test_notes_name_what_is_defined_elsewhere():
    assert "FunctionalInverses.cpp" in stub("peek").text
    assert "ATen/native/ufunc/blend.h" in stub("blend").text
    assert "CPU, CUDA kernels of blend.out itself" in stub("blend").text


def test_a_kernel_that_only_a_flag_declares_says_so():
    assert "--xpu" in stub("glow", f"- func: {WITH_KERNEL}glow\n    XPU: glow_xpu\n").text
    assert "--xpu" not in stub("glow", f"- func: {WITH_KERNEL}glow\n    XPU: glow\n").text


def test_one_kernel_alone():
    workspace, path = workspace_with(OPERATORS)
    analysis = workspace.analysis(path)
    tint = analysis.entry_named("tint")
    kernel, meta = (kernel_stub(analysis, tint, key).text for key in ("CUDA", None))
    assert "// CPU, CUDA kernel" in kernel and "TORCH_META_FUNC(tint)" in meta
    assert kernel.count("NOT_IMPLEMENTED") == meta.count("NOT_IMPLEMENTED") == 1
    with pytest.raises(UserError, match="no `MPS` kernel"):
        kernel_stub(analysis, tint, "MPS")


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("glow(Tensr self) -> Tensor", "line 1: NF"),
        ("glow(Tensor self) -> Tensor\n  variants: mehtod", "line 2: NF"),
        ("glow(Tensor self, int union) -> Tensor", "`union` is a C\\+\\+ keyword"),
        ("glow(Tensor self, int dim, int dim) -> Tensor", "two parameters"),
        (WITH_KERNEL + "glow(); x", "C\\+\\+ identifier"),
        (WITH_KERNEL + "a b::glow", "C\\+\\+ identifier"),
    ],
)
def test_refusals(entry, reason):
    with pytest.raises(UserError, match=reason):
        stub("glow", f"- func: {entry}\n")


def test_only_errors_that_the_stub_rests_on_stop_it():
    broken = OPERATORS.replace("    CPU, CUDA: tint_out", "    CPU, CUDDA: tint_out")
    assert stub("glow", broken) == stub("glow")
    with pytest.raises(UserError, match=r"error in `tint\.out`"):
        stub("tint.default", broken)


def test_text_stays_text():
    signature = Signature("void", "paint", "glow", ())
    definition = Definition(signature, not_implemented('"\\\né'), ("one\ntwo \\",))
    lines = Source(Includes([]), [definition], []).text.splitlines()
    assert lines[2:4] == ["// one\\ntwo \\.", "void glow() {"]
    assert r'"\042\134\012\303\251 is not implemented"' in lines[4]
