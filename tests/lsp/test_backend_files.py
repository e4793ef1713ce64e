import pytest
from lsprotocol import types

from tests.lsp.editor import until

NATIVE = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow
  autogen: glow.out

- func: glow.dim(Tensor self, SymInt dim) -> Tensor
  dispatch:
    CPU: glow
  autogen: glow.dim_out

- func: is_lit(Tensor self) -> bool
"""
TEXT = """\
# é😀
backend: XLA
cpp_namespace: lantern
supported:
  - glow
  - "glow.dim"
"""
PLAIN = "at::Tensor XLANativeFunctions::glow(const at::Tensor& self) { return self; }\n"
WITH_DIM = "at::Tensor XLANativeFunctions::glow(const at::Tensor& self, int64_t dim) { }\n"
SAVED_AS = {"clean": TEXT, "crlf": "\ufeff" + TEXT.replace("\n", "\r\n").rstrip()}


@pytest.fixture
def backend(tmp_path, native):
    native.write_text(NATIVE)
    return tmp_path / "lantern.yaml"


def marked(tab):
    return [(each.code, tab.text_in(each.range)) for each in tab.diagnostics or ()]


async def test_edit_to_aten_updates_the_backend(editor, backend, native):
    tab, aten = await editor.open(backend, TEXT), await editor.open(native)
    assert marked(tab) == []
    await aten.replace("glow.dim(", "glow.axis(")
    assert marked(tab) == [("BK020", "glow.dim")]


@pytest.mark.parametrize("form", SAVED_AS)
async def test_missing_overload_is_the_one_without_a_like_definition(editor, backend, form):
    backend.with_name("kernels.cpp").write_text(WITH_DIM)
    tab = await editor.open(backend, SAVED_AS[form])
    await until(lambda: tab.diagnostics)
    assert [(each.code, each.range.start.line) for each in tab.diagnostics] == [("BK040", 4)]


async def test_definition_reaches_aten_and_the_right_overload(editor, backend, native):
    kernels = backend.with_name("kernels.cpp")
    kernels.write_text(PLAIN + WITH_DIM)
    tab = await editor.open(backend, TEXT + "  - is_lit\n")
    await until(lambda: tab.diagnostics)
    found = await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at("glow.|dim"))
    places = [(each.uri, each.range.start.line) for each in found]
    assert places == [(native.as_uri(), 5), (kernels.as_uri(), 1)]


async def test_hover_gives_the_kernel_to_define(editor, backend):
    tab = await editor.open(backend, TEXT + "symint: [glow.dim]\n")
    hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at("glow.|dim"))
    kernel = "lantern::XLANativeFunctions::glow_symint(const at::Tensor & self, c10::SymInt dim)"
    assert kernel in hover.contents.value


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        (TEXT + "  - |", {"glow.out", "is_lit"}, {"glow", "glow.dim", "autograd"}),
        (TEXT + "autograd: [glow.out, 'is|", {"is_lit"}, {"glow"}),
        (TEXT + "symint:\n- |\n", {"glow.dim"}, {"glow", "glow.dim_out"}),
        (TEXT + "au|", {"autograd"}, {"supported", "glow.out"}),
        (TEXT + "device_guard: |", {"True"}, {"XLA"}),
        (TEXT.replace("XLA", "|"), {"XLA", "PrivateUse1"}, {"CPU"}),
        (TEXT + "non_native:\n  - func: a() -> ()\n    properties:\n    - |", {"Lower"}, {"func"}),
        (TEXT + "  # - |", set(), {"is_lit"}),
    ],
)
async def test_completion(editor, backend, typed, offered, withheld):
    tab = await editor.open(backend, typed.replace("|", ""))
    found = await tab.ask(types.TEXT_DOCUMENT_COMPLETION, position=tab.position(typed.index("|")))
    labels = {each.label for each in getattr(found, "items", found) or ()}
    assert offered <= labels
    assert not withheld & labels


async def test_outline(editor, backend):
    tab = await editor.open(backend, TEXT)
    names = [each.name for each in await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)]
    assert names[:3] == ["backend", "cpp_namespace", "supported"]


async def test_rename_reaches_aten(editor, backend, native):
    tab = await editor.open(backend, TEXT + "  - is_lit\n")
    edit = await tab.ask(types.TEXT_DOCUMENT_RENAME, position=tab.at("is_|lit"), new_name="is_on")
    changed = edit.changes or [each.text_document.uri for each in edit.document_changes]
    assert set(changed) == {backend.as_uri(), native.as_uri()}
