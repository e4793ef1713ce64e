from lsprotocol import types

from tests.cli.running import write
from tests.lsp.clients import client
from tests.lsp.editor import until
from tests.lsp.test_actions import LITERALS, actions, edited

YAML = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow_cpu
    CUDA: glwo_cuda
- func: glow.dim(Tensor self, int dim) -> Tensor
  dispatch:
    CPU: glow_cpu # by dim
- func: glow.by(Tensor self, Tensor other) -> Tensor
  dispatch:
    CPU: glow_cpu # by other
- func: halo(Tensor self) -> Tensor
- func: shimmer.dim(Tensor self, int dim) -> Tensor
  structured_delegate: shimmer.dim_out
- func: shimmer.dim_out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: shimmer_out
"""
SOURCE = """\
namespace at::meta {
TORCH_META_FUNC2(shimmer, dim)(const Tensor& self, int64_t dim) {}
}
namespace at::native {
Tensor glow_cpu(const Tensor& self, int64_t dim) { return self; }
Tensor glow_cpu(const Tensor& self /* a, b */) { return self; }
Tensor glow_cpu(const Tensor& self, const Tensor& other) { return self; }
Tensor glow_cuda(const Tensor& self) { return self; }
Tensor Lamp::halo(const Tensor& self) { return self; }
Tensor halo(const Tensor& self) { return self; }
TORCH_IMPL_FUNC(shimmer_out)(const Tensor& self, int64_t dim, const Tensor& out) {}
}
"""


async def indexed(editor, native):
    write(native.parent, {"Glow.cpp": SOURCE, native.name: YAML})
    tab = await editor.open(native)
    await until(lambda: tab.diagnostics)
    return tab


async def test_definitions_and_hover(editor, native):
    tab = await indexed(editor, native)
    for marked, line in {
        "CPU: |glow_cpu\n": 5,
        "|glow_cpu # by dim": 4,
        "|glow_cpu # by other": 6,
        "func: |halo": 9,
        "halo(Tensor self) -> Tensor|": 9,
        "CPU: |shimmer_out": 10,
        "|structured: True": 1,
    }.items():
        (found,) = await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at(marked))
        assert (found.uri, found.range.start.line) == (native.with_name("Glow.cpp").as_uri(), line)
        if not marked.endswith("|"):
            hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at(marked))
            assert f"Glow.cpp:{line + 1}" in hover.contents.value


async def test_the_warning_follows_edits_and_has_fixes(start, native):
    supports = client(codeAction=LITERALS)
    supports.workspace = types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(resource_operations=["create"])
    )
    tab = await indexed(await start(client=supports), native)
    (warning,) = tab.diagnostics
    assert (warning.code, tab.text_in(warning.range)) == ("NF611", "glwo_cuda")
    assert "at::Tensor at::native::glwo_cuda(const at::Tensor & self)" in warning.message

    stub, rename, *_ = await actions(tab, "glwo_cuda", "quickfix")
    creation, insertion = stub.edit.document_changes
    assert creation.uri == insertion.text_document.uri == native.with_name("Glow2.cpp").as_uri()
    text = insertion.edits[0].new_text
    assert "Tensor glwo_cuda(const Tensor& self) {" in text and "glow_cpu" not in text

    await tab.rewrite(edited(tab, rename.edit.changes[tab.uri]))
    assert "CUDA: glow_cuda" in tab.text and tab.diagnostics == []
    await tab.replace("func: halo", "func: aura")
    assert [tab.text_in(each.range) for each in tab.diagnostics] == ["aura"]


async def test_a_client_that_creates_no_files_is_offered_no_such_edit(start, native):
    tab = await indexed(await start(client=client(codeAction=LITERALS)), native)
    titles = [each.title for each in await actions(tab, "glwo_cuda")]
    assert [title for title in titles if "stub" in title] == [
        "Write the C++ stubs of `glow` to a new file"
    ]
