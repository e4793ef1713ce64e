"""Breaking changes and repeated keys in Paddle's files, in an editor."""

from tests.dialects.paddle.test_against_base import DIM, GLOW
from tests.lsp.clients import client
from tests.lsp.test_actions import LITERALS, actions, edited
from tests.lsp.test_breaking_changes import codes
from tests.repositories import commit


async def test_a_break_is_shown_while_typing_and_a_move_is_none(start, tmp_path):
    commit(tmp_path, {"ops.yaml": GLOW + DIM, "fused_ops.yaml": "[]\n"})
    editor = await start(client=client(codeAction=LITERALS))
    tab = await editor.open(tmp_path / "ops.yaml")
    await tab.rewrite(GLOW.replace("int level", "bool warm, int level") + DIM)
    assert codes(tab) == ["PD701"]
    assert tab.diagnostics[0].range == tab.range_of("bool warm")
    restore, *_ = await actions(tab, "bool warm", "quickfix")
    assert edited(tab, restore.edit.changes[tab.uri]) == GLOW + DIM
    await tab.rewrite(DIM)
    assert codes(tab) == ["PD702"]
    await editor.open(tmp_path / "fused_ops.yaml", GLOW)
    await editor.settle()
    assert codes(tab) == []


async def test_the_fixes_of_a_repeated_key(start, tmp_path):
    editor = await start(client=client(codeAction=LITERALS))
    tab = await editor.open(tmp_path / "ops.yaml", GLOW + "  traits : Warm\n  traits : Bright\n")
    offered = (await actions(tab, "traits : Bright", "quickfix"))[:3]
    assert [edited(tab, each.edit.changes[tab.uri]) for each in offered] == [
        f"{GLOW}  traits : {names}\n" for names in ("Bright", "Warm, Bright", "Warm")
    ]
