import random

import pytest
from lsprotocol import types

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens_grammar.text import Span
from tests.lsp.editor import until

NATIVE = """\
- func: glow(Tensor self, Tensor? mask=None, SymInt[] dims=[]) -> Tensor
  dispatch:
    CPU: glow
  autogen: glow.out

- func: dim.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
"""
TEXT = """\
# é😀
- op: glow.out
  type_alias:
    T0: [Float]
  dim_order_alias:
    D0: [0, 1]
  kernels:
    - arg_meta:
        self: [T0, D0]
      kernel_name: lamp::glow_out

- func: lamp::shimmer.out(Tensor self, str mode, *, Tensor(a!) out) -> Tensor(a!)
  kernels:
    - arg_meta: null
      kernel_name: "lamp::shimmer_out"
"""
CPP = """\
#define DEFINE_KERNEL(name) Tensor& name(Context& c, Tensor& out) { return out; }
namespace torch::native { Tensor& glow_out(Context& c, Tensor& out) { return out; } }
namespace lamp { namespace native {
const char* brace = "}";  // }
Tensor& glow_out(Context& c, const Tensor&, const Mask&, IntArrayRef, Tensor& out) { return out; }
DEFINE_KERNEL(shimmer_out)
} }
"""
SAVED_AS = {"clean": TEXT, "crlf": "\ufeff" + TEXT.replace("\n", "\r\n").rstrip()}
ENTRY = TEXT + "- op: dim.out\n"
ALIASES = ENTRY + "  type_alias: {T1: [Int]}\n  dim_order_alias: {D1: [0]}\n  kernels:\n"


@pytest.fixture
def path(tmp_path, native):
    native.write_text(NATIVE)
    (tmp_path / "ops.cpp").write_text(CPP)
    return tmp_path / "functions.yaml"


def missing(path, text):
    path.write_text(text, "utf-8")
    found = Host(DIALECTS).check(path).diagnostics
    return [each.message for each in found if each.rule.code == "ET090"]


def features_of(path, text):
    path.write_text(text, "utf-8")
    return Host(DIALECTS).features(path)


@pytest.mark.parametrize("form", SAVED_AS)
async def test_definition_hover_and_outline(editor, path, native, form):
    tab = await editor.open(path, SAVED_AS[form].replace("shimmer_out", "shimer_out"))
    await until(lambda: tab.diagnostics)
    [warning] = tab.diagnostics
    assert (warning.code, tab.text_in(warning.range)) == ("ET090", "lamp::shimer_out")
    assert "did you mean `shimmer_out`?" in warning.message
    await tab.replace("shimer_out", "shimmer_out")
    assert not tab.diagnostics

    cpp = path.with_name("ops.cpp").as_uri()
    for marked, places in {
        "glow.|out": [(native.as_uri(), 3), (cpp, 4)],
        "shimmer_|out": [(cpp, 5)],
        "[T0, D|0]": [(path.as_uri(), 5)],
    }.items():
        found = await tab.ask(types.TEXT_DOCUMENT_DEFINITION, position=tab.at(marked))
        assert [(each.uri, each.range.start.line) for each in found] == places

    hover = await tab.ask(types.TEXT_DOCUMENT_HOVER, position=tab.at("glow.|out"))
    shown = hover.contents.value.replace("torch::executor::", "")
    assert "glow.out(Tensor self, Tensor? mask=None" in shown
    assert "ops.cpp:5" in shown
    assert (
        "Tensor & lamp::native::glow_out(KernelRuntimeContext & context, const Tensor & self,"
        " const std::optional<Tensor> & mask, ArrayRef<int64_t> dims, Tensor & out)"
    ) in shown

    names = [each.name for each in await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)]
    assert {"glow.out", "lamp::shimmer.out"} <= set(names)
    folds = await tab.ask(types.TEXT_DOCUMENT_FOLDING_RANGE)
    assert {(1, 9), (11, 14)} <= {(each.start_line, each.end_line) for each in folds}


COMPLETIONS = [
    (TEXT + "- op: |", {"dim.out", "glow"}),
    (TEXT + "- op: 'aten::di|", {"dim.out", "glow"}),
    (TEXT.replace("glow.out", "glow.|out"), {"glow.out", "dim.out", "glow"}),
    (TEXT + "|", {"op", "func"}),
    (ALIASES + "    - |", {"kernel_name", "arg_meta"}),
    (ALIASES + "    - arg_meta: null\n      ke|", {"kernel_name"}),
    (ALIASES + "    - arg_meta: |", {"null"}),
    (ALIASES + "    - arg_meta:\n        self: [T1, D1]\n        |", {"out"}),
    (ALIASES + "    - arg_meta:\n        self: [|", {"T1"}),
    (ALIASES + "    - arg_meta:\n        self: [T1, |]", {"D1"}),
    (ALIASES + "    - arg_meta:\n        self:\n          - T1\n          - |", {"D1"}),
    (ALIASES + "    - {arg_meta: {self: [T1, D1], |", {"out"}),
    (ALIASES + "  - kernel_name: a\n  |", {"variants", "tags", "dispatch"}),
    (
        ENTRY + "  type_alias:\n    T0: [Byte, Char, Short, Int, Long, |",
        {"Float", "Double", "Bool"},
    ),
    (TEXT.replace("lamp::glow_out", "lamp::|"), {"lamp::glow_out", "torch::glow_out"}),
    (TEXT + "# - op: |", set()),
]


