"""A check that starts from the last one's notes says what a check without a cache says.

OPLENS_EDITS sets the number of seeded steps, and OPLENS_SEED picks other ones.
"""

import os
import re
from random import Random

import pytest

from oplens.cli.main import _status
from oplens.dialects.native.analysis import CheckedAnalysis
from oplens.dialects.native.rules import duplicates
from tests.cli.running import oplens, write
from tests.repositories import commit

COUNT = int(os.environ.get("OPLENS_EDITS", "40"))
SEED = int(os.environ.get("OPLENS_SEED", "1"))

NATIVE, TAGS, KERNELS, OTHERS, TYPES, BACKEND = (
    f"aten/src/ATen/native/{name}"
    for name in (
        *("native_functions.yaml", "tags.yaml", "Glow.cpp", "Others.cpp", "Types.h"),
        "ts_native_functions.yaml",
    )
)
FORMULAS, HELPERS = "tools/autograd/derivatives.yaml", "torch/csrc/autograd/FunctionsManual.h"
SHIMS = "torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h"
LISTS, MODEL, USES = "torchgen/aoti/fallback_ops.py", "torchgen/model.py", "torch/lowering.py"
PROJECT = {
    NATIVE: """\
- func: glow(Tensor self, int level) -> Tensor
  device_check: NoCheck
  tags: shiny
  dispatch:
    CPU: glow_cpu
  autogen: glow.out

- func: spark(Tensor self) -> Tensor
  structured_delegate: spark.out

- func: shimmer(Tensor self, int level) -> Tensor
  variants: function, method

- func: spark.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: spark_out

- func: _foreach_spark_(Tensor(a!)[] self) -> ()
  device_check: NoCheck
  dispatch:
    CPU: foreach_spark_
  autogen: _foreach_spark, _foreach_spark.out

- func: flicker(Tensor self) -> Tensor
  dispatch:
    CPU: flicker_cpu
  autogen: flicker.out

- func: gleam(Tensor self, bool warm) -> Tensor
  autogen: gleam.out
  dispatch:
    CPU: gleam_cpu
""",
    TAGS: "- tag: shiny\n  desc: It shines.\n- tag: generated\n  desc: It is made.\n",
    TYPES: "namespace at { using Level = int64_t; }\n"
    "#define FLICKER(op) Tensor op##_cpu(const Tensor& self) {}\n",
    KERNELS: """\
namespace at::meta {
TORCH_META_FUNC(spark)(const Tensor& self) {}
}
namespace at::native {
Tensor glow_cpu(const Tensor& self, Level level) {}
TORCH_IMPL_FUNC(spark_out)(const Tensor& self, const Tensor& out) {}
}
""",
    OTHERS: """\
namespace at::native {
Tensor shimmer(const Tensor& self, Depth level) {}
void foreach_spark_(TensorList self) {}
FLICKER(flicker)
Tensor gleam_cpu(const Tensor& self, bool warm) {}
}
""",
    FORMULAS: """\
- name: glow(Tensor self, int level) -> Tensor
  self: glow_backward(grad, level)

- name: spark(Tensor self) -> Tensor
  self: at::shimmer(grad, 1)
""",
    HELPERS: "Tensor glow_backward(const Tensor& grad, int64_t level);\n",
    BACKEND: "backend: Lazy\ncpp_namespace: lantern\nfull_codegen:\n  - glow\n",
    USES: "import torch\nlowered = torch.ops.aten.flicker.default\n",
    LISTS: "inductor_fallback_ops = {'aten.glow.default': {}}\n",
    SHIMS: (
        "AOTI_TORCH_EXPORT AOTITorchError aoti_torch_cpu_glow("
        "AtenTensorHandle self, int64_t level, AtenTensorHandle* ret0);\n"
    ),
    "torchgen/gen_aoti_c_shim.py": (
        "base_type_to_c_type = {BaseTy.Tensor: 'AtenTensorHandle', BaseTy.int: 'int64_t'}\n"
    ),
    MODEL: "class DeviceCheckType(Enum):\n    NoCheck = 0\n    ExactSame = 1\n",
    "torchgen/gen_backend_stubs.py": "",
    "version.txt": "2.9.0\n",
    "oplens.toml": "# Nothing is set.\n",
}
LAST = "    CPU: gleam_cpu\n"
GLOW = PROJECT[NATIVE].partition("\n\n")[0] + "\n"
# Each with a code that it brings. Most leave the text of the family at fault as it was.
EDITS = [
    (NATIVE, "gleam(Tensor", "gleam(Tensr", "NF1"),
    (NATIVE, "  structured: True\n", "", "NF312"),
    (NATIVE, LAST, LAST + GLOW, "NF501"),
    (NATIVE, LAST, LAST + "- func: shimmer(Tensor self) -> Tensor\n", "NF501"),
    (NATIVE, GLOW, "", "DV011"),
    (NATIVE, "glow(Tensor self, int level", "glow(Tensor self, int depth", "DV012"),
    (NATIVE, "func: shimmer(", "func: shimmmer(", "DV401"),
    (NATIVE, "func: flicker(", "func: flickers(", "AU001"),
    (NATIVE, "CPU: flicker_cpu", "CPU: gleam_cpu", "NF613"),
    (NATIVE, "CPU: flicker_cpu", "CPU, Lazy: flicker_cpu", ""),
    (NATIVE, "tags: shiny", 'tags: "shiny', "YL"),
    (NATIVE, "CPU: gleam_cpu", "CPU: *kernel", "YL"),
    (NATIVE, "CPU: flicker_cpu", "CPU: &kernel flicker_cpu", ""),
    (NATIVE, "\n- func: flicker", "\n  func: flicker", "YL"),
    (NATIVE, "- func: glow(", "  - func: glow(", "YL"),
    (NATIVE, "gleam.out\n", "gleam.out  # oplens: ignore[NF0]\n", ""),
    (TAGS, "tag: shiny", "tag: glossy", "NF"),
    (MODEL, "NoCheck", "Unchecked", "NF005"),
    (KERNELS, "Level level", "double level", "NF612"),
    (KERNELS, "glow_cpu", "glow_gpu", "NF611"),
    (KERNELS, ", const Tensor& out", "", "NF612"),
    (KERNELS, "namespace at::native", "namespace at::lamp", "NF612"),
    (OTHERS, "Tensor shimmer", "using Depth = double;\nTensor shimmer", "NF612"),
    (OTHERS, "FLICKER(flicker)", "FLICKER(flutter)", "NF611"),
    (TYPES, "= int64_t", "= double", "NF612"),
    (TYPES, "using", "struct Depth {};\nusing", "NF612"),
    (TYPES, "Tensor op", "double op", "NF612"),
    (TYPES, "##_cpu", "##_gpu", "NF611"),
    (FORMULAS, "(grad, level)", "(grad, levle)", "DV"),
    (FORMULAS, "name: spark(", "name: flutter(", "NF"),
    (HELPERS, "glow_backward", "glow_backwards", "DV"),
    (SHIMS, "int64_t level", "double level", "NF631"),
    (LISTS, "{'aten", "{'aten.spark.out': {}, 'aten", "NF631"),
    ("oplens.toml", "# Nothing is set.", 'torch-version = "2.1"', ""),
    ("oplens.toml", "# Nothing is set.", 'ignore = ["NF612"]', ""),
]
OPTIONS = [
    *([], [NATIVE], [FORMULAS], [USES], ["--select", "NF611,DV"], ["--ignore", "NF61"]),
    *(["--format", name] for name in ("json", "sarif", "lintrunner")),
    *(
        ["--base", "HEAD"],
        ["--base", "HEAD", "--only-new"],
        ["--fix", "--unsafe-fixes"],
        ["--diff"],
    ),
]


