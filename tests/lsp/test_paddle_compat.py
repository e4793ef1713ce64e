"""op_compat.yaml in an editor."""

from tests.dialects.paddle_compat.test_compat import BACKWARD, OPS

TEXT = """\
- op : glow (old_glow)
  backward : glow_grad
  inputs :
    ray : X
  scalar :
    level :
      data_type : int
"""
COMPLETIONS = [
    ("- op : gl|", ["glow"]),
    ("- op : glow\n  backward : |", ["glow_grad"]),
    ("- op : glow\n  inputs :\n    ray : X\n    |", ["bias"]),
    ("- op : glow\n  outputs : {|}", ["out"]),
    ("- op : glow\n  int_array :\n    |", ["axes"]),
    ("- op : glow\n  drop_empty_grad : [|]", ["ray_grad"]),
    ("- op : glow\n  extra :\n    attrs : []\n    |", ["inputs", "outputs"]),
    (TEXT + "      |", ["support_tensor", "tensor_name"]),
]


async def test_an_editing_session(editor, tmp_path):
    (tmp_path / "backward.yaml").write_text(BACKWARD)
    (tmp_path / "ops.yaml").write_text(OPS)
    ops = await editor.open(tmp_path / "ops.yaml")
    compat = await editor.open(tmp_path / "op_compat.yaml", TEXT)
    assert not compat.diagnostics

    for marked, name in (("old_gl|ow", "glow"), ("ra|y", "ray"), ("le|vel", "level")):
        [found] = await compat.ask("textDocument/definition", position=compat.at(marked))
        assert (found.uri, ops.text_in(found.range)) == (ops.uri, name)
    hover = await compat.ask("textDocument/hover", position=compat.at("gl|ow (old"))
    assert "Scalar level" in hover.contents.value
    assert [each.name for each in await compat.ask("textDocument/documentSymbol")] == ["glow"]

    await ops.replace("Scalar level", "float level")
    assert [each.code for each in compat.diagnostics] == ["PD206"]

    for marked, expected in COMPLETIONS:
        await compat.rewrite(marked.replace("|", "") + "\n")
        position = compat.position(marked.index("|"))
        found = await compat.ask("textDocument/completion", position=position)
        assert [each.label for each in found.items] == expected, marked
