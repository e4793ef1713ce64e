"""What the server offers in C++: marks, their fixes, hover and definition, and nothing else."""

import pytest
from lsprotocol import types

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from tests.cli.running import write
from tests.lsp.editor import until
from tests.lsp.test_kernels import SOURCE, YAML

ENTRY = "- func: glow(Tensor self, int level) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n"
KERNEL = """\
namespace at::native {
// é😀
Tensor glow_cpu(const Tensor& self, int level) { return helper(self); }
Tensor helper(const Tensor& self) { return self; }
}
"""
MENDED = KERNEL.replace("int level", "int64_t level")


async def marked(editor, native):
    write(native.parent, {native.name: ENTRY, "Glow.cpp": KERNEL})
    code = await editor.open(native.with_name("Glow.cpp"))
    await until(lambda: code.diagnostics)
    return code


async def rewrites(tab, word):
    context = types.CodeActionContext([], only=["quickfix"])
    offered = await tab.ask(
        types.TEXT_DOCUMENT_CODE_ACTION, range=tab.range_of(word), context=context
    )
    return [each.edit.changes for each in offered if each.title.startswith("Change the C++")]


def after(tab, changes):
    (edit,) = changes[tab.uri]
    start, end = tab.offset(edit.range.start), tab.offset(edit.range.end)
    return tab.text[:start] + edit.new_text + tab.text[end:]


async def answered(tab, method, marked):
    """Once the index is there."""
    for _ in range(1000):
        if found := await tab.ask(method, position=tab.at(marked)):
            return found
        await tab.editor.settle()
    raise AssertionError(f"no answer at {marked}")


async def test_the_mark_follows_the_cpp_while_the_yaml_is_closed(editor, native):
    code = await marked(editor, native)
    (mark,) = code.diagnostics
    (link,) = mark.related_information
    assert code.text_in(mark.range) == "glow_cpu"
    assert (link.location.uri, link.location.range.start.line) == (native.as_uri(), 2)
    assert native.as_uri() not in editor.client.diagnostics
    await code.replace("// é", "\n\n// é")
    assert code.text_in(code.diagnostics[0].range) == "glow_cpu"
    await code.replace("int level", "int64_t level")
    await until(lambda: not code.diagnostics)
    await code.replace("int64_t level", "float level")
    await until(lambda: code.diagnostics)
    assert "`float`" in code.diagnostics[0].message
    await code.close()
    assert not code.diagnostics


async def test_the_mark_follows_the_yaml_and_its_ignore_comments(editor, native):
    code = await marked(editor, native)
    entry = await editor.open(native)
    ((mark,), (finding,)) = code.diagnostics, entry.diagnostics
    assert (mark.code, mark.message) == (finding.code, finding.message)
    await entry.replace("glow_cpu", f"glow_cpu  # oplens: ignore[{mark.code}]")
    await until(lambda: not code.diagnostics)
    await entry.rewrite(ENTRY.replace("int level", "bool level"))
    await until(lambda: code.diagnostics)
    assert "`bool`" in code.diagnostics[0].message
    await editor.configure({"oplens": {"ignore": [mark.code]}})
    await until(lambda: not code.diagnostics)


async def test_the_fix_is_offered_in_both_files_and_is_not_among_the_safe(editor, native):
    code = await marked(editor, native)
    (changes,) = await rewrites(code, "glow_cpu")
    assert after(code, changes) == MENDED
    assert await rewrites(code, "Tensor helper") == []
    entry = await editor.open(native)
    assert await rewrites(entry, "glow_cpu") == [changes]
    for tab in (code, entry):
        context = types.CodeActionContext([], only=["source.fixAll"])
        everything = tab.range(0, len(tab.text))
        assert not await tab.ask(types.TEXT_DOCUMENT_CODE_ACTION, range=everything, context=context)


async def test_no_fix_rests_on_an_outdated_index(editor, native):
    code = await marked(editor, native)
    entry = await editor.open(native)
    code.send(code.splice(0, 0, "// x\n"))
    for tab in (entry, code):
        for changes in await rewrites(tab, "glow_cpu"):
            assert after(code, changes) == "// x\n" + MENDED
    await code.close()
    name = code.range_of("glow_cpu")
    name.start.line = name.end.line = 2
    await until(lambda: entry.diagnostics[0].related_information[0].location.range == name)
    assert await rewrites(entry, "glow_cpu")
    write(native.parent, {"Glow.cpp": "// Changed with no word to the server.\n" + KERNEL})
    assert await rewrites(entry, "glow_cpu") == []


