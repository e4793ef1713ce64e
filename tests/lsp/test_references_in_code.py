"""Find References reaches Python, C++ and PyTorch's lists."""

from lsprotocol import types

from tests.cli.running import write
from tests.cli.test_refs import CHECKOUT, NATIVE


async def references(tab):
    found = await tab.ask(
        types.TEXT_DOCUMENT_REFERENCES,
        position=tab.at("gl|ow.dim"),
        context=types.ReferenceContext(include_declaration=False),
    )
    return sorted((each.uri.rpartition("/")[2], each.range.start.line + 1) for each in found)


def python_lines(found):
    return [line for name, line in found if name == "lowering.py"]


async def test_the_first_answer_is_whole(editor, tmp_path):
    write(tmp_path, CHECKOUT)
    entry = await editor.open(tmp_path / NATIVE / "native_functions.yaml")
    assert await references(entry) == [
        ("Glow.cpp", 1),
        ("Glow.cpp", 6),
        ("_torch_docs.py", 1),
        ("lowering.py", 4),
        ("lowering.py", 5),
    ]


async def test_it_follows_buffers_and_the_disk(editor, tmp_path):
    write(tmp_path, CHECKOUT)
    entry = await editor.open(tmp_path / NATIVE / "native_functions.yaml")
    code = await editor.open(tmp_path / "torch/lowering.py")
    assert python_lines(await references(entry)) == [4, 5]
    await code.replace("aten.glow(x)", "\n\naten.glow(x)")
    assert python_lines(await references(entry)) == [4, 7]
    await code.close()
    write(tmp_path, {"torch/more.py": "import torch\ntorch.ops.aten.glow.dim\n"})
    found = await references(entry)
    assert python_lines(found) == [4, 5]
    assert ("more.py", 2) in found


async def test_a_lone_file_indexes_no_neighbours(editor, native):
    code = CHECKOUT["torch/lowering.py"]
    write(native.parent, {native.name: CHECKOUT[NATIVE + native.name], "lowering.py": code})
    assert await references(await editor.open(native)) == []
