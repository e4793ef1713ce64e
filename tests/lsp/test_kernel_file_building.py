"""ExecuTorch's generator runs on save."""

from tests.generation.test_kernel_files import write_checkout
from tests.lsp.building import save, settings


async def test_saving_a_kernel_file_generates_its_registrations(start, tmp_path):
    write_checkout(tmp_path)
    kernels, header = tmp_path / "functions.yaml", tmp_path / "out/NativeFunctions.h"
    editor = await start(options=settings(), builds=True)
    tab = await editor.open(kernels)
    await save(tab, kernels, "glow_out", "glint_out")
    assert (await editor.built()).state == "succeeded"
    assert "glint_out" in header.read_text()

    await save(tab, kernels, "glow.out", "glwo.out")
    assert (await editor.built()).state == "skipped"
    assert editor.pop_ups == []