def test_a_neighbouring_checkout_is_not_read(native):
    other = native.parent / "executorch"
    write(other, {".git/HEAD": "", "kernels/portable/functions.yaml": "- op: glow.out\n"})
    write(native.parent, {"Glow.cpp": KERNEL})
    host, source = Host(DIALECTS), native.with_name("Glow.cpp")
    assert host.users_of(source) == []
    assert host.users_of(other / "kernels/Glow.cpp") == [other / "kernels/portable/functions.yaml"]


async def test_other_requests_are_left_to_the_cpp_server(editor, native):
    code = await marked(editor, native)
    on_name = code.at("gl|ow_cpu")
    for place in ("Ten|sor glow", "hel|per(self)", "Tensor hel|per", "int le|vel"):
        assert not await code.ask(types.TEXT_DOCUMENT_HOVER, position=code.at(place))
        assert not await code.ask(types.TEXT_DOCUMENT_DEFINITION, position=code.at(place))
    for method, params in {
        types.TEXT_DOCUMENT_COMPLETION: {"position": on_name},
        types.TEXT_DOCUMENT_PREPARE_RENAME: {"position": on_name},
        types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: {"position": on_name},
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: {},
        types.TEXT_DOCUMENT_FOLDING_RANGE: {},
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: {},
        types.TEXT_DOCUMENT_FORMATTING: {"options": types.FormattingOptions(2, True)},
    }.items():
        assert await code.ask(method, **params) is None


ATEN = {"native_functions.yaml": YAML, "Glow.cpp": SOURCE}
BACKEND = {
    "native_functions.yaml": ENTRY,
    "lamp.yaml": "backend: XLA\ncpp_namespace: lamp\nsupported:\n- glow\n",
    "Lamp.cpp": "namespace lamp {\nat::Tensor XLANativeFunctions::glow(const at::Tensor& a) {}\n}",
}
EXECUTORCH = {
    "custom_ops.yaml": """\
- func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  kernels:
    - arg_meta: null
      kernel_name: lamp::glow_out
""",
    "op_glow.cpp": "namespace lamp::native {\nTensor& glow_out(const Tensor& a, Tensor& b) {}\n}",
}
PADDLE = {
    "paddle/phi/ops/yaml/ops.yaml": """\
- op : glow
  args : (Tensor x)
  output : Tensor(out)
  infer_meta :
    func : GlowInferMeta
  kernel :
    func : glow
""",
    "paddle/phi/infermeta/unary.cc": "namespace phi {\nvoid GlowInferMeta(MetaTensor* out) {}\n}",
    "paddle/phi/kernels/cpu/glow_kernel.cc": """\
namespace phi {
template <typename T, typename Context>
void GlowKernel(const Context& dev_ctx, const DenseTensor& x, DenseTensor* out) {}
}
PD_REGISTER_KERNEL(glow, CPU, ALL_LAYOUT, phi::GlowKernel, float) {}
""",
}


@pytest.mark.parametrize(
    ("files", "entries", "names"),
    [
        (ATEN, 0, {"|glow_cpu(const Tensor& self, int": "glow.dim", "Tensor |halo": "halo"}),
        (ATEN, 0, {"FUNC(|shimmer_out": "shimmer.dim_out", "FUNC2(|shimmer": "shimmer.dim_out"}),
        (BACKEND, 1, {"::|glow": "glow"}),
        (EXECUTORCH, 0, {"|glow_out": "glow.out"}),
        (PADDLE, 0, {"void |GlowKernel": "glow", "KERNEL(|glow": "glow", "|GlowInfer": "glow"}),
    ],
    ids=["aten", "structured", "backend", "executorch", "paddle"],
)
async def test_a_kernel_leads_to_its_entry(editor, tmp_path, files, entries, names):
    write(tmp_path, files)
    yaml = list(files)[entries]
    for place, operator in names.items():
        (source,) = (
            name
            for name, text in files.items()
            if place.replace("|", "") in text and not name.endswith(".yaml")
        )
        code = await editor.open(tmp_path / source)
        (found,) = await answered(code, types.TEXT_DOCUMENT_DEFINITION, place)
        line = files[yaml].splitlines()[found.range.start.line]
        assert found.uri == (tmp_path / yaml).as_uri()
        assert line[: found.range.end.character].endswith(operator)
        assert operator in (await answered(code, types.TEXT_DOCUMENT_HOVER, place)).contents.value
