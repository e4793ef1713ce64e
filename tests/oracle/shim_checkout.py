"""A small PyTorch checkout, whose C shim headers are written and verified by its real torchgen."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.oracle.wheels import RELEASES, torchgen_dir

NATIVE = "aten/src/ATen/native/native_functions.yaml"
LISTS = "torchgen/aoti/fallback_ops.py"
HEADERS = "torch/csrc/inductor/aoti_torch/generated"


class ShimCheckout:
    def __init__(self, root, version):
        self.root, self.native, self.lists = root, root / NATIVE, root / LISTS
        package = torchgen_dir(version) / "torchgen"
        ignored = shutil.ignore_patterns("__pycache__", "ATen")
        shutil.copytree(package, root / "torchgen", ignore=ignored)
        shutil.copytree(package / "packaged/ATen", root / "aten/src/ATen")
        (root / "version.txt").write_text(f"{RELEASES[version]}a0\n")
        self._flags = ["--xpu"] if '"--xpu"' in (package / "gen.py").read_text("utf-8") else []
        self._worker = subprocess.Popen(
            [sys.executable, "-B", str(Path(__file__).with_name("shim_worker.py"))],
            cwd=root,
            env={**os.environ, "PYTHONPATH": str(root)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def refusal(self, *arguments):
        """torchgen's error, or nothing."""
        print(json.dumps([*self._flags, *arguments]), file=self._worker.stdin, flush=True)
        return json.loads(self._worker.stdout.readline())

    def update_headers(self):
        assert self.refusal("--update-aoti-c-shim") == ""

    def close(self):
        self._worker.communicate()
