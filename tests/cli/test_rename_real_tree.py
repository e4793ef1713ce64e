"""A rename in a copy of a PyTorch checkout, judged by that checkout's own generators."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.cli.running import COMMAND, environment, findings
from tests.cli.test_rename import YAML, listed

CHECKOUT = os.environ.get("OPLENS_TEST_PYTORCH")
OLD, NEW = "hardshrink", "firmshrink"
OLD_NAME = re.compile(rf"(?<![A-Za-z0-9]){OLD}(?![A-Za-z0-9])".encode())
TAGS = "aten/src/ATen/native/tags.yaml"
GENERATORS = [
    ["torchgen.gen", "-s", "aten/src/ATen", "-d", "{out}", "--generate", "headers"],
    ["tools.autograd.gen_autograd", YAML, TAGS, "{out}", "tools/autograd"],
]

pytestmark = pytest.mark.skipif(not CHECKOUT, reason="set OPLENS_TEST_PYTORCH to a checkout")


def link_or_copy(source, target):
    """A link is safe, since oplens replaces a file and never writes into it."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def lines_with_old_name(root):
    found = set()
    for path in root.rglob("*"):
        data = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
        if OLD.encode() in data and b"\0" not in data:
            name, lines = path.relative_to(root).as_posix(), enumerate(data.splitlines(), 1)
            found |= {f"{name}:{number}" for number, line in lines if OLD_NAME.search(line)}
    return found


def tally(root, names):
    return Counter((each["path"], each["code"]) for each in findings(root, *names))


def test_generators_run_and_every_remaining_line_was_listed(tmp_path):
    root, out = tmp_path / "pytorch", tmp_path / "out"
    skipped = shutil.ignore_patterns(".git", "third_party", "build", "__pycache__")
    shutil.copytree(CHECKOUT, root, symlinks=True, ignore=skipped, copy_function=link_or_copy)
    holders = {each.partition(":")[0] for each in lines_with_old_name(root)}
    checked = ["aten/src/ATen/native", "tools/autograd", "torch/_refs", "torch/_decomp"]
    before = tally(root, checked)

    command = [COMMAND, "rename", OLD, NEW]
    result = subprocess.run(command, cwd=root, env=environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    print(result.stderr)
    assert listed(result.stdout) == lines_with_old_name(root)
    assert not tally(root, checked) - before
    assert all(NEW.encode() not in Path(CHECKOUT, each).read_bytes() for each in holders)
    kernels = (root / "aten/src/ATen/native/Activation.cpp").read_text("utf-8")
    for macro in (f"META_FUNC({NEW})", f"IMPL_FUNC({NEW}_out)", f"META_FUNC({OLD}_backward)"):
        assert macro in kernels

    for words in GENERATORS:
        command = [sys.executable, "-B", "-m", *(each.format(out=out) for each in words)]
        subprocess.run(command, cwd=root, check=True)
    assert f"structured_{NEW}_out " in (out / "NativeFunctions.h").read_text("utf-8")
    assert "FirmshrinkBackward0" in (out / "Functions.cpp").read_text("utf-8")
