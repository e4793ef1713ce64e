"""The extension must start for each file that the server claims. Node runs its patterns."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.settings import Settings
from oplens.engine.workspace import Workspace
from tests.checking import SHARED, needs_shared

SIGNS = Path(__file__).parents[1] / "vscode-extension/src/signs.ts"
SCRIPT = """
import { readFileSync } from "node:fs";
import * as signs from "./signs.mts";
const startsFor = (path) => {
  const lines = readFileSync(path, "utf8").split("\\n");
  const shows = (kinds, count) => signs.showsKind(kinds, lines.slice(0, count).join("\\n"));
  if (path.endsWith(".py")) return shows(signs.PYTHON_KINDS, signs.PYTHON_LINES_SAMPLED);
  return signs.FILE_NAME.test(path) || shows(signs.KINDS, signs.LINES_SAMPLED);
};
console.log(JSON.stringify(process.argv.slice(2).filter(startsFor)));
"""
OURS = [
    "- op : glow\r\n  args : (Tensor x)\r\n",
    "- backward_op : glow_grad\n  args :\n    (Tensor x)\n",
    '- {"op": glow, "args": "(Tensor x)"}',
    "- op : glow\n  extra :\n    attrs : [bool use_lamp = false]\n",
    "- op: glow.out\n",
    "- op: glow\n  kernels:\n    - kernel_name: lamp::glow\n",
    "- func: aten::glow\n  inherits: aten::glow\n",
]
UNRELATED = [
    "- op: replace\n  path: /spec/args\n  value: (none)\n",
    "containers:\n  - name: web\n    args: [--port, '80']\n",
    "- op: resize\n  args: {width: 3}\n  inputs: {x: image}\n  extra: {attrs: [a]}\n",
    "jobs:\n  test:\n    steps:\n      - name: Test (unit)\n        run: make\n",
]


@pytest.fixture
def started_for(tmp_path):
    node = shutil.which("node")
    flags = subprocess.check_output([node, "--help"], text=True) if node else ""
    if "strip-types" not in flags:
        pytest.skip("needs Node 22.6 or later")
    shutil.copy(SIGNS, tmp_path / "signs.mts")
    (tmp_path / "run.mjs").write_text(SCRIPT)

    def run(paths):
        command = [node, "--experimental-strip-types", tmp_path / "run.mjs"]
        output = subprocess.check_output([*command, *(each.as_posix() for each in paths)])
        return [Path(each) for each in json.loads(output)]

    return run


def test_starts_for_operator_files_and_no_others(started_for, tmp_path):
    paths = [tmp_path / f"{index}.yaml" for index in range(len(OURS + UNRELATED))]
    for path, text in zip(paths, OURS + UNRELATED, strict=True):
        path.write_bytes(text.encode())
    assert started_for(paths) == paths[: len(OURS)]


@needs_shared
def test_starts_for_every_real_file_that_the_server_claims(started_for):
    workspace = Workspace(DIALECTS, Settings())
    files = [each for each in (SHARED / "data").rglob("*") if each.suffix in (".yaml", ".py")]
    claimed = [each for each in files if workspace.dialect(each)]
    assert len(claimed) > 50
    assert started_for(claimed) == claimed
