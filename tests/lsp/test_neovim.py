"""The set-up of docs/editors.md, in a real Neovim."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.oracle.wheels import torchgen_dir

NVIM = shutil.which("nvim")
SCRIPT = Path(__file__).with_name("neovim.lua")
MANUAL = Path(__file__).parents[2] / "docs/editors.md"
TEXT = """\
- {func: "glow(Tensor self, str s='é😀', int[2] size=1) -> Tensor", variants: %s}
- func:%s halo(Tensor self) -> Tensor
"""
ADDED = """\
  dispatch:
    CPU: halo_cpu
- func: my_op(Tensor self) -> Tensor
  variants: function, method
  dispatch:
    CPU: my_op_cpu
    CUDA: my_op_cuda
  autogen: my_op.out
"""


@pytest.mark.skipif(not NVIM, reason="needs Neovim 0.11 or later, as `nvim` on PATH")
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_session_with_non_ascii_text(native, tmp_path, line_end):
    native.write_text(TEXT % ("mehtod", "  "), "utf-8", newline=line_end)
    (tmp_path / "oplens.toml").write_text(f"torchgen = '{torchgen_dir('2.13')}'\n")
    (tmp_path / "setup.lua").write_text(
        "".join(re.findall(r"```lua\n(.*?)```", MANUAL.read_text("utf-8"), re.S))
    )
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [NVIM, "--headless", "--clean", "-n", "-S", SCRIPT],
        cwd=tmp_path,
        env=os.environ | homes | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads((tmp_path / "seen.json").read_text("utf-8"))
    assert seen["diagnostic"] == "mehtod"
    assert "int[2]" in "\n".join(seen["hover"])
    assert "halo_cpu" in seen["header"]
    expected = TEXT % ("method, device_check: NoCheck", "") + ADDED
    assert native.read_bytes().decode() == expected.replace("\n", line_end)
