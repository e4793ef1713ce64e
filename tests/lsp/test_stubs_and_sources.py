"""Stubs and suggestions, given the C++ that a project has already."""

import pytest
from lsprotocol import types

from tests.cli.running import write
from tests.lsp.clients import client
from tests.lsp.editor import until
from tests.lsp.test_actions import LITERALS, actions
from tests.lsp.test_stubs import execute

YAML = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow_cpu
- func: glow.dim(Tensor self, int dim) -> Tensor
  dispatch:
    CPU: glow_cpu
- func: glow.dims(Tensor self, int[] dims) -> Tensor
  dispatch:
    CPU: glow_cpu
- func: halo(Tensor self) -> Tensor
  dispatch:
    CPU: halo_cpu
"""
SOURCE = """\
namespace at::native {
Tensor glow_cpu(const at::Tensor& input) { return input; }
Tensor glow_cpu(const Tensor& self, c10::ArrayRef<int64_t> dims) { return self; }
Tensor halo_cpu(const Tensor& self) { return self; }
Tensor blur2d_cpu(const Tensor& self) { return self; }
Tensor shimmer_cpu(const Tensor& self) { return self; }
}
"""
BACKEND = "backend: XLA\ncpp_namespace: lamp\nsupported:\n- halo\n- glow.dim\n- nothing\n"
BACKEND_SOURCE = """\
#include "lamp/made/XLANativeFunctions.h"
namespace lamp {
at::Tensor XLANativeFunctions::halo(const at::Tensor& self) { return self; }
}
"""


@pytest.fixture
async def editor(start, native):
    write(native.parent, {"Kernels.cpp": SOURCE, native.name: YAML})
    supports = client(codeAction=LITERALS)
    supports.workspace = types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(resource_operations=["create"])
    )
    supports.window = types.WindowClientCapabilities(
        show_document=types.ShowDocumentClientCapabilities(True)
    )
    editor = await start(client=supports)
    # lsprotocol takes any action that has a command for a bare command, and drops its edit.
    converter = editor.client.protocol._converter
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda action, _: converter.structure(
            action, types.CodeAction if "kind" in action else types.Command
        ),
    )
    return editor


async def new_texts(editor, yaml, operator, text, name="New.cpp"):
    """What is inserted for a cursor at the start of the second line."""
    position = {"line": 1, "character": 0}
    target = {"uri": yaml.with_name(name).as_uri(), "text": text, "position": position}
    edits = await execute(editor, "oplens.stubEdits", yaml.as_uri(), operator, target)
    return [each["newText"] for each in edits]


async def test_only_the_missing_overload_is_inserted_with_the_files_line_ends(editor, native):
    includes, function = await new_texts(editor, native, "glow", "namespace at::native {\r\n}\r\n")
    assert includes.startswith("#include <ATen/core/Tensor.h>\r\n")
    assert function.count("glow_cpu(") == 1 and "int64_t dim) {\r\n" in function
    assert "namespace" not in function and "\n" not in function.replace("\r\n", "")
    assert "Kernels.cpp:2" in editor.pop_ups[-1] and "Kernels.cpp:3" in editor.pop_ups[-1]


async def test_what_exists_is_pointed_to(editor, native):
    await execute(editor, "oplens.createStubFile", native.as_uri(), "halo")
    assert "Kernels.cpp:4" in editor.pop_ups[-1] and not native.with_name("Halo.cpp").exists()


async def test_the_unsaved_text_of_the_target_counts(editor, native):
    assert await new_texts(editor, native, "halo", "\n", "Kernels.cpp")
    typed = "namespace at::native {\nTensor glow_cpu(const Tensor& self, int64_t dim) {}\n}\n"
    assert await new_texts(editor, native, "glow", typed) == []
    assert "New.cpp:2" in editor.pop_ups[-1]
    assert await new_texts(editor, native, "glow", typed.replace("at::native", "other"))


async def test_the_stub_comes_first_and_only_a_slip_is_corrected(editor, native):
    tab = await editor.open(native)
    for operator, key, kernel, suggested in [
        ("zap", "CUDA", "zap_cuda", []),
        ("shimmer", "CUDA", "shimmer_cuda", []),
        ("shimmer", "CUDA", "shimmer_gpu", []),
        ("halos", "CPU", "halos_cpu", []),
        ("blur3d", "CPU", "blur3d_cpu", []),
        ("shimmer", "CPU", "shimer_cpu", ["shimmer_cpu"]),
        ("shimmer", "CPU", "shimmer_CPU", ["shimmer_cpu"]),
        ("halo.again", "CPU", "hlao_cpu", ["halo_cpu"]),
    ]:
        entry = f"- func: {operator}(Tensor self, bool on) -> Tensor\n  dispatch:\n"
        await tab.rewrite(f"{YAML}{entry}    {key}: {kernel}\n")
        await until(lambda: tab.diagnostics)
        stub, *others = await actions(tab, kernel, "quickfix")
        assert stub.title.startswith(f"Write a stub of `{kernel}`")
        changes = [each.title.split("`")[1] for each in others if each.title.startswith("Change")]
        assert changes == suggested
    await execute(editor, stub.command.command, *stub.command.arguments)
    assert editor.client.shown_documents[-1].uri == stub.edit.document_changes[0].uri


async def test_a_backend_file(editor, native):
    write(native.parent, {"lamp.yaml": BACKEND, "csrc/Lamp.cpp": BACKEND_SOURCE})
    tab = await editor.open(native.with_name("lamp.yaml"))
    await until(lambda: "BK040" in [each.code for each in tab.diagnostics])
    creation, insertion = (await actions(tab, "glow.dim", "quickfix"))[0].edit.document_changes
    text = insertion.edits[0].new_text
    assert creation.uri == (native.parent / "csrc/Glow.cpp").as_uri()
    assert '#include "lamp/made/XLANativeFunctions.h"\n\nnamespace lamp {' in text
    assert "at::Tensor XLANativeFunctions::glow(const at::Tensor& self, int64_t dim) {" in text
    at_dash = await execute(editor, "oplens.stub", tab.uri, {"line": 4, "character": 0})
    assert at_dash["text"] == text
    assert await new_texts(editor, native.with_name("lamp.yaml"), "halo", "") == []
    assert "Lamp.cpp:3" in editor.pop_ups[-1]
    for word in ("supported", "nothing"):
        assert not any("stub" in each.title for each in await actions(tab, word))


async def test_derivatives(editor, native):
    text = "- name: halo(Tensor self) -> Tensor\n  self: grad\n- name: zap(Tensor x) -> Tensor\n"
    tab = await editor.open(native.with_name("derivatives.yaml"), text)
    answer = await execute(editor, "oplens.stub", tab.uri, {"line": 1, "character": 0})
    assert "Tensor halo_cpu(" in answer["text"]
    assert not any("stub" in each.title for each in await actions(tab, "zap"))


async def test_executorch(editor, native):
    def entry(head, kernel):
        return f"- {head}\n  kernels:\n    - arg_meta: null\n      kernel_name: lamp::{kernel}\n"

    tail = ".out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"
    text = "".join(entry(f"func: lamp::{name}{tail}", f"{name}_out") for name in ("dim", "dims"))
    source = "namespace lamp::native {\nTensor& dim_out(Context& c, const Tensor&, Tensor& o) {}\n}"
    write(native.parent, {"op_dim.cpp": source, "custom_ops.yaml": text})
    path = native.with_name("custom_ops.yaml")
    tab = await editor.open(path, text + entry("op: nothing.out", "dim_out"))
    await until(lambda: "ET090" in [each.code for each in tab.diagnostics])
    titles = [each.title for each in await actions(tab, "lamp::dims_out", "quickfix")]
    assert titles[0].startswith("Write a stub") and not any("dim_out" in each for each in titles)
    assert not any("stub" in each.title for each in await actions(tab, "nothing.out"))
    assert await new_texts(editor, path, "dim", "") == []
    assert "op_dim.cpp:2" in editor.pop_ups[-1]
