"""A backend's stubs are generated on save."""

from tests.generation.test_backend_stubs import BACKEND
from tests.lsp.building import save, settings, write_project
from tests.lsp.editor import until


async def test_saving_either_file_generates_the_stubs(start, native, tmp_path):
    write_project(native)
    backend, header = tmp_path / "gleam.yaml", tmp_path / "out/XLANativeFunctions.h"
    backend.write_text(BACKEND)
    editor = await start(options=settings(), builds=True)
    tab = await editor.open(backend)
    await save(tab, backend, "gleam", "glint")
    assert (await editor.built()).state == "succeeded"
    assert "namespace glint" in header.read_text()
    assert (await editor.command("oplens.showGenerated", tab.uri, "glow"))[0] == header.as_uri()

    await save(tab, backend, "glow", "glwo")
    assert (await editor.built()).state == "skipped"
    await save(tab, backend, "glwo", "glow")
    await editor.built()

    await save(await editor.open(native), native, "level", "depth")
    await until(lambda: "int64_t depth" in header.read_text())
    assert editor.pop_ups == []
