"""The server takes a file on evidence, and does not drop it in the middle of an edit."""

from tests.look_alikes import NEAR_MISSES, UNRELATED

PADDLE = "- op: glow\n  args: (Tensor x)\n"


async def test_nothing_is_published_for_look_alikes(editor, tmp_path):
    for name, text in (UNRELATED | {name: text for name, (text, _) in NEAR_MISSES.items()}).items():
        await editor.open(tmp_path / name, text)
    assert editor.published == editor.pop_ups == []


async def test_a_claim_holds_while_the_evidence_is_retyped(editor, tmp_path):
    tab = await editor.open(tmp_path / "mine.yaml", PADDLE)
    for typed in ("Tens x", " x", "", "224", "Tensor x"):
        await tab.rewrite(PADDLE.replace("Tensor x", typed))
        assert tab.diagnostics, typed


async def test_a_claim_ends_when_the_text_is_replaced_or_closed(editor, tmp_path):
    tab = await editor.open(tmp_path / "mine.yaml", PADDLE)
    await tab.rewrite(UNRELATED["vision/ops.yaml"])
    assert tab.diagnostics == []

    await tab.rewrite(PADDLE)
    await tab.close()
    tab = await editor.open(tmp_path / "mine.yaml", PADDLE.replace("Tensor x", "224"))
    assert not tab.diagnostics
