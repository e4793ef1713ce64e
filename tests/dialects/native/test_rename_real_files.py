"""Renames in PyTorch's own files, judged by torchgen. `pytest -s` shows the refusals."""

import os
import random
import subprocess
import sys

from oplens.engine.edit.edits import spliced
from oplens.engine.errors import UserError
from oplens_grammar.text import Buffer
from tests.checking import workspace_with
from tests.oracle.wheels import packaged_text, torchgen_dir

VERSION = "2.13"
WANTED = 50
LOAD = """
from torchgen import gen
from torchgen.packaged.autograd.load_derivatives import load_derivatives
functions = gen.parse_native_yaml("native_functions.yaml", "tags.yaml").native_functions
gen.get_grouped_native_functions(functions)
views = gen.get_grouped_by_view_native_functions(functions)
derivatives, _ = load_derivatives("derivatives.yaml", "native_functions.yaml", "tags.yaml")
print(len(functions), sum(bool(getattr(each, "view_copy", 0)) for each in views), len(derivatives))
"""


def start_torchgen(folder, files):
    folder.mkdir()
    for path, buffer in files.items():
        (folder / path.name).write_bytes(buffer.text.encode())
    environment = {**os.environ, "PYTHONPATH": str(torchgen_dir(VERSION))}
    command = [sys.executable, "-c", LOAD]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)


def real_files():
    workspace, path = workspace_with(packaged_text(VERSION, "native_functions.yaml"), VERSION)
    for name in ("derivatives.yaml", "tags.yaml"):
        workspace.files.open[path.with_name(name)] = Buffer(packaged_text(VERSION, name))
    return workspace, path


def rename_at_random(workspace, path, chance, sort, new_name):
    """Returns the reason if it is refused."""
    analysis, files = workspace.analysis(path), workspace.files.open
    operator = chance.choice([each for each in analysis.all_entries() if each.schema.arguments])
    named = operator.schema if sort == "operator" else chance.choice(operator.schema.arguments)
    offset = operator.in_signature(named.name_span).resolve(analysis.document).start
    try:
        edits = workspace.features(path).rename(offset, new_name).edits
    except UserError as error:
        return f"{sort} {operator.name}: {error}"
    for changed in {edit.path for edit in edits}:
        own = [edit for edit in edits if edit.path == changed]
        files[changed] = Buffer(spliced(files[changed].text, own))
    assert new_name in files[path].text
    return None


def test_torchgen_accepts_random_renames(tmp_path):
    workspace, path = real_files()
    before = start_torchgen(tmp_path / "before", workspace.files.open)
    chance = random.Random(6)
    for sort in ("operator", "argument"):
        done, refusals = 0, []
        while done < WANTED:
            reason = rename_at_random(workspace, path, chance, sort, f"glow{sort}{done}x")
            refusals += [reason] if reason else []
            done += not reason
            assert len(refusals) < WANTED, refusals
        print(f"{len(refusals)} refused", *refusals, sep="\n")
    assert "glowargument" in workspace.files.open[path.with_name("derivatives.yaml")].text
    after = start_torchgen(tmp_path / "after", workspace.files.open)
    counts = [each.communicate()[0] for each in (before, after)]
    assert (before.returncode, after.returncode) == (0, 0)
    assert counts[0] == counts[1]
