"""Installed as users install it: outside the checkout, and with no torch."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomli
from packaging.requirements import Requirement

from tests.oracle.wheels import packaged_text

ROOT = Path(__file__).resolve().parents[1]
UV = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)
PIP = [sys.executable, "-m", "pip"]


def run(folder, *command, status=0):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, encoding="utf-8", timeout=600
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def built_wheel(folder):
    if UV:
        run(folder, UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    else:
        run(folder, *PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("oplens-*.whl")
    return wheel


def git_url(folder):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs git and a clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_installed_command_checks_the_real_file(source, tmp_path):
    requirement = source(tmp_path)
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "venv")
    python, oplens = tmp_path / "venv/bin/python", tmp_path / "venv/bin/oplens"
    installer = [UV, "pip", "install", "--python", python]
    run(tmp_path, *(installer if UV else [*PIP, "--python", python, "install"]), requirement)
    assert list(tmp_path.glob("venv/lib/*/site-packages/oplens/__init__.py"))
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch*"))
    run(tmp_path, python, "-c", "import oplens.lsp.session, oplens_codegen")

    path, real = tmp_path / "native_functions.yaml", packaged_text("2.13", "native_functions.yaml")
    check = [oplens, "check", "--torch-version", "2.13", "--format", "json", path.name]
    path.write_text(real, "utf-8")
    assert {each["severity"] for each in json.loads(run(tmp_path, *check))} <= {"warning"}

    path.write_text(real + "- func: glow(Tensr self) -> Tensor\n", "utf-8")
    found = json.loads(run(tmp_path, *check, status=1))
    errors = [(each["code"], each["line"]) for each in found if each["severity"] == "error"]
    assert errors == [("NF104", real.count("\n") + 1)]


@pytest.mark.parametrize(
    ("python", "system", "machine", "has_wheel"),
    [
        ("CPython 3.10", "linux", "x86_64", True),
        ("CPython 3.14", "linux", "aarch64", True),
        ("CPython 3.12", "darwin", "arm64", True),
        ("CPython 3.12", "win32", "AMD64", True),
        ("CPython 3.12", "win32", "ARM64", False),
        ("CPython 3.12", "linux", "ppc64le", False),
        ("CPython 3.12", "freebsd14", "amd64", False),
        ("CPython 3.15", "linux", "x86_64", False),
        ("PyPy 3.11", "linux", "x86_64", False),
    ],
)
def test_the_c_parser_is_required_only_where_it_has_a_wheel(python, system, machine, has_wheel):
    needed = tomli.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    (parser,) = [each for each in map(Requirement, needed) if each.name == "ruamel.yaml.clib"]
    implementation, version = python.split()
    environment = {
        "platform_python_implementation": implementation,
        "python_version": version,
        "sys_platform": system,
        "platform_machine": machine,
    }
    assert parser.marker.evaluate(environment) == has_wheel
