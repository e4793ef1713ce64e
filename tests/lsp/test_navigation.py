import asyncio
import sys

import pytest
from lsprotocol import types

from tests.lsp import clients
from tests.lsp.samples import UNRELATED, tags

TEXT = """\
# Two lines
# of comment.
- func: tint(Tensor self, int hue=1) -> Tensor  # é😀
  structured_delegate: tint.out
  tags: [pointwise]

- {func: "tint_(Tensor(a!) self, str s='é😀') -> Tensor(a!)", structured_delegate: tint.out}

- func: tint.out(Tensor self, int hue=1, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  cpp_no_default_args: ['hue']
  precomputed:
  - hue -> int wrapped
  dispatch:
    CPU: tint_kernel
    CUDA: tint_kernel
  tags: pointwise

# About glow.
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow_cpu
  autogen: glow.out
"""
SAVED_AS = {
    "clean": TEXT,
    "crlf": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r").rstrip(),
}
EVERYTHING = types.Range(types.Position(0, 0), types.Position(9999, 0))


async def definitions(tab, marked):
    return list(await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at(marked)))


async def references(tab, marked, *, declarations=True):
    context = types.ReferenceContext(declarations)
    return await tab.ask(types.TEXT_DOCUMENT_REFERENCES, position=tab.at(marked), context=context)


def shown(tab, found):
    return [(each.range.start.line, tab.text_in(each.range)) for each in found]


async def search(editor, query):
    return await editor.ask(types.WORKSPACE_SYMBOL, types.WorkspaceSymbolParams(query))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_definitions_and_references(start, native, encoding):
    editor = await start(client=clients.rich(encoding))
    tab = await editor.open(native, "")
    for text in SAVED_AS.values():
        await tab.rewrite(text)
        assert shown(tab, await definitions(tab, "tint.o|ut}")) == [(8, "tint.out")]
        assert shown(tab, await definitions(tab, "glow.out|")) == [(19, "glow")]
        assert shown(tab, await definitions(tab, "'h|ue'")) == [(8, "hue")]
        assert await definitions(tab, "glow_c|pu") == []
        assert await definitions(tab, "# Ab|out") == []
        uses = [(3, "tint.out"), (6, "tint.out")]
        assert shown(tab, await references(tab, "func: |tint.out")) == [*uses, (8, "tint.out")]
        assert shown(tab, await references(tab, "func: |tint.out", declarations=False)) == uses
        assert shown(tab, await references(tab, "h|ue ->")) == [(n, "hue") for n in (8, 10, 12)]
        kernels = [(14, "tint_kernel"), (15, "tint_kernel")]
        assert shown(tab, await references(tab, "tint_k|ernel")) == kernels


async def test_definitions_follow_edits_in_a_broken_file(editor, native):
    tab = await editor.open(native, TEXT)
    tab.send(tab.splice(0, 0, "- func: half(Tens\n  tags: [\n"))
    assert shown(tab, await definitions(tab, "tint.o|ut}")) == [(10, "tint.out")]
    await tab.replace("tint.out}", "glow.out}")
    assert shown(tab, await definitions(tab, "glow.o|ut}")) == [(24, "glow.out")]
    await tab.replace("glow.out}", "none.out}")
    assert await definitions(tab, "none.o|ut}") == []


async def test_tags_lead_to_tags_yaml_and_back(editor, native):
    declared = native.with_name("tags.yaml")
    declared.write_text(tags("shiny", "pointwise"))
    native.write_bytes(TEXT.encode())
    tab = await editor.open(native)
    (found,) = await definitions(tab, "[point|wise")
    assert (found.uri, found.range.start) == (declared.as_uri(), types.Position(2, 7))
    marks = await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, position=tab.at("[point|wise"))
    assert shown(tab, marks) == [(4, "pointwise"), (16, "pointwise")]
    await tab.close()

    tags_tab = await editor.open(declared)
    found = await references(tags_tab, "point|wise")
    assert [each.uri for each in found] == [tags_tab.uri, tab.uri, tab.uri]
    assert shown(tab, found[1:]) == shown(tab, marks)
    symbols = await tags_tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    assert [each.name for each in symbols] == ["shiny", "pointwise"]


async def test_highlights_tell_the_declaration_from_uses(editor, native):
    tab = await editor.open(native, TEXT)
    found = await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, position=tab.at("'h|ue'"))
    kinds = types.DocumentHighlightKind
    assert [each.kind for each in found] == [kinds.Write, kinds.Read, kinds.Read]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_outline_and_folds(start, native, encoding):
    tab = await (await start(client=clients.rich(encoding))).open(native, "")
    for text in SAVED_AS.values():
        await tab.rewrite(text)
        found = await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
        names = ["tint", "tint_", "tint.out", "glow"]
        assert [each.name for each in found] == names
        assert [tab.text_in(each.selection_range) for each in found] == names
        assert tab.text_in(found[1].range) == TEXT.splitlines()[6]
        assert tab.text_in(found[2].range).endswith("tags: pointwise")
        children = [(tab.text_in(each.range), each.detail) for each in found[3].children]
        assert children == [("glow_cpu", "CPU"), ("glow.out", "autogen")]
        folds = await tab.ask(types.TEXT_DOCUMENT_FOLDING_RANGE)
        lines = [(0, 1), (2, 4), (8, 16), (11, 12), (13, 15), (19, 22), (20, 21)]
        assert [(each.start_line, each.end_line) for each in folds] == lines
        assert [each.kind for each in folds[:2]] == ["comment", None]


