import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.ide.pages import Prose
from oplens.engine.workspace.settings import Settings
from tests.checking import diagnostics
from tests.dialects.native.completing import accept, applied, labels, offered
from tests.oracle.judge import judge

GLOW = "- func: glow(Tensor self, int level=1) -> Tensor\n"
INPLACE = "- func: glow_(Tensor(a!) self, int level=1) -> Tensor(a!)\n"
OUT = "- func: glow.out(Tensor self, int level=1, *, Tensor(a!) out) -> Tensor(a!)\n"
STRUCTURED = OUT + "  structured: True\n"
OTHER_OUT = "- func: glow.b_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n  structured: True\n"
TABLE = "  dispatch:\n    CPU: glow_cpu\n"
UFUNC = OTHER_OUT + "  ufunc_inner_loop:\n"
FAMILIES = [
    "composite operator", "backend kernel", "structured trio", "view with its copy", "factory"
]  # fmt: skip

# The text, the first item, others that are offered, and some that are not.
CASES = [
    (GLOW + "  disp$0", "dispatch", "variants tags", "func structured precomputed factory"),
    (GLOW + "\n  $0\n  tags: core\n", "dispatch", "cpp_no_default_args", "tags"),
    (GLOW + "  tags: [core,\n  $0", "dispatch", "variants", "tags"),
    (GLOW + "  tags: 'core\n  var$0", "dispatch", "variants", "tags"),
    (GLOW + TABLE + "  $0", "variants", "autogen", "dispatch manual_kernel_registration"),
    (GLOW + "  variants: method\n  $0", "dispatch", "tags", "python_module"),
    (OUT + "  $0", "structured", "dispatch", "structured_delegate autogen"),
    (STRUCTURED + "  $0", "structured_inherits", "precomputed", "device_guard"),
    ("- $0", "func", "factory", ""),
    ("$0", "func", "factory", "tags"),
    ('- {func: "glow(Tensor self) -> Tensor", va$0}', "dispatch", "variants", "func"),
    ('[{func: "glow(Tensor self) -> Tensor",\n  tags: [core, $0]}]', "pointwise", "", "core"),
    (GLOW + "  dispatch:\n    $0", "CPU", "CUDA SparseCPU", "XLA Autograd tags"),
    (GLOW + "  dispatch:\n    CPU, CU$0", "CUDA", "MPS", "CPU"),
    (GLOW + "  dispatch:\n    SparseCPU, $0: k\n    CUDA: j", "SparseXPU", "CPU", "CUDA"),
    (GLOW + "  dispatch:\n    C$0\n    CUDA: k", "CPU", "", "CUDA"),
    (GLOW + "  dispatch: {CPU: k, $0}", "CUDA", "", "CPU"),
    (
        GLOW + "  dispatch:\n    CompositeExplicitAutograd: k\n    $0",
        "CPU",
        "CompositeImplicitAutogradNestedTensor",
        "CompositeImplicitAutograd CompositeExplicitAutogradNonFunctional",
    ),
    (STRUCTURED + "  dispatch:\n    $0", "CPU", "", "Meta CompositeImplicitAutograd"),
    (
        GLOW + "  dispatch:\n    Sp$0\n  structured_delegate: glow.out",
        "CompositeExplicitAutograd",
        "SparseCPU",
        "CPU CUDA MPS",
    ),
    (GLOW + "  dispatch:\n    CUDA: $0", "glow_cuda", "glow", "glow_symint"),
    (GLOW + TABLE + "    CUDA, MPS: $0", "glow", "glow_cpu", ""),
    (INPLACE + "  dispatch:\n    SparseCPU, SparseCUDA: $0", "glow_sparse_", "", ""),
    (OUT + "  dispatch:\n    MPS: g$0", "glow_out_mps", "glow_out", ""),
    ("- func: glow(SymInt n) -> int\n  dispatch:\n    CPU: $0", "glow_cpu", "glow_symint", ""),
    (GLOW + "  tags: $0", "pointwise", "core", "generated inplace_view view_copy"),
    (GLOW + "  tags: [pointwise, $0", "core", "", "pointwise"),
    (GLOW + "  tags: ['$0', core]", "pointwise", "", "core"),
    (GLOW + "  tags: [\n    pointwise,\n    $0\n  ]", "core", "", "pointwise"),
    (GLOW + "  tags:\n  - pointwise\n  - $0", "core", "", "pointwise"),
    (GLOW + "  tags:\n    - c$0\n    - pointwise", "core", "", "pointwise"),
    (INPLACE + "  tags: $0", "inplace_view", "", ""),
    ("- func: glow(Generator? g) -> int\n  tags: $0", "nondeterministic_seeded", "", ""),
    (GLOW + "  variants: $0", "function", "method", ""),
    (GLOW + "  variants: function, $0", "method", "", "function"),
    (OUT + "  variants: $0", "function", "", "method"),
    (OUT + "  structured: $0", "True", "False", ""),
    (GLOW + "  device_guard: $0", "False", "True", ""),
    (GLOW + "  device_check: $0", "NoCheck", "ExactSame", ""),
    (GLOW + "  python_module: $0 # where", "nn", "linalg", ""),
    (STRUCTURED + "  structured_inherits: $0", "TensorIteratorBase", "", ""),
    (
        OTHER_OUT + GLOW + "  structured_delegate: glow.$0\n" + STRUCTURED,
        "glow.out",
        "glow.b_out",
        "",
    ),
    (GLOW + TABLE + "  autogen: $0", "glow.out", "", "glow"),
    (INPLACE + TABLE + "  autogen: $0", "glow, glow.out", "glow glow.out", ""),
    (INPLACE + TABLE + "  autogen: glow, $0", "glow.out", "", "glow"),
    (GLOW + "  cpp_no_default_args: ['$0", "level", "", "self"),
    (STRUCTURED + "  precomputed:\n  - $0", "level", "int", "self out"),
    (STRUCTURED + "  precomputed:\n  - level -> $0", "int", "", "level"),
    (STRUCTURED + "  precomputed:\n  - level -> int a\n  - $0", "int", "", "level"),
    (UFUNC + "    Generic: glow (All)\n    $0", "ScalarOnly", "", "Generic CUDAFunctorOnSelf"),
    (UFUNC + "    Generic: $0", "glow", "", ""),
    (UFUNC + "    Generic: glow (All, $0)", "Complex", "Half", "All Float Floating"),
    ("- func: glow($0", "Tensor", "Tensor(a) int[2] SymInt[] *", "GraphModule bool[2]"),
    ("- func: glow_backward(Tensor grad, $0)", "Tensor", "bool[2]", ""),
    ("- func: glow_($0", "Tensor(a!)", "", "int"),
    ("- func: glow(Tensor self,\n    int[2] a=[1,1], Sc$0", "Tensor", "Scalar?", ""),
    ('- func: "glow(Tensor self, *, $0', "Tensor", "bool", "*"),
    ("- func: >-\n    glow(Tensor self,\n    $0", "Tensor", "int", ""),
    ("- func: glow.out(Tensor self, *, Tensor(a!) x, $0", "Tensor(b!)", "", "Tensor(a!)"),
    ("- func: glow(Tensor($0) self)", "a", "a!", ""),
    ("- func: glow(Tensor(a) self) -> Tensor($0", "a", "", "a! b"),
    ("- func: glow(Tensor(a -> *) self) -> $0", "Tensor(a)[]", "", ""),
    ("- func: glow_(Tensor(a!) self) -> $0", "Tensor(a!)", "", "int"),
    ("- func: glow(Tensor self) -> (Tensor, $0", "Tensor", "", "()"),
    ("- func: glow(bool a=$0", "False", "True", "None"),
    ("- func: glow(int[2]? a=$0)", "None", "[] 1", "True"),
    ("- func: glow(int[] a=$0)", "[]", "", "1 None"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("fixture", "first", "present", "absent"), CASES)
def test_offers(fixture, first, present, absent, line_end):
    found = labels(fixture.replace("\n", line_end))
    assert found[:1] == [first]
    assert set(present.split()) <= set(found)
    assert not set(absent.split()) & set(found)


@pytest.mark.parametrize(
    "fixture",
    [
        "# $0",
        GLOW + "  # disp$0",
        GLOW + "  tags: core # or $0",
        GLOW + "  tags: # $0",
        GLOW + "  tags: [core, # $0\n    pointwise]",
        GLOW + "  tags: [core, # $0\n  ]",
        GLOW + "  tags: [core] $0",
        GLOW + "  tags: core, $0",
        GLOW + "  variants: [$0",
        GLOW + "  dispatch: $0",
        GLOW + "  unknown: $0",
        GLOW + "$0\n  tags: core",
        GLOW + "   $0",
        GLOW + TABLE + "  autogen: $0\n" + OUT,
        "- func: gl$0",
        "- func: glow(Tensor se$0",
        "- func: glow(str mode='a, $0",
        "- func: glow(int[2] a=[1,$0",
        "- func: glow(Tensor self, # $0",
        "- func: " + "[" * 5000 + "$0",
    ],
    ids=lambda fixture: fixture[-40:],
)
def test_is_silent(fixture):
    assert labels(fixture) == []


@pytest.mark.parametrize(
    ("typed", "label", "result"),
    [
        ("  disp$0", "dispatch", "  dispatch:\n    "),
        ("  va$0rs: method", "variants", "  variants: method"),
        ("  variants:$0", "method", "  variants: method"),
        ("  variants: function,me$0", "method", "  variants: function, method"),
        ("  dispatch:\n    CPU,$0", "CUDA", "  dispatch:\n    CPU, CUDA: "),
        ("  dispatch:\n    C$0, MPS: k", "CPU", "  dispatch:\n    CPU, MPS: k"),
        ("  tags: ['co$0']  # é", "core", "  tags: ['core']  # é"),
        ("  cpp_no_default_args: $0", "level", "  cpp_no_default_args: [level]"),
        (TABLE + "  autogen: glow.$0o", "glow.out", TABLE + "  autogen: glow.out"),
        ("- func: f(int[$0] a)", "int[2]", "- func: f(int[2] a)"),
        ("- func: f(Tensor(a$0) self)", "a -> *", "- func: f(Tensor(a -> *) self)"),
        ("- func: f(int a=-$0)", "-1", "- func: f(int a=-1)"),
        ("-$0", "func", "- func: "),
        ("\nfu$0", "func", "\n- func: "),
    ],
)
def test_replaces(typed, label, result):
    assert accept(GLOW + typed, label) == GLOW + result


def test_follows_the_files_indentation():
    above = "\ufeff  -   func: a(Tensor self) -> Tensor\n      dispatch:\n          CPU: a\n"
    entry = "  -   func: b(Tensor self) -> int\n      "
    assert accept(above + entry + "d$0", "dispatch").endswith("\n      dispatch:\n          ")
    text = accept(above + "  $0", "backend kernel")
    assert "\n  -   func: my_op(" in text
    assert "\n          CPU: my_op_cpu\n" in text
    assert diagnostics(text) == []


def test_follows_the_release():
    fixture = GLOW + "  dispatch:\n    $0"
    assert "MTIA" in labels(fixture)
    assert "MTIA" not in labels(fixture, "2.1")


def test_tags_come_from_the_file_beside_it(tmp_path):
    (tmp_path / "tags.yaml").write_text("- tag: glowing\n  desc: |\n    It emits\n    light.\n")
    path, text = tmp_path / "native_functions.yaml", GLOW + "  tags: "
    path.write_text(text)
    features = Host(DIALECTS, Settings(torch_version="2.13")).features(path)
    (item,) = features.completions(len(text))
    assert (item.label, item.documentation()) == ("glowing", (Prose("It emits light."),))


@pytest.mark.parametrize("version", ["2.1", "2.13"])
def test_torchgen_accepts_each_family(version):
    text = ""
    for label, start in zip(FAMILIES, ["$0", "- $0", "-$0", "vi$0", "- fa$0"], strict=True):
        before, items = offered(text + start, version)
        item = {each.label: each for each in items}[label]
        assert item.snippet.count("${1:") == item.text.count("my_op")
        text = applied(before, item) + "\n\n"
        assert diagnostics(text, version) == []
        assert judge(version, text).message is None
        assert judge(version, text).accepted
