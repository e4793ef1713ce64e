"""Stubs of Paddle's InferMeta functions, kernels and registrations."""

import os
import shutil
import subprocess

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.cli.running import assert_refused, oplens, write
from tests.lsp.clients import LITERALS, client
from tests.lsp.editor import Tab, until
from tests.lsp.paddle_checkout import FILES, INFERMETA, KERNELS, OPS, YAML
from tests.lsp.test_actions import actions, edited
from tests.lsp.test_stubs import execute

ENTRY = """
- op : soft_dim
  args : (Tensor x, IntArray shape, Scalar level, str mode, int[] axes, bool class)
  output : Tensor(out), Tensor[](parts){axes.size()}
  infer_meta :
    func : SoftDimInferMeta
    param : [x, shape, axes, axes, -1, true]
  kernel :
    func : soft_dim
"""
WITH_ENTRY = FILES | {OPS: FILES[OPS] + ENTRY}
NEW_FILE = KERNELS + "cpu/soft_dim_kernel.cc"
PADDLE = os.environ.get("OPLENS_TEST_PADDLE")


def apply(editor, folder, edit):
    """To the files on disk."""
    changes = dict(edit.changes or {})
    for each in edit.document_changes or ():
        if isinstance(each, types.CreateFile):
            (folder / to_fs_path(each.uri)).touch()
        else:
            changes[each.text_document.uri] = each.edits
    for uri, edits in changes.items():
        path = folder / to_fs_path(uri)
        path.write_bytes(edited(Tab(editor, uri, path.read_bytes().decode()), edits).encode())
    return types.ApplyWorkspaceEditResult(True)


async def opened(start, folder, files=WITH_ENTRY):
    write(folder, files)
    supports = client(codeAction=LITERALS)
    creating = types.WorkspaceEditClientCapabilities(resource_operations=["create"])
    supports.workspace = types.WorkspaceClientCapabilities(True, creating)
    features = {types.WORKSPACE_APPLY_EDIT: lambda params: apply(editor, folder, params.edit)}
    editor = await start(client=supports, features=features)
    tab = await editor.open(folder / OPS)
    await until(lambda: tab.diagnostics)
    return tab


async def write_all(start, folder):
    tab = await opened(start, folder)
    (action,) = [each for each in await actions(tab, "soft_dim") if "C++ stubs" in each.title]
    await execute(tab.editor, action.command, *action.arguments)
    await until(lambda: (folder / NEW_FILE).exists() and (folder / NEW_FILE).read_text())
    assert "SoftDimInferMeta" in (folder / INFERMETA / "unary.cc").read_text()


def assert_clean(folder):
    result = oplens(folder, "check", "--strict", "--select", "PD06", YAML)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_command_line_says_where_each_part_goes(tmp_path):
    write(tmp_path, WITH_ENTRY)
    text = oplens(tmp_path, "stub", "soft_dim", OPS).stdout
    declaration, definition, kernel = text.split("\n// ")
    assert declaration.startswith("// Add to infermeta/unary.h:") and "parts);" in declaration
    assert definition.startswith("Add to infermeta/unary.cc:") and "parts) {" in definition
    assert "axes2,\n    int value5,\n    bool value6," in definition
    assert kernel.startswith("In a new file, soft_dim_kernel.cc:")
    assert kernel.index("} // namespace phi") < kernel.index("PD_REGISTER_KERNEL(")


def test_only_what_is_missing_is_written(tmp_path):
    halo = KERNELS + "cpu/halo_kernel.cc"
    files = FILES | {halo: FILES[halo].partition("PD_REGISTER")[0]}
    write(tmp_path, files)
    notes = oplens(tmp_path, "stub", "glow_grad", OPS).stdout.splitlines()
    assert len(notes) == 2 and all(each.endswith(" already.") for each in notes)
    text = oplens(tmp_path, "stub", "halo", OPS).stdout
    assert text.startswith("// Add to cpu/halo_kernel.cc:") and "void" not in text
    assert "PD_REGISTER_KERNEL(halo, CPU, ALL_LAYOUT, phi::HaloKernel, float, double) {}" in text


def test_outside_a_checkout_and_refusals(tmp_path):
    broken = ENTRY.replace("bool class)", "bool")
    write(tmp_path, {"ops.yaml": FILES[OPS] + broken})
    glow, halo = (oplens(tmp_path, "stub", name, "ops.yaml").stdout for name in ("glow", "halo"))
    assert "to paddle/phi/infermeta/unary.h" in glow and glow.count("void GlowInferMeta(") == 2
    assert "void HaloKernel(" in halo and "void UnchangedInferMeta" not in halo
    assert_refused(oplens(tmp_path, "stub", "glwo", "ops.yaml"), "did you mean `glow`")
    assert_refused(oplens(tmp_path, "stub", "soft_dim", "ops.yaml"), "first correct")


async def test_the_editors_command_satisfies_the_rules(start, tmp_path):
    await write_all(start, tmp_path)
    assert_clean(tmp_path)
    assert (tmp_path / INFERMETA / "unary.h").read_text().count("namespace phi {") == 1


async def test_the_fixes_satisfy_the_rules_and_keep_line_ends(start, tmp_path):
    files = {name: text.replace("\n", "\r\n") for name, text in WITH_ENTRY.items()}
    tab = await opened(start, tmp_path, files)
    for found in [each for each in tab.diagnostics if each.code in ("PD060", "PD061")]:
        context = types.CodeActionContext([], ["quickfix"])
        fix, *_ = await tab.ask(types.TEXT_DOCUMENT_CODE_ACTION, range=found.range, context=context)
        assert fix.title.startswith("Write a stub of")
        apply(tab.editor, tmp_path, fix.edit)
    assert_clean(tmp_path)
    assert b"\n" not in (tmp_path / INFERMETA / "unary.cc").read_bytes().replace(b"\r\n", b"")


async def test_a_cpp_file_gets_its_own_part_at_the_cursor(start, tmp_path):
    tab = await opened(start, tmp_path)
    for name, wanted, unwanted in [
        (INFERMETA + "unary.h", "void SoftDimInferMeta(", "PADDLE_THROW"),
        (KERNELS + "cpu/halo_kernel.cc", "PD_REGISTER_KERNEL(", "InferMeta"),
    ]:
        position = {"line": 0, "character": 0}
        target = {"uri": (tmp_path / name).as_uri(), "text": FILES[name], "position": position}
        edits = await execute(tab.editor, "oplens.stubEdits", tab.uri, "soft_dim", target)
        text = "".join(each["newText"] for each in edits)
        assert wanted in text and unwanted not in text
        assert "infermeta/unary.cc" in tab.editor.pop_ups[-1]


@pytest.mark.skipif(not (PADDLE and shutil.which("g++")), reason="needs OPLENS_TEST_PADDLE and g++")
async def test_they_compile_against_paddles_headers(start, tmp_path):
    await write_all(start, tmp_path)
    both = "".join(f'#include "{name}"\n' for name in (INFERMETA + "unary.cc", NEW_FILE))
    command = ["g++", "-std=c++17", "-fsyntax-only", "-w", "-I.", f"-I{PADDLE}", "-xc++", "-"]
    result = subprocess.run(command, input=both, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
