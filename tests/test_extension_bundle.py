"""The server inside the .vsix, which must run on the oldest Python with nothing installed."""

import os
import subprocess
import sys
import zipfile
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.lsp.samples import MISSPELT
from tests.lsp.test_wire import EXIT, OPEN, SHUTDOWN, START, change

VSIX = os.environ.get("OPLENS_TEST_VSIX")
OLDEST = {"python_version": "3.10", "python_full_version": "3.10.0", "extra": ""}

pytestmark = pytest.mark.skipif(not VSIX, reason="needs the path of a .vsix in OPLENS_TEST_VSIX")


@pytest.fixture
def extension(tmp_path):
    with zipfile.ZipFile(VSIX) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "extension"


def test_the_oldest_python_may_run_each_package_and_lacks_none(extension):
    found = distributions(path=[str(extension / "bundled")])
    bundled = {canonicalize_name(each.name): each for each in found}
    assert {"oplens", "packaging", "tomli"} <= bundled.keys()
    for name, package in bundled.items():
        assert "3.10.0" in SpecifierSet(package.metadata.get("Requires-Python", "")), name
        for needed in map(Requirement, package.requires or ()):
            if not needed.marker or needed.marker.evaluate(OLDEST):
                assert bundled[canonicalize_name(needed.name)].version in needed.specifier


@pytest.mark.parametrize("has_c_parser", [True, False])
def test_it_serves_with_only_the_standard_library(extension, has_c_parser):
    if not has_c_parser:
        for path in extension.glob("bundled/_ruamel_yaml.*"):
            path.unlink()
    command = [sys.executable, "-I", "-S", extension / "launch_server.py", "server"]
    session = START + OPEN + change(2, text=MISSPELT) + SHUTDOWN + EXIT
    done = subprocess.run(command, input=session, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"mehtod" in done.stdout
