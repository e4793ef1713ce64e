"""Change signature in native_functions.yaml, from the offer to C++ that compiles."""

import shutil
import sys

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.cli.running import write
from tests.codegen.test_stubs import run
from tests.lsp.clients import client
from tests.lsp.editor import Tab, until
from tests.lsp.test_actions import LITERALS
from tests.oracle.wheels import include_dir, torchgen_dir

NATIVE = """\
- func: glow(Tensor self, Scalar level=1) -> Tensor
  structured_delegate: glow.out
- func: glow_(Tensor(a!) self, Scalar level=1) -> Tensor(a!)
  structured_delegate: glow.out
- func: glow.out(Tensor self, Scalar level=1, *, Tensor(a!) out) -> Tensor(a!)  # é
  structured: True
  dispatch:
    CPU: glow_out

- func: halo(Tensor self, int size, int width) -> Tensor
  dispatch:
    CPU: halo_cpu
- func: halo_(Tensor(a!) self, int size, int width) -> Tensor(a!)
  dispatch:
    CPU: halo_cpu_
  autogen: halo.out
- func: halo.dims(Tensor self, int[] dims) -> Tensor
  dispatch:
    CPU: halo_cpu
  autogen: halo.dims_out

- func: shine(Tensor self, float gain) -> Tensor
"""
DERIVATIVES = """\
- name: glow(Tensor self, Scalar level=1) -> Tensor
  self: at::glow(grad, level)

- name: halo(Tensor self, int size, int width) -> Tensor
  self: grad * width
"""
KERNELS = """\
#include <ATen/core/Tensor.h>
#include <ATen/TensorMeta.h>
#include "ops/glow_native.h"
#include "ops/halo_native.h"
#include "ops/shine_native.h"
#include "Halo.h"

namespace at::meta {
TORCH_META_FUNC(glow)(const Tensor& self, const Scalar& level) {}
}
namespace at::native {
TORCH_IMPL_FUNC(glow_out)(
    const Tensor& input,  // é
    const Scalar& strength,
    const Tensor& result) {}
Tensor halo_cpu(const Tensor& self, int64_t n, int64_t /* unused */) { return self; }
Tensor halo_cpu(const Tensor& self, IntArrayRef dims) { return self; }
Tensor& halo_cpu_(Tensor& self, int64_t n, int64_t w) { return self; }
Tensor shine(const Tensor& self, double gain) { return self; }
}
"""
HEADER = """\
namespace at::native {
Tensor& halo_cpu_(Tensor& self, int64_t size, int64_t width);
}
"""
CALLER = """\
// at::halo(self, 1, 2) in a comment is no call.
void use(Tensor& self) {
  at::halo(self, 1, 2);
  native::halo_cpu_(self, 1, 2);
}
namespace at::native {
REGISTER(halo, [](Tensor& self, int n) {
  self.zero_();
  halo_cpu_(self, n, n);
  self = halo_cpu_(self, n, n);
  at::native::halo_cpu_(self, n, n);
  return halo_cpu_(self, n, n);
});
}
"""
FILES = {
    "native_functions.yaml": NATIVE,
    "derivatives.yaml": DERIVATIVES,
    "Kernels.cpp": KERNELS,
    "Halo.h": HEADER,
    "Use.cpp": CALLER,
}


