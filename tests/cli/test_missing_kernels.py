import json
import re

import pytest

from tests.cli.running import NATIVE, oplens, write

CHECKOUT = "aten/src/ATen/native/"
STRUCTURED = """\
- func: glow(Tensor self) -> Tensor
  structured_delegate: glow.out
- func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU, CUDA: glow_out
"""


def entry(name="glow", **kernels):
    lines = "".join(f"    {key}: {kernel}\n" for key, kernel in kernels.items())
    return f"- func: {name}(Tensor self) -> Tensor\n  dispatch:\n{lines}"


def source(*names):
    functions = "".join(f"Tensor {name}(const Tensor& self) {{ return self; }}\n" for name in names)
    return f"namespace at::native {{\n{functions}}}\n"


def missing(folder, files):
    write(folder, files)
    path = next(name for name in files if name.endswith(NATIVE))
    result = oplens(folder, "check", "--format", "github", path)
    assert result.returncode in (0, 1), result.stderr
    return re.findall(r"no C\+\+ source defines [^`]*`(\w+)`", result.stdout)


@pytest.mark.parametrize(
    ("yaml", "cpp"),
    [("", ""), ("", "cuda/"), (CHECKOUT, "aten/src/ATen/cuda/"), ("yaml/native/", "src/ATen/")],
)
def test_sources_are_found_around_the_file(tmp_path, yaml, cpp):
    files = {
        yaml + NATIVE: entry(CPU="glow_cpu", CUDA="glow_cuda"),
        cpp + "a.cu": source("glow_cuda"),
    }
    assert missing(tmp_path, files) == ["glow_cpu"]


def test_the_fix_takes_only_a_name_that_is_a_slip_away(tmp_path):
    text = entry(CPU="glwo_cpu", CUDA="glow_cuda")
    write(tmp_path, {NATIVE: text, "Glow.cpp": source("glow_cpu")})
    oplens(tmp_path, "check", "--fix", "--unsafe-fixes", NATIVE)
    assert (tmp_path / NATIVE).read_text() == text.replace("glwo", "glow")


@pytest.mark.parametrize(
    ("cpp", "expected"),
    [
        ("TORCH_META_FUNC(glow)(T a) {}\nTORCH_IMPL_FUNC(glow_out)(T a) {}", []),
        ("void structured_glow::meta(T a) {}\nvoid structured_glow_out::impl(T a) {}", []),
        ("TORCH_IMPL_FUNC(glow_out)(T a) {}", ["glow"]),
        ("TORCH_META_FUNC(glow)(T a) {}\nTensor& glow_out(T a) {}", ["glow_out"]),
    ],
)
def test_structured_operators(tmp_path, cpp, expected):
    assert missing(tmp_path, {NATIVE: STRUCTURED, "a.cpp": source() + cpp}) == expected


@pytest.mark.parametrize(
    "others",
    [
        {},
        {"main.cpp": "int main() {}\nint glow_cpu(int a) { return a; }"},
        {"a.cpp": source("glow_cpu") + "#define MAKE(n) Tensor n##_cuda(T a) {}\nMAKE(glow)"},
        {"a.cpp": source("glow_cpu") + "DEFINED_ELSEWHERE(glow)\n"},
    ],
)
def test_silence_without_sources_or_certainty(tmp_path, others):
    assert missing(tmp_path, {NATIVE: entry(CPU="glow_cpu", CUDA="glow_cuda"), **others}) == []


def test_templates_and_headers_are_not_sources(tmp_path):
    files = {"aten/src/ATen/templates/A.cpp": source("halo"), CHECKOUT + "B.h": source("aura")}
    assert missing(tmp_path, {CHECKOUT + NATIVE: entry(CPU="glow_cpu"), **files}) == []


def test_generated_kernels_need_no_definition(tmp_path):
    text = entry(CPU="glow_cpu") + "  autogen: glow.out\n"
    assert missing(tmp_path, {NATIVE: text, "a.cpp": source("glow_cpu")}) == []


@pytest.mark.parametrize(
    ("key", "count", "cpp"),
    [("CPU", 30, "a.cpp"), ("CPU", 15, "a.cpp"), ("XPU", 15, "a.cpp"), ("CPU", 3, "tests/a.cpp")],
)
def test_a_copy_with_few_of_its_sources_is_left_alone(tmp_path, key, count, cpp):
    device = key.lower()
    text = "".join(entry(f"glow{n}", **{key: f"glow{n}_{device}"}) for n in range(count))
    assert missing(tmp_path, {NATIVE: text, cpp: source(f"glow0_{device}")}) == []


@pytest.mark.parametrize(
    ("count", "cpp", "warnings"), [(3, "a.cpp", 2), (15, "a.cpp", 0), (3, "tests/a.cpp", 0)]
)
def test_executorch_kernels_are_missed_only_in_their_own_sources(tmp_path, count, cpp, warnings):
    text = "".join(
        f"- func: lamp::glow{n}.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"
        f"  kernels:\n    - arg_meta: null\n      kernel_name: lamp::glow{n}_out\n"
        for n in range(count)
    )
    write(tmp_path, {"custom_ops.yaml": text, cpp: source("glow0_out").replace("at::", "lamp::")})
    result = oplens(tmp_path, "check", "--format", "json", "--ignore", "ET091", "custom_ops.yaml")
    assert [each["code"] for each in json.loads(result.stdout)] == ["ET090"] * warnings


def test_a_checkout_holds_only_some_kernels_of_an_external_backend(tmp_path):
    text = entry(XPU="glow_xpu") + entry("halo", XPU="halo_xpu") + entry("aura", XPU="aarua_xpu")
    files = {CHECKOUT + NATIVE: text, CHECKOUT + "a.cpp": source("glow_xpu", "arua_xpu")}
    assert missing(tmp_path, files) == ["aarua_xpu"]


def test_a_backend_project_borrows_all_but_its_own_kernels(tmp_path):
    text = entry(XPU="glow_xpu") + entry("halo", XPU="halo_xpu") + entry("aura", XPU="aura")
    text += "- func: shimmer(Tensor self) -> Tensor\n"
    assert missing(tmp_path, {NATIVE: text, "a.cpp": source("glow_xpu")}) == ["halo_xpu"]
