"""The C++ index in the server, seen through the warning about a missing kernel."""

import pytest
from lsprotocol import types

from tests.lsp.editor import until

NATIVE = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow_cpu

- func: shimmer(Tensor self) -> Tensor
  dispatch:
    CPU: shimmer_cpu
"""
GLOW = "namespace at::native {\nTensor glow_cpu(const Tensor& self) {\n  return self;\n}\n}\n"
SHIMMER = GLOW.replace("glow", "shimmer")


@pytest.fixture
def native(tmp_path):
    path = tmp_path / "aten/src/ATen/native/native_functions.yaml"
    path.parent.mkdir(parents=True)
    path.write_text(NATIVE)
    path.with_name("Glow.cpp").write_text(GLOW)
    return path


async def missing(tab, expected):
    await until(lambda: any("shimmer_cpu" in d.message for d in tab.diagnostics or ()) == expected)


async def test_follows_watched_files(start, native):
    editor = await start(watch=True)
    tab = await editor.open(native)
    await missing(tab, True)
    assert any("cpp," in glob for glob in editor.globs if isinstance(glob, str))
    added = native.with_name("Shimmer.cc")
    added.write_text(SHIMMER)
    await editor.file_changed(added)
    await missing(tab, False)
    added.unlink()
    await editor.file_changed(added)
    await missing(tab, True)


async def test_looks_for_itself_without_watchers(editor, native):
    tab = await editor.open(native)
    await missing(tab, True)
    native.with_name("Glow.cpp").write_text(GLOW + SHIMMER)
    await missing(tab, False)


async def test_unsaved_buffers_count_until_closed(editor, native):
    tab = await editor.open(native)
    await missing(tab, True)
    source = await editor.open(native.with_name("Glow.cpp"))
    editor.client.text_document_did_change(
        types.DidChangeTextDocumentParams(
            types.VersionedTextDocumentIdentifier(2, source.uri),
            [types.TextDocumentContentChangeWholeDocument(GLOW + SHIMMER)],
        )
    )
    await missing(tab, False)
    assert source.diagnostics is None
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(source.identifier))
    await missing(tab, True)


async def test_a_large_tree_shows_progress(start, native):
    for number in range(100):
        native.with_name(f"Dim{number}.cpp").write_text(GLOW.replace("glow", f"dim{number}") * 50)
    editor = await start(builds=True)
    tab = await editor.open(native)
    await missing(tab, True)
    [reports] = [each for token, each in editor.client.progress_reports.items() if "index" in token]
    assert [reports[0].kind, reports[1].kind, reports[-1].kind] == ["begin", "report", "end"]
    assert types.MessageType.Warning not in [each.type for each in editor.client.log_messages]
