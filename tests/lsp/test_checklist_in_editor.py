"""The checklist and its warnings, while the server reads PyTorch's lists in the background."""

from lsprotocol import types

from tests.lsp.clients import rich
from tests.lsp.editor import until
from tests.pytorch.test_checklist import CHECKOUT, NATIVE, OVERRIDES
from tests.repositories import commit


async def test_the_hover_claims_no_absence_before_the_lists_are_read(start, tmp_path):
    commit(tmp_path, CHECKOUT)
    editor = await start(client=rich())
    tab = await editor.open(tmp_path / NATIVE)

    async def hover():
        position = tab.range_of("glow").start
        return (await tab.ask(types.TEXT_DOCUMENT_HOVER, position=position)).contents.value

    first = await hover()
    assert "have not been read yet" in first
    assert "Not found" not in first

    await tab.rewrite(CHECKOUT[NATIVE] + "- func: flare(Tensor self) -> Tensor\n")
    await until(lambda: "NF703" in [each.code for each in tab.diagnostics])
    assert f"Override: [overrides.py:9]({(tmp_path / OVERRIDES).as_uri()}#L9)" in await hover()
