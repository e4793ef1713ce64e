"""Paddle's generators run on save."""

from tests.generation.test_paddle import write_checkout
from tests.lsp.building import save


async def test_saving_generates_only_if_the_meaning_changed(start, tmp_path):
    ops = write_checkout(tmp_path) / "ops.yaml"
    editor = await start(options={"build": {"onSave": True, "out": "out"}}, builds=True)
    tab = await editor.open(ops)
    await save(tab, ops, "shimmer", "glint")
    assert (await editor.built()).state == "succeeded"
    assert "glint" in (tmp_path / "out/api.h").read_text()

    await save(tab, ops, "glint", "glint  # faint")
    assert (await editor.built()).state == "skipped"
    assert editor.pop_ups == []