class Author:
    """An editor that applies edits to its tabs, or else to the disk, and then saves all."""

    def __init__(self, folder):
        self.folder, self.tabs, self.applied = folder, {}, []

    async def start(self, start, files=FILES):
        write(self.folder, files)
        supports = client(codeAction={**LITERALS, "resolveSupport": {"properties": ["edit"]}})
        supports.workspace = types.WorkspaceClientCapabilities(apply_edit=True)
        features = {types.WORKSPACE_APPLY_EDIT: lambda params: self._apply(params.edit)}
        self.editor = await start(client=supports, features=features)
        # lsprotocol takes any action that has a command for a bare command.
        converter = self.editor.client.protocol._converter
        converter.register_structure_hook(
            types.Command | types.CodeAction,
            lambda each, _: converter.structure(
                each, types.CodeAction if "kind" in each else types.Command
            ),
        )
        return self

    async def open(self, name="native_functions.yaml"):
        tab = await self.editor.open(self.folder / name)
        self.tabs[tab.uri] = tab
        return tab

    def _apply(self, edit):
        self.applied.append(edit)
        for uri, edits in edit.changes.items():
            path = self.folder / to_fs_path(uri)
            tab = self.tabs.get(uri) or Tab(self.editor, uri, path.read_bytes().decode())
            changes = [
                tab.splice(tab.offset(each.range.start), tab.offset(each.range.end), each.new_text)
                for each in reversed(edits)
            ]
            if uri in self.tabs:
                tab.send(*changes)
            else:
                path.write_bytes(tab.text.encode())
        return types.ApplyWorkspaceEditResult(True)

    async def offers(self, tab, word):
        context = types.CodeActionContext([])
        where = tab.range_of(word)
        return await tab.ask(types.TEXT_DOCUMENT_CODE_ACTION, range=where, context=context)

    async def changes(self, tab, word):
        return [a for a in await self.offers(tab, word) if a.title.startswith("Change signature")]

    async def choose(self, action):
        count = len(self.applied)
        await self.editor.command(action.command.command, *action.command.arguments)
        await until(lambda: len(self.applied) > count)
        await self.editor.settle()
        for tab in self.tabs.values():
            (self.folder / to_fs_path(tab.uri)).write_bytes(tab.text.encode())
            await tab.save()

    async def change(self, tab, old, new):
        await tab.replace(old, new)
        (action,) = await self.changes(tab, new)
        await self.choose(action)

    def text(self, name):
        return (self.folder / name).read_bytes().decode()


@pytest.fixture
def author(tmp_path):
    return Author(tmp_path)


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("nm")), reason="needs g++ and nm")
async def test_the_result_compiles_against_the_generated_headers(author, start, tmp_path):
    tab = await (await author.start(start)).open()
    await author.change(
        tab, "glow(Tensor self, Scalar level=1", "glow(Tensor self, Scalar level=1, bool dim=False"
    )
    await author.change(
        tab, "halo_(Tensor(a!) self, int size", "halo_(Tensor(a!) self, Tensor? mask, int size"
    )
    await author.change(tab, "float gain", "int[] gain")
    oplens = (sys.executable, "-m", "oplens")
    torchgen = ("--torchgen", torchgen_dir("2.13"))
    run(*oplens, "check", "--strict", *torchgen, cwd=tmp_path)
    for name in ("glow", "halo", "shine"):
        only = ("--only", name, "--out", "out", *torchgen)
        run(*oplens, "build", "native_functions.yaml", *only, cwd=tmp_path)
    shutil.copytree(tmp_path / "out/ops", tmp_path / "out/ATen/ops")
    # Without a declaration in a header, a function would be a new overload, and compile.
    strict = ("-std=c++20", "-Werror=missing-declarations", "-fsyntax-only")
    run("g++", *strict, "Kernels.cpp", "-I", "out", "-isystem", include_dir("2.13"), cwd=tmp_path)
    assert "const Scalar& level, bool dim) {}" in author.text("Kernels.cpp")


@pytest.mark.parametrize(("variant", "line_end"), [("glow_(", "\n"), ("glow.out(", "\r\n")])
async def test_any_variant_carries_a_new_argument(author, start, variant, line_end):
    files = {name: text.replace("\n", line_end) for name, text in FILES.items()}
    await author.start(start, {name: text.encode() for name, text in files.items()})
    tab = await author.open()
    if variant == "glow_(":
        await author.open("derivatives.yaml")
    old = tab.text[tab.text.index(variant) :].partition("Scalar")[0]
    await author.change(tab, old, old + "Scalar floor, ")
    for name in ("native_functions.yaml", "derivatives.yaml"):
        assert author.text(name) == files[name].replace(
            "Scalar level", "Scalar floor, Scalar level"
        )
    assert author.text("Kernels.cpp").replace(line_end, "\n") == KERNELS.replace(
        "const Scalar& level", "const Scalar& floor, const Scalar& level"
    ).replace("    const Scalar& strength", "    const Scalar& floor,\n    const Scalar& strength")
    assert "derivatives.yaml:2: check these calls of the operator" in author.editor.pop_ups[-1]
    assert len(author.applied) == 1


