"""What the editor is told about builds, and saves that come before the settings."""

from tests.lsp.building import opened, python, save, settings, write_project
from tests.lsp.editor import until


def log(editor):
    return [each.message for each in editor.client.log_messages]


async def test_the_log_has_the_end_of_every_build(start, native):
    editor, tab = await opened(start, native, command=python("import time; time.sleep(100)"))
    await save(tab, native, "level", "depth")
    await save(tab, native, "depth", "height")
    await editor.command("oplens.cancelBuild")
    await save(tab, native, "int height", "itn height")
    await editor.built()
    replaced, cancelled, skipped = [line for line in log(editor) if line.startswith(native.name)]
    assert replaced == f"{native.name}: Replaced by a newer build"
    assert cancelled == f"{native.name}: Cancelled"
    assert skipped.startswith(f"{native.name} has an error")


async def test_a_client_that_cannot_open_files_is_told_the_path(start, native, tmp_path):
    write_project(native)
    editor = await start(options=settings())
    tab = await editor.open(native)
    await editor.command("oplens.showGenerated", tab.uri, "glow", {"show": False})
    await editor.command("oplens.showGenerated", tab.uri, "glow")
    assert editor.pop_ups == [f"oplens: the generated code is in {tmp_path / 'out/ops/glow.h'}"]


async def test_a_save_is_built_once_the_settings_arrive(start, native, tmp_path):
    write_project(native)
    editor = await start(builds=True)
    await save(await editor.open(native), native, "level", "depth")
    await editor.configure(settings())
    await until(lambda: editor.statuses[-1].state == "succeeded")
    assert "depth" in (tmp_path / "out/ops/glow.h").read_text()