@pytest.fixture
def project(tmp_path, monkeypatch):
    write(tmp_path / "project", PROJECT)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def check(project, capfd):
    """Checks the files with the cache and without, and gives what both say."""

    def run(files, words):
        write(project, files)
        status = _status(["check", *words])
        return status, capfd.readouterr(), [(project / name).read_text() for name in files]

    def both(files, *words):
        cached = run(files, words)
        assert cached == run(files, [*words, "--no-cache"])
        return cached[1].out

    return both


def edited(*edits):
    files = dict(PROJECT)
    for name, old, new, _ in edits:
        files[name] = files[name].replace(old, new, 1)
    return files


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_seen(check, edit):
    name, old, _, code = edit
    assert old in PROJECT[name]
    assert check(PROJECT) == ""
    for _ in range(2):
        assert code in " ".join(re.findall(r"\[(\w+)\]", check(edited(edit), "--strict")))


def test_seeded_edits_and_options(project, check):
    commit(project, PROJECT)
    random, applied = Random(SEED), []
    for _ in range(COUNT):
        applied = [each for each in applied if random.random() < 0.6] + [random.choice(EDITS)]
        check(edited(*applied), *random.choice(OPTIONS))


def test_a_foreach_operator_follows_its_lender(check):
    formula = (FORMULAS, "spark(Tensor self", "spark(Tensor self, int level", "")
    lenders = [
        (NATIVE, f"func: {name}(Tensor self", f"func: {name}(Tensor self, int level", "")
        for name in ("spark", "spark.out")
    ]
    assert "NF602" not in check(edited(formula))
    assert "NF602" in check(edited(formula, *lenders))


def test_families_keep_the_order_of_the_file(check):
    """The finding names the first operator with the kernel, whichever of the two was edited."""
    shared = (NATIVE, "CPU: gleam_cpu", "CPU: flicker_cpu", "")
    call = (FORMULAS, "at::shimmer(grad, 1)", "at::native::flicker_cpu(grad)", "")
    check(edited(shared, call))
    for name in ("gleam.out\n", "flicker.out\n"):
        remark = (NATIVE, name, name + "  # A remark.\n", "")
        assert "kernel of `flicker`" in check(edited(shared, call, remark), FORMULAS)


def test_only_the_edited_family_is_read(project, monkeypatch):
    """The first run is another process, whose sets have another order."""
    assert oplens(project, "check").returncode == 0
    write(project, edited((NATIVE, "flicker.out\n", "flicker.out  # A remark.\n", "")))
    read, read_family = [], CheckedAnalysis.read_family

    def noting(analysis, members):
        read.append(members[0].name)
        return read_family(analysis, members)

    monkeypatch.setattr(CheckedAnalysis, "read_family", noting)
    assert _status(["check", NATIVE, FORMULAS, USES]) == 0
    assert read == ["flicker"]


def test_a_rule_that_fails_clears_nothing(project, check, monkeypatch, rule_crashes, capfd):
    files = edited((NATIVE, LAST, LAST + GLOW, ""))
    write(project, files)
    with monkeypatch.context() as patch:
        patch.setattr(duplicates, "_namesakes", None)
        assert _status(["check"]) == 2
    rule_crashes.clear()
    capfd.readouterr()
    assert "NF501" in check(files)
