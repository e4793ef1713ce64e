import os

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.cli.running import write
from tests.cli.test_rename import CHECKOUT, KERNELS, YAML, listed, marked_left, side
from tests.lsp.editor import capabilities, offset_of

NATIVE = """\
- func: glow.hue(Tensor self, str s='é😀', int level=1) -> Tensor
  dispatch:
    CPU: kernel
  autogen: glow.hue_out
- func: shimmer(Tensor self) -> Tensor
"""
DERIVATIVES = """\
- name: glow.hue(Tensor self, str s='é😀', int level=1) -> Tensor\r
  self: grad * level\r
"""
BACKEND = "backend: XLA\ncpp_namespace: torch_xla\nsupported:\n  - 'glow.hue'\n"


@pytest.fixture
def texts(tmp_path):
    """By URI, as an editor would load them."""
    files = {
        "native_functions.yaml": NATIVE,
        "derivatives.yaml": DERIVATIVES,
        "xla_native_functions.yaml": BACKEND,
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode("utf-8-sig" if "\r" in text else "utf-8"))
    return {(tmp_path / name).as_uri(): text for name, text in files.items()}


def applied(text, edits, encoding):
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        start, end = (
            offset_of(text, at.line, at.character, encoding)
            for at in (edit.range.start, edit.range.end)
        )
        text = text[:start] + edit.new_text + text[end:]
    return text


async def rename(tab, marked, name):
    return await tab.ask(types.TEXT_DOCUMENT_RENAME, position=tab.at(marked), new_name=name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_rename_reaches_closed_files(start, native, texts, encoding):
    tab = await (await start(encoding=encoding)).open(native)
    assert tab.editor.offers.rename_provider.prepare_provider
    for marked in ("gl|ow", "h|ue", "le|vel"):
        old = marked.replace("|", "")
        where = await tab.ask(types.TEXT_DOCUMENT_PREPARE_RENAME, position=tab.at(marked))
        assert tab.text_in(where) == old
        changes = (await rename(tab, marked, "tint")).changes
        for uri, text in texts.items():
            assert applied(text, changes.get(uri, []), encoding) == text.replace(old, "tint")


async def test_edits_carry_the_versions_of_unsaved_text(start, native, texts):
    client = capabilities()
    client.workspace.workspace_edit = types.WorkspaceEditClientCapabilities(document_changes=True)
    editor = await start(client=client)
    tab = await editor.open(native)
    backend = await editor.open(native.with_name("xla_native_functions.yaml"))
    await backend.rewrite(BACKEND + "  - glow.hue_out\n")
    edit = await rename(tab, "gl|ow", "tint")
    changes = {each.text_document.uri: each for each in edit.document_changes}
    assert [changes[uri].text_document.version for uri in texts] == [1, None, 2]
    renamed = applied(backend.text, changes[backend.uri].edits, editor.encoding)
    assert renamed == backend.text.replace("glow", "tint")


async def test_refusals_are_readable_errors(editor, native, texts):
    tab = await editor.open(native)
    with pytest.raises(JsonRpcException, match="Cannot rename: there is already an operator"):
        await rename(tab, "gl|ow", "shimmer")
    with pytest.raises(JsonRpcException, match="belongs to its C"):
        await tab.ask(types.TEXT_DOCUMENT_PREPARE_RENAME, position=tab.at("ker|nel"))
    assert await tab.ask(types.TEXT_DOCUMENT_PREPARE_RENAME, position=tab.at("disp|atch")) is None
    await editor.settle()
    assert not tab.diagnostics


@pytest.mark.parametrize("name", ["derivatives.yaml", "xla_native_functions.yaml"])
async def test_requests_from_a_dependent_file(editor, tmp_path, texts, name):
    tab = await editor.open(tmp_path / name, texts[(tmp_path / name).as_uri()])
    context = types.ReferenceContext(include_declaration=True)
    found = await tab.ask(types.TEXT_DOCUMENT_REFERENCES, position=tab.at("gl|ow"), context=context)
    assert sorted(each.uri for each in found) == sorted(texts)
    changes = (await rename(tab, "gl|ow", "tint")).changes
    for uri, text in texts.items():
        assert applied(text, changes[uri], editor.encoding) == text.replace("glow", "tint")


async def test_rename_reaches_code_at_once_and_logs_what_it_leaves(editor, tmp_path):
    write(tmp_path, side(CHECKOUT, r"\1"))
    tab = await editor.open(tmp_path / YAML, side(CHECKOUT, r"\1")[YAML].decode())
    unsaved = {**CHECKOUT, KERNELS: "\n\n" + CHECKOUT[KERNELS]}
    before = side(unsaved, r"\1")
    await editor.open(tmp_path / KERNELS, before[KERNELS].decode())
    changes = (await rename(tab, "func: gl|ow(", "shine")).changes
    for name, expected in side(unsaved, r"\2").items():
        edits = changes.get((tmp_path / name).as_uri(), [])
        assert applied(before[name].decode(), edits, editor.encoding) == expected.decode()
    log = "\n".join(each.message for each in editor.client.log_messages)
    assert listed(log.replace(f"{tmp_path}{os.sep}", "")) == marked_left(unsaved)
