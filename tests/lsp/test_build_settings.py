"""Who may switch a build on, and what the server says when it cannot build."""

import shutil

import pytest
from lsprotocol import types

from tests.lsp.building import GLOW, descendants, needs_proc, python, save, settings, write_project
from tests.lsp.editor import until
from tests.oracle.wheels import torchgen_dir


@pytest.fixture
def mark(tmp_path, native):
    """Exists once any code of the repository has run."""
    path = tmp_path / "ran"
    code = f"open({str(path)!r}, 'w').close()\n"
    write_project(native)
    shutil.copytree(torchgen_dir("2.13") / "torchgen", tmp_path / "torchgen")
    for name in ("torchgen/__init__.py", "yaml.py"):
        (tmp_path / name).write_text(code)
    return path


@pytest.mark.parametrize("name", ["oplens.toml", "pyproject.toml"])
async def test_a_repository_cannot_switch_builds_on(start, native, mark, name):
    table = "build" if name == "oplens.toml" else "tool.oplens.build"
    editor = await start(builds=True)
    tab = await editor.open(native)
    await save(tab, native, "level", "depth")
    await tab.ask(types.TEXT_DOCUMENT_CODE_LENS)
    native.with_name(name).write_text(f"[{table}]\nonSave = true\non-save = true\n")
    await save(tab, native, "depth", "height")
    await editor.stop()
    assert {each.state for each in editor.statuses} == {"idle"}
    assert not mark.exists()


async def test_without_trust_nothing_runs(start, native, mark):
    build = {"onSave": True, "command": python(f"open({str(mark)!r}, 'w')")}
    editor = await start(options={"trusted": False, "build": build}, builds=True)
    await editor.configure({"trusted": True})
    tab = await editor.open(native)
    await save(tab, native, "level", "depth")
    assert editor.pop_ups == []
    assert not await tab.ask(types.TEXT_DOCUMENT_CODE_LENS)
    await editor.command("oplens.build", tab.uri)
    assert await editor.command("oplens.showGenerated", tab.uri, "glow") == []
    await editor.stop()
    assert ["not trusted" in each for each in editor.pop_ups] == [True, True]
    assert {(each.state, each.canBuild) for each in editor.statuses} == {("idle", False)}
    assert not mark.exists()

    # The same repository does leave its mark once the editor allows it.
    trusting = await start(options={"trusted": True}, builds=True)
    await trusting.open(native)
    await trusting.configure({"build": {"onSave": True}})
    await until(mark.exists)


@needs_proc
async def test_unless_trust_is_declared_nothing_runs_before_a_save(start, native, mark):
    editor = await start(options={"build": {"onSave": True}}, builds=True)
    await editor.configure({"trusted": True})
    tab = await editor.open(native)
    await tab.replace("level", "depth")
    await tab.ask(types.TEXT_DOCUMENT_CODE_LENS)
    await editor.command("oplens.generatedFiles", tab.uri, "glow")
    assert descendants(editor) == []
    assert not mark.exists()
    await save(tab, native, "depth", "height")
    await until(mark.exists)


async def test_without_torchgen_only_an_explicit_build_complains(start, native):
    native.write_text(GLOW)
    editor = await start(options={"build": {"onSave": True}}, builds=True)
    tab = await editor.open(native)
    await save(tab, native, "level", "depth")
    assert (await editor.built()).state == "unavailable"
    assert editor.pop_ups == []
    await editor.command("oplens.build", tab.uri)
    await editor.built()
    [complaint] = editor.pop_ups
    assert "torchgen" in complaint


async def test_status_names_the_release(start, native):
    native.write_text(GLOW)
    editor, plain = await start(options={"torchVersion": "2.9"}, builds=True), await start()
    tab = await editor.open(native)
    await plain.open(native)
    status = editor.statuses[-1]
    assert (status.uri, status.version, status.source) == (tab.uri, "2.9", None)
    assert not status.canBuild
    assert not await tab.ask(types.TEXT_DOCUMENT_CODE_LENS)
    await editor.configure(settings(onSave=False) | {"torchVersion": None})
    status = editor.statuses[-1]
    assert status.source == str(torchgen_dir("2.13"))
    assert status.canBuild
    assert plain.statuses == []


async def test_bad_settings_are_named(start):
    editor = await start(options={"trusted": "no", "build": {"command": "ninja -j4", "mps": 1}})
    await editor.settle()
    named = [each.split("`")[1] for each in editor.pop_ups]
    assert named == ["build.command", "build.mps", "trusted"]
