"""The extension must start for each file that the server claims. Node runs its patterns."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.workspace.settings import Settings
from tests.checking import SHARED, needs_shared
from tests.cli.running import write
from tests.look_alikes import IN_THEIR_PLACE, UNRELATED

SIGNS = Path(__file__).parents[1] / "vscode-extension/src/signs.ts"
SCRIPT = """
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as signs from "./signs.mts";
const startsFor = (path) => {
  const lines = readFileSync(path, "utf8").split("\\n");
  const shows = (kinds, count) => signs.showsKind(kinds, lines.slice(0, count).join("\\n"));
  if (path.endsWith(".py") && signs.showsAny(signs.PYTHON_SIGNS, lines.join("\\n"))) return true;
  if (path.endsWith(".cpp")) return signs.showsAny(signs.CPP_SIGNS, lines.join("\\n"));
  if (path.endsWith(".py")) return shows(signs.PYTHON_KINDS, signs.PYTHON_LINES_SAMPLED);
  const textOf = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");
  const isInPlace = signs.isInPlace(path, (name) => textOf(join(dirname(path), name)));
  return isInPlace || shows(signs.KINDS, signs.LINES_SAMPLED);
};
console.log(JSON.stringify(process.argv.slice(2).filter(startsFor)));
"""
OURS = [
    "- op : glow\r\n  args : (Tensor x)\r\n",
    "- backward_op : glow_grad\n  args :\n    (Tensor x)\n",
    '- {"op": glow, "args": "(Tensor x)"}',
    "- op : glow\n  extra :\n    attrs : [bool use_lamp = false]\n",
    "- op: glow.out\n",
    "aten:\n  - func: glow.out\n",
    "- func: glow.out\n  dispatch:\n    PrivateUse1: glow_out\n",
    "- tag: glowing\n  desc: The operator emits light.\n",
    "- op: glow\n  kernels:\n    - kernel_name: lamp::glow\n",
    "- func: aten::glow\n  inherits: aten::glow\n",
]
CUSTOM_PYTHON = [
    "from torch.library import Library\n",
    "from torch import library\n",
    "y = torch.ops.lamp.glow(x)\n",
    'from .lamp import LAMP\nLAMP.define(\n    "glow(Tensor x) -> Tensor"\n)\n',
    '@register_fake("lamp::glow")\ndef _(x): ...\n',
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
    ours = {f"{index}.yaml": text for index, text in enumerate(OURS)}
    ours |= dict.fromkeys(IN_THEIR_PLACE, "") | {"phi/ops.yaml": OURS[0], "phi/backward.yaml": ""}
    ours |= {"a.py": "\n" * 3000 + "torch.ops.aten.glow", "a.cpp": "#include <ATen/ops/glow.h>"}
    ours |= {f"{index}.py": text for index, text in enumerate(CUSTOM_PYTHON)}
    ours |= {"b.cpp": "STABLE_TORCH_LIBRARY_IMPL(lamp, CPU, m) {}"}
    write(tmp_path, ours | UNRELATED)
    paths = [tmp_path / name for name in ours | UNRELATED]
    assert started_for(paths) == paths[: len(ours)]


@needs_shared
def test_starts_for_every_real_file_that_the_server_claims(started_for):
    workspace = Host(DIALECTS, Settings())
    files = [each for each in (SHARED / "data").rglob("*") if each.suffix in (".yaml", ".py")]
    claimed = [each for each in files if workspace.dialect(each)]
    assert len(claimed) > 50
    assert started_for(claimed) == claimed
