"""`oplens build` on a backend file, against the plain command."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.cli.running import oplens
from tests.codegen.test_stubs import run as run_program
from tests.lsp.building import GLOW, contents
from tests.oracle.wheels import include_dir, torchgen_dir

BACKEND = "backend: XLA\ncpp_namespace: gleam\nsupported:\n  - glow\nautograd:\n  - shimmer\n"
STUBS = {"XLANativeFunctions.h", "RegisterXLA.cpp", "RegisterAutogradXLA.cpp"}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "native_functions.yaml").write_text(GLOW)
    (tmp_path / "gleam.yaml").write_text(BACKEND)
    return tmp_path


def build(project, *words, file="gleam.yaml", root=None):
    root = root or torchgen_dir("2.13")
    command = [sys.executable, "-m", "oplens", "build", file, "--out", "out", "--torchgen", root]
    return subprocess.run([*command, *words], cwd=project, capture_output=True, text=True)


def generated(project):
    return {name: data for name, data in contents(project / "out").items() if name[0] != "."}


def checkout(project, release):
    root = project / "checkout"
    shutil.copytree(torchgen_dir(release) / "torchgen", root / "torchgen")
    shutil.copytree(root / "torchgen/packaged/ATen", root / "aten/src/ATen")
    shutil.copy(project / "native_functions.yaml", root / "aten/src/ATen/native")
    return root


@pytest.mark.parametrize("release", ["2.1", "2.9", "2.13"])
def test_the_files_are_those_of_the_plain_command(project, release):
    plain = [sys.executable, "-m", "torchgen.gen_backend_stubs", "-s", project / "gleam.yaml"]
    subprocess.run([*plain, "-o", project / "out"], cwd=checkout(project, release), check=True)
    expected = generated(project)
    shutil.rmtree(project / "out")
    done = build(project, root=torchgen_dir(release))
    assert done.returncode == 0, done.stderr
    assert expected.keys() == STUBS
    assert generated(project) == expected


def test_only_a_change_of_meaning_builds_again(project):
    build(project)
    (project / "gleam.yaml").write_bytes(f"\ufeff# é\n{BACKEND}".replace("\n", "\r\n").encode())
    assert "up to date" in build(project).stderr
    assert "0 files written" in build(project, "--force").stderr
    (project / "other.yaml").write_text(GLOW.replace("level", "depth"))
    assert build(project, "--aten", "other.yaml").returncode == 0
    assert b"int64_t depth" in generated(project)["XLANativeFunctions.h"]
    (project / "gleam.yaml").write_text(BACKEND.partition("autograd")[0])
    assert f"removed {os.path.join('out', 'RegisterAutogradXLA.cpp')}" in build(project).stdout


def test_stubs_and_aten_share_a_folder(project):
    for file in ("gleam.yaml", "native_functions.yaml"):
        assert build(project, file=file).returncode == 0
    assert "up to date" in build(project).stderr
    assert build(project, "--force").returncode == 0
    assert generated(project).keys() >= STUBS | {"Functions.h"}


def test_a_missing_kernel_does_not_stop_the_build(project):
    kernel = "at::Tensor XLANativeFunctions::glow(const at::Tensor& self) {}"
    (project / "Kernels.cpp").write_text(f"namespace gleam {{\n{kernel}\n}}\n")
    assert "BK040" in oplens(project, "check", "gleam.yaml", "--torch-version", "2.13").stdout
    assert build(project).returncode == 0


def test_an_unknown_operator_stops_the_build(project):
    (project / "gleam.yaml").write_text(BACKEND.replace("glow", "glwo"))
    done = build(project)
    assert done.returncode == 1
    assert "gleam.yaml:4:5" in done.stdout
    assert "NF901" not in done.stdout
    assert not (project / "out").exists()


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (
            "dest.compute_native_function_declaration = lambda f, _: "
            "1 / 0 if str(f.func.name) == 'shimmer' else []",
            "gleam.yaml:6:5",
        ),
        ("gen_dispatcher_registrations = lambda *_: 1 / 0", "gleam.yaml:1:1"),
    ],
)
def test_a_failure_that_no_rule_foresees_is_placed(project, change, place):
    root = checkout(project, "2.13")
    with (root / "torchgen/gen_backend_stubs.py").open("a") as source:
        source.write(f"\n{change}\n")
    done = build(project, root=root)
    assert done.returncode == 1
    assert f"{place}: error[NF901]: torchgen failed: ZeroDivisionError" in done.stdout


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("nm")), reason="needs g++ and nm")
def test_a_kernel_stub_defines_what_the_generated_class_declares(project):
    build(project)
    (header,) = project.rglob("XLANativeFunctions.h")
    stub = run_program(sys.executable, "-m", "oplens", "stub", "glow", "gleam.yaml", cwd=project)
    (project / "Glow.cpp").write_text(stub)
    folders = ("-I", header.parent, "-isystem", include_dir("2.13"))
    run_program("g++", "-std=c++20", "-c", "Glow.cpp", *folders, cwd=project)
    symbols = run_program("nm", "--demangle", "--defined-only", "Glow.o", cwd=project)
    assert " T gleam::XLANativeFunctions::glow(at::Tensor const&" in symbols