async def test_a_plain_client_gets_flat_symbols_and_no_more_folds_than_it_takes(start, native):
    folding = {"rangeLimit": 2, "foldingRangeKind": {"valueSet": []}}
    tab = await (await start(client=clients.client(foldingRange=folding))).open(native, TEXT)
    found = await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    assert [(each.name, each.container_name, each.location.uri) for each in found[-3:]] == [
        ("glow", None, tab.uri),
        ("glow_cpu", "glow", tab.uri),
        ("glow.out", "glow", tab.uri),
    ]
    assert [each.kind for each in await tab.ask(types.TEXT_DOCUMENT_FOLDING_RANGE)] == [None, None]


async def test_workspace_symbols_are_ranked_and_capped(start, tmp_path):
    editor = await start(client=clients.minimal())
    closed = tmp_path / "aten/src/ATen/native/native_functions.yaml"
    closed.parent.mkdir(parents=True)
    closed.write_bytes(TEXT.encode())
    assert [each.name for each in await search(editor, "GLOW")] == ["glow", "glow_cpu", "glow.out"]
    (found,) = await search(editor, "tntout")
    assert (found.name, found.location.uri) == ("tint.out", closed.as_uri())

    many = "".join(f"- func: a_glow{n}(Tensor self) -> Tensor\n" for n in range(300))
    await editor.open(closed, many + TEXT)
    found = await search(editor, "glow")
    assert len(found) == 200
    assert [each.name for each in found[:4]] == ["glow", "glow_cpu", "glow.out", "a_glow0"]


async def test_other_files_get_empty_answers(editor, native, tmp_path):
    (tmp_path / "oplens.toml").write_text('exclude = ["old"]\n')
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/oplens.toml").write_text("= broken")
    closed = await editor.open(native, TEXT)
    await closed.close()
    tabs = [closed, await editor.open(tmp_path / "ci.yaml", UNRELATED)]
    tabs += [await editor.open(tmp_path / name / native.name, TEXT) for name in ("old", "bad")]
    here = {"position": types.Position(2, 9)}
    for tab in tabs:
        for method, params in {
            types.TEXT_DOCUMENT_COMPLETION: here,
            types.TEXT_DOCUMENT_HOVER: here,
            types.TEXT_DOCUMENT_DEFINITION: here,
            types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: here,
            types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: {},
            types.TEXT_DOCUMENT_FOLDING_RANGE: {},
            types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: {},
            types.TEXT_DOCUMENT_INLAY_HINT: {"range": EVERYTHING},
        }.items():
            assert await tab.ask(method, **params) is None, (tab.uri, method)
    assert not await search(editor, "")


async def test_a_long_outline_is_of_the_text_that_it_was_asked_about(start, native):
    names = [f"glow{n}" for n in range(500)]
    text = "".join(f"- func: {name}(Tensor self) -> Tensor\n" for name in names)
    tab = await (await start(client=clients.rich())).open(native, text)
    params = types.DocumentSymbolParams(tab.identifier)
    asked = tab.editor.client.protocol.send_request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, params)
    await tab.rewrite(TEXT)
    found = await asyncio.wrap_future(asked)
    assert [(each.range.start.line, each.name) for each in found] == list(enumerate(names))


async def test_a_feature_that_raises_is_logged_and_the_server_goes_on(start, native, monkeypatch):
    faulty = (
        "from oplens.dialects.native.ide.features import NativeFeatures\n"
        "from oplens.lsp.server import serve\n"
        "NativeFeatures.definitions = lambda *_: 1 / 0\n"
        "NativeFeatures.folds = lambda _: (1 / 0 for _ in 'x')\n"
        "raise SystemExit(serve())"
    )
    monkeypatch.setattr("tests.lsp.editor.SERVER", [sys.executable, "-c", faulty])
    editor = await start()
    tab = await editor.open(native, TEXT)
    assert await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at("'h|ue'")) is None
    assert await tab.ask(types.TEXT_DOCUMENT_FOLDING_RANGE) is None
    assert len(await references(tab, "'h|ue'")) == 3
    await editor.settle()
    logged = editor.client.log_messages
    assert sum("ZeroDivisionError" in record.message for record in logged) == 2
    assert editor.pop_ups == []
    logged.clear()