async def test_completion(editor, path):
    tab = await editor.open(path, TEXT.replace("shimmer_out", "shimer_out"))
    await until(lambda: tab.diagnostics)
    for typed, offered in COMPLETIONS:
        await tab.rewrite(typed.replace("|", ""))
        position = tab.position(typed.index("|"))
        found = await tab.ask(types.TEXT_DOCUMENT_COMPLETION, position=position)
        assert {each.label for each in getattr(found, "items", found) or ()} == offered, typed


def test_every_offset_of_half_typed_text(path):
    chance, workspace, offered = random.Random(1), Host(DIALECTS), 0
    for _ in range(12):
        cut = chance.randrange(len(TEXT))
        slip = chance.choice(["", "[", "{", '"', ": ", "\n", "- "])
        text = TEXT + TEXT[:cut] + slip + TEXT[cut + chance.choice([1, 9, 999]) :]
        path.write_text(text, "utf-8")
        workspace.files.refresh()
        features = workspace.features(path)
        assert all(each.span.touches(each.name_span.start) for each in features.symbols())
        for offset in range(len(TEXT), len(text) + 1):
            for item in features.completions(offset):
                assert item.span.touches(offset)
                assert "\n" not in text[item.span.start : item.span.end]
                assert item.documentation()
                offered += 1
            hover = features.hover(offset)
            assert hover is None or hover.span.touches(offset)
            assert all(each.path.exists() for each in features.definitions(offset))
    assert offered > 1000


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("lamp::flicker_out", "no C++ source defines the kernel `flicker_out`"),
        ("lamp::plain_out", "declares it in `lamp::native`"),
        ("elsewhere::flicker_out", None),
        ("torch::executor::flicker_out", None),
        ("torch::executor::own_uot", "did you mean `own_out`?"),
        ("lamp::opaque_out", None),
    ],
)
def test_missing_kernel_is_reported_only_when_sure(path, name, said):
    path.with_name("more.cpp").write_text(
        "namespace lamp { void plain_out() {} }\nFOREIGN_MACRO(opaque_out)\n"
        "namespace torch::executor::native { void own_out() {} }\n"
    )
    found = missing(path, TEXT.replace("lamp::shimmer_out", name))
    assert [said in each for each in found] == ([True] if said else [])


def test_no_warning_without_sources(path):
    path.with_name("ops.cpp").unlink()
    assert missing(path, TEXT) == []


async def test_stub_satisfies_the_warning(editor, path):
    text = TEXT.replace("shimmer_out", "flicker_out")
    tab = await editor.open(path, text)
    await until(lambda: tab.diagnostics)
    stub = await editor.command("oplens.stub", path.as_uri(), "lamp::shimmer.out")
    assert stub["fileName"] == "op_shimmer.cpp"
    assert "std::string_view mode" in stub["text"]
    path.with_name(stub["fileName"]).write_text(stub["text"])
    assert missing(path, text) == []


def test_fix_writes_the_stub_to_a_free_file(path):
    path.write_text(TEXT.replace("shimmer_out", "flicker_out"), "utf-8")
    path.with_name("op_shimmer.cpp").write_text("")
    workspace = Host(DIALECTS)
    [warning] = workspace.check(path).diagnostics
    [fix] = workspace.features(path).fixes(warning)
    assert fix.edits[0].path.name == "op_shimmer2.cpp"
    assert "flicker_out(" in fix.edits[0].text


def test_operators_are_found_by_name_and_place(path):
    features = features_of(path, TEXT)
    assert features.describe("glow") == features.describe("aten::glow.out") != []
    assert [each.name for each in features.operators(Span(10, 10))] == ["glow.out"]
    with pytest.raises(UserError, match="did you mean `shimmer`"):
        features.describe("shimer")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("str mode", "Device mode", "no C\\+\\+ type for `Device`"),
        ("str mode", "int context", "two parameters are called `context`"),
        ("shimmer_out", "shimmer out", "not a C\\+\\+ identifier"),
    ],
)
def test_stub_is_refused_with_the_cause(path, old, new, cause):
    with pytest.raises(UserError, match=cause):
        features_of(path, TEXT.replace(old, new)).stub("shimmer")
