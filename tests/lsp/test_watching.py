import shutil

import pytest

from tests.lsp.samples import TAGGED, UNRELATED, dispatching_to, tags
from tests.oracle.wheels import torchgen_dir


async def test_tags_and_settings_are_watched(start, native):
    editor = await start(watch=True)
    tab = await editor.open(native, TAGGED)
    assert {"**/tags.yaml", "**/oplens.toml", "**/pyproject.toml"} <= set(map(str, editor.globs))
    assert len(tab.diagnostics) == 1

    (declared := native.with_name("tags.yaml")).write_text(tags("shiny"))
    await editor.file_changed(declared)
    assert tab.diagnostics == []

    declared.unlink()
    await editor.file_changed(declared)
    assert len(tab.diagnostics) == len(editor.registrations) == 1


async def test_open_and_save_notice_changes_without_watchers(editor, native):
    tab = await editor.open(native, TAGGED)
    (declared := native.with_name("tags.yaml")).write_text(tags("shiny"))
    await tab.save()
    assert tab.diagnostics == []

    declared.unlink()
    await editor.open(native.with_name("ci.yaml"), UNRELATED)
    assert len(tab.diagnostics) == 1
    assert editor.registrations == {}


@pytest.mark.parametrize("relative", [True, False])
async def test_torchgen_outside_the_workspace_is_watched(start, tmp_path, relative):
    package = tmp_path / "elsewhere" / "torchgen"
    unused = shutil.ignore_patterns("templates", "__pycache__")
    shutil.copytree(torchgen_dir("2.13") / "torchgen", package, ignore=unused)
    project, model = tmp_path / "project", package / "model.py"
    editor = await start(
        folders=[project], options={"torchgen": "../elsewhere"}, watch=True, relative=relative
    )
    tab = await editor.open(project / "native_functions.yaml", dispatching_to("Lantern"))
    assert [found.range for found in tab.diagnostics] == [tab.range_of("Lantern")]
    expected = {"baseUri": package.as_uri(), "pattern": "model.py"} if relative else str(model)
    assert expected in editor.globs
    bases = [glob["baseUri"] for glob in editor.globs if isinstance(glob, dict)]
    assert "file:///" not in bases

    source = model.read_text("utf-8")
    source = source.replace("    CPU = auto()\n", "    CPU = auto()\n    Lantern = auto()\n", 1)
    source = source.replace("\ndispatch_keys = [", "\ndispatch_keys = [DispatchKey.Lantern,", 1)
    model.write_text(source, "utf-8")
    await editor.file_changed(model)
    assert tab.diagnostics == []
