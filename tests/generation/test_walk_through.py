"""Follows docs/add-an-operator.md: saves its files, makes its edits and runs its commands."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import typing_extensions
import yaml

from tests.oracle.wheels import include_dir, torchgen_dir

PAGE = Path(__file__).parents[2] / "docs/add-an-operator.md"
BLOCK = re.compile(r"^([^\n]*)\n\n```(\w+)\n(.*?)^```$", re.M | re.S)
END = "--- end of command ---\n"


def environment_with_torch(folder, release):
    """What the page's `pip install` would leave, from the wheels that the tests keep."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    packages = [torchgen_dir(release) / "torchgen", include_dir(release).parent]
    for package in [*packages, Path(yaml.__file__).parent, Path(typing_extensions.__file__)]:
        (site / package.name).symlink_to(package)
    path = os.pathsep.join([str(folder / "bin"), os.path.dirname(sys.executable), os.defpath])
    return os.environ | {"VIRTUAL_ENV": str(folder), "PATH": path + os.pathsep + os.environ["PATH"]}


def edit(path, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


def replay(session, folder, environment):
    """One shell runs the block. Each command must print what the page shows."""
    steps = re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", session, re.M)
    script = "exec 2>&1\n" + "".join(f"{command}\nprintf %s '{END}'\n" for command, _ in steps)
    done = subprocess.run(
        ["sh", "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    for (command, shown), output in zip(steps, done.stdout.split(END)[:-1], strict=True):
        pattern = r"(?:.*\n)*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, output), f"$ {command}\n{output}"


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("nm")), reason="needs g++ and nm")
def test_the_walk_through_ends_in_a_compiled_kernel(tmp_path):
    (_, _, install), *blocks = BLOCK.findall(PAGE.read_text("utf-8"))
    environment = environment_with_torch(tmp_path / "env", re.search(r"\d+\.\d+", install)[0])
    folder = tmp_path / "work"
    folder.mkdir()
    for sentence, language, text in blocks:
        if language == "console":
            replay(text, folder, environment)
            continue
        path = folder / re.search(r"`([^`]+)`:$", sentence)[1]
        if language == "diff":
            edit(path, text)
        else:
            path.write_text(text)
    assert (folder / "Glow.o").exists()