async def test_a_removal_spares_other_overloads_and_lists_what_is_left(author, start):
    tab = await (await author.start(start)).open()
    await author.change(
        tab, "halo(Tensor self, int size, int width)", "halo(Tensor self, int size)"
    )
    assert author.text("Halo.h") == HEADER.replace(", int64_t width", "")
    kernels = KERNELS.replace(", int64_t /* unused */", "").replace(", int64_t w)", ")")
    assert author.text("Kernels.cpp") == kernels
    assert tab.text == NATIVE.replace(", int width", "")
    (told,) = author.editor.pop_ups
    assert "derivatives.yaml:5: the formula uses `width`" in told
    assert "Use.cpp:3: check these calls of the operator" in told and told.count("Use.cpp") == 6
    assert all(f"Use.cpp:{line}," in told for line in (4, 9, 10, 11))
    assert "Use.cpp:12: check these calls of its C++ functions" in told
    assert author.text("Use.cpp") == CALLER


async def test_the_removed_parameter_is_known_by_its_place(author, start):
    tab = await (await author.start(start)).open()
    await author.change(tab, "halo(Tensor self, int size, ", "halo(Tensor self, ")
    assert "halo_cpu_(Tensor& self, int64_t w)" in author.text("Kernels.cpp")


@pytest.mark.parametrize("is_saved", [False, True])
async def test_it_comes_first_and_starts_from_the_edited_variant(author, start, is_saved):
    old = "glow_(Tensor(a!) self, Scalar level=1"
    edited = NATIVE.replace(old, old + ", bool dim=False")
    files = {"native_functions.yaml": edited if is_saved else NATIVE}
    tab = await (await author.start(start, files)).open()
    await tab.rewrite(edited)
    (finding,) = tab.diagnostics
    on_finding = await tab.ask(
        types.TEXT_DOCUMENT_CODE_ACTION, range=finding.range, context=types.CodeActionContext([])
    )
    assert on_finding[0].kind == "quickfix" and on_finding[0].diagnostics
    at_entries = [await author.offers(tab, at) for at in ("glow(", "glow_(", "glow.out(")]
    for first, *_ in (on_finding, *at_entries):
        assert "the arguments of `glow_` to " in first.title
    await author.choose(first)
    assert tab.text.count("bool dim=False") == 3 and not tab.diagnostics


async def test_nothing_is_offered_where_all_agree_or_a_signature_is_half_typed(author, start):
    tab = await (await author.start(start)).open()
    for word in ("glow(", "glow.out(", "halo_(", "halo.dims(", "shine("):
        assert await author.changes(tab, word) == []
    await tab.replace("Scalar level=1) -> Tensor\n", "Scalar level=1, bo) -> Tensor\n")
    assert await author.changes(tab, "glow(") == []


async def test_a_kernel_that_a_macro_makes_is_left(author, start):
    macro = "#define SHINE(name) Tensor name(const Tensor& self, double gain) { return self; }\n"
    source = macro + "namespace at::native {\nSHINE(shine)\n}\n"
    derivative = "- name: shine(Tensor self, float gain) -> Tensor\n  self: grad\n"
    files = {**FILES, "Kernels.cpp": source, "derivatives.yaml": derivative}
    tab = await (await author.start(start, files)).open()
    await author.change(tab, "float gain", "int gain")
    assert author.text("Kernels.cpp") == source and "int gain" in author.text("derivatives.yaml")
    assert "Kernels.cpp:3: a macro makes this kernel" in author.editor.pop_ups[-1]


async def test_an_outdated_offer_is_refused(author, start):
    tab = await (await author.start(start)).open()
    await tab.replace("glow(Tensor self, Scalar", "glow(Tensor self, float")
    (action,) = await author.changes(tab, "glow(")
    await tab.replace("# é", "# e")
    await author.editor.command(action.command.command, *action.command.arguments)
    assert "has changed" in author.editor.pop_ups[-1] and not author.applied
