"""`oplens build` on an ExecuTorch kernel file, against the plain command."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.generation.test_backend_stubs import build, generated
from tests.oracle.executorch_wheel import TEMPLATES, executorch_dir
from tests.oracle.wheels import torchgen_dir

NATIVE = """\
- func: glow(Tensor self, int level) -> Tensor
  dispatch:
    CPU: glow_cpu
  autogen: glow.out
"""
GLOW = "- op: glow.out\n  kernels:\n    - arg_meta: null\n      kernel_name: lamp::glow_out\n"
SHIMMER = """\
- func: lamp::shimmer.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  kernels:
    - arg_meta: null
      kernel_name: lamp::shimmer_out
"""
FIELDS = {
    "NativeFunctions.h": "${nativeFunctions_declarations}",
    "RegisterCodegenUnboxedKernels.cpp": "${unboxed_kernels}",
    "RegisterSchema.cpp": "${schema_registrations}",
}


def write_checkout(folder):
    shutil.copytree(executorch_dir() / "executorch/codegen", folder / "codegen")
    (folder / "codegen/templates").mkdir()
    for name in TEMPLATES:
        text = f"// ${{generated_comment}}\n{FIELDS.get(name, '')}\n"
        (folder / "codegen/templates" / name).write_text(text)
    (folder / "native_functions.yaml").write_text(NATIVE)
    (folder / "functions.yaml").write_text(GLOW + SHIMMER)
    (folder / "custom_ops.yaml").write_text(SHIMMER)
    shutil.copy(torchgen_dir("2.13") / "torchgen/packaged/ATen/native/tags.yaml", folder)


@pytest.fixture
def checkout(tmp_path):
    write_checkout(tmp_path)
    return tmp_path


@pytest.mark.parametrize("kind", ["functions", "custom_ops"])
def test_the_files_are_those_of_the_plain_command(checkout, kind):
    words = ["-s", "codegen", "-d", "out", "--tags-path=tags.yaml"]
    words += ["--aten-yaml-path=native_functions.yaml", f"--{kind}_yaml_path={kind}.yaml"]
    paths = os.pathsep.join(map(str, (torchgen_dir("2.13"), executorch_dir())))
    environment = os.environ | {"PYTHONPATH": paths}
    plain = [sys.executable, "-B", "-m", "codegen.gen", *words]
    subprocess.run(plain, cwd=checkout, env=environment, check=True)
    expected = generated(checkout)
    shutil.rmtree(checkout / "out")
    done = build(checkout, file=f"{kind}.yaml")
    assert done.returncode == 0, done.stderr
    assert b"shimmer_out" in expected["NativeFunctions.h"]
    assert generated(checkout) == expected


@pytest.mark.parametrize(
    ("line", "check"),
    [
        ("        f: NativeFunction = unbox_kernel_entry[0]\n", "'shimmer' not in str(f.func)"),
        ("    cpu_fm = make_file_manager(options=options)\n", "'lamp' not in [each.namespace"
         " for each in native_functions]"),
        ("    def __call__(self, f: NativeFunction) -> str | None:\n", "    f.namespace != 'lamp'"),
    ],
)  # fmt: skip
def test_a_failure_that_no_rule_foresees_lands_on_its_entry(checkout, line, check):
    source = checkout / "codegen/gen.py"
    indent = line[: -len(line.lstrip())] + check[: -len(check.lstrip())]
    added = f"{line}{indent}assert {check.strip()}, 'too bright'\n"
    assert line in source.read_text()
    source.write_text(source.read_text().replace(line, added))
    done = build(checkout, file="functions.yaml")
    said = done.stdout + done.stderr
    assert done.returncode == 1
    assert all(each in said for each in ("functions.yaml:5:", "NF901", "too bright")), said


def test_an_installed_generator_serves_once_it_has_templates(checkout):
    environment = checkout / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (site,) = environment.glob("[Ll]ib/**/site-packages")
    (site / "ours.pth").write_text("\n".join(each for each in sys.path if "-packages" in each))
    shutil.move(checkout / "codegen/templates", checkout / "templates")
    shutil.move(checkout / "codegen", checkout / "elsewhere")

    def attempt():
        return build(checkout, "--python", environment, file="functions.yaml")

    assert "no ExecuTorch generator found" in attempt().stderr
    (site / "executorch").mkdir()
    shutil.move(checkout / "elsewhere", site / "executorch/codegen")
    assert "has no templates" in attempt().stderr
    shutil.move(checkout / "templates", site / "executorch/codegen")
    assert attempt().returncode == 0
    assert b"glow_out" in generated(checkout)["NativeFunctions.h"]


def test_a_selection_list_that_the_generator_refuses_is_skipped(checkout):
    (checkout / "functions.yaml").write_text("- op: glow.out\n- op: gleam.out\n")
    done = build(checkout, file="functions.yaml")
    assert done.returncode == 0
    assert "selection list" in done.stderr
