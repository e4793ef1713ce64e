"""A kernel file against its C++: types, namespaces and mixed-up kernels."""

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.sources.sources import Sources
from tests.cli.running import write

NATIVE = "".join(
    f"- func: {name}.out(Tensor self, int[]? dim, *, Tensor(a!) out) -> Tensor(a!)\n"
    for name in ("glow", "dim")
)
CONTEXT = "KernelRuntimeContext& ctx, "
REST = "const Tensor& self, OptionalIntArrayRef dim, Tensor& out"
STALE = "const Tensor& self, Tensor& out"
YAML = "backends/lamp/aot/functions.yaml"
CPP = "backends/lamp/ops/op_glow.cpp"


def entry(kernel="lamp::glow_out", head="op: glow.out"):
    return f"- {head}\n  kernels:\n    - arg_meta: null\n      kernel_name: {kernel}\n"


def function(parameters=CONTEXT + REST, name="glow_out", returns="Tensor&"):
    return f"{returns} {name}({parameters}) {{\n}}\n"


def inside(*functions, namespace="lamp::native"):
    return f"namespace {namespace} {{\n{''.join(functions)}}}\n"


@pytest.fixture
def check(tmp_path):
    """Each call is an edit in one session."""
    host = Host(DIALECTS)

    def after_writing(files):
        fixed = {
            "runtime/kernel/kernel_includes.h": "",
            "backends/lamp/aot/native_functions.yaml": NATIVE,
        }
        for name, text in {**fixed, **files}.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if name in files or not path.exists():
                path.write_bytes(text.encode())
        host.files.refresh()
        host.sources = Sources()
        return host.check(tmp_path / YAML).diagnostics

    after_writing.host = host
    return after_writing


@pytest.mark.parametrize(
    "code",
    [
        function(),
        function(REST),
        function(returns="void"),
        function("exec_aten::RuntimeContext&, " + REST),
        function(CONTEXT + REST.replace("OptionalIntArrayRef", "OptionalArrayRef<int64_t>")),
        function(CONTEXT + REST.replace("OptionalIntArrayRef", "const optional<IntArrayRef>")),
        function() + function(STALE),
        function() + function(CONTEXT + STALE, returns="static Tensor&"),
    ],
)
def test_forms_that_agree(check, code):
    assert check({YAML: entry(), CPP: inside(code)}) == []


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (function(CONTEXT + STALE), "lacks parameter 3"),
        (function(STALE), "lacks parameter 2"),
        (function(CONTEXT + STALE) + function(REST), "lacks parameter 3"),
        (function(CONTEXT + STALE, returns="void"), "lacks parameter 3"),
        (function("KernelRuntimeContext ctx, " + REST), "parameter 1 is `KernelRuntimeContext`"),
        (function(CONTEXT + REST.replace("IntArrayRef", "ArrayRef<double>")), "parameter 3 is"),
        (function(returns="Tensor"), "returns `Tensor`"),
    ],
)
def test_a_difference_is_named_and_mended(check, code, said):
    [found] = check({YAML: entry(), CPP: inside(code)})
    assert (found.rule.code, entry()[slice(*found.span)]) == ("ET091", "lamp::glow_out")
    assert said in found.message
    mended = applied(inside(code), found.fixes[0].edits)
    assert ("void" in mended) == ("void" in code)
    assert check({CPP: mended}) == []


def test_a_result_that_is_read_cannot_be_void(check):
    text = entry(head="func: lamp::glow(Tensor self) -> Tensor")
    code = function(CONTEXT + "const Tensor& self", returns="void")
    [found] = check({YAML: text, CPP: inside(code)})
    assert "returns `void`" in found.message


def test_the_nearest_library_counts(check):
    other = "kernels/portable/op_glow.cpp"
    stale = inside(function(CONTEXT + STALE))
    assert len(check({YAML: entry(), CPP: stale, other: inside(function())})) == 1
    assert check({CPP: inside(function()), other: stale}) == []
    assert check({CPP: inside(function(returns="static Tensor&")), other: inside(function())}) == []
    [found] = check({other: ""})
    assert "`static`" in found.message


def test_an_overload_of_another_entry_is_not_rewritten(check):
    second = entry(head="func: lamp::glow.plain_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)")
    plain = function(CONTEXT + STALE)
    assert check({YAML: entry() + second, CPP: inside(function(), plain)}) == []
    [found] = check({CPP: inside(plain)})
    assert (found.rule.code, list(found.fixes)) == ("ET091", [])
    [found] = check({YAML: entry()})
    assert found.fixes


@pytest.mark.parametrize(
    "name", ["lmap::glow_out", "Lamp::glow_out", "lamp::native::glow_out", "a::b::glow_out"]
)
def test_a_namespace_is_corrected(check, name):
    [found] = check({YAML: entry(name), CPP: inside(function())})
    assert found.rule.code == "ET090"
    assert applied(entry(name), found.fixes[0].edits) == entry()


def test_a_misspelt_stock_namespace_needs_no_definition(check):
    text = entry("torch::executer::glow_out")
    [found] = check({YAML: text, CPP: inside(function(name="other"))})
    assert applied(text, found.fixes[0].edits) == entry("torch::executor::glow_out")


def test_a_kernel_that_has_strayed_is_not_followed(check):
    text = entry() + entry("lamp::dim_out", "op: dim.out")
    code = inside(function(name="dim_out")) + inside(function(), namespace="torch::native")
    [found] = check({YAML: text, CPP: code})
    assert found.message.endswith("move it there")


def test_an_overload_without_context_hides_no_stray(check):
    code = inside(function(REST)) + inside(function(), namespace="lamp")
    [found] = check({YAML: entry(), CPP: code})
    assert "it is in `lamp`" in found.message


def test_a_library_may_replace_a_stock_kernel(check):
    stock = inside(function(), namespace="torch::executor::native")
    assert check({YAML: entry("vendor::glow_out"), "kernels/portable/op_glow.cpp": stock}) == []


@pytest.mark.parametrize("first", ["", entry()])
def test_a_siblings_kernel(check, first):
    text = first + entry(head="op: dim.out")
    assert check({YAML: text, CPP: inside(function())}) == []
    assert check({CPP: inside(function(), function(CONTEXT + STALE, "dim_out"))}) == []
    [found] = check({CPP: inside(function(), function(name="dim_out"))})
    assert found.rule.code == "ET092"
    assert applied(text, found.fixes[0].edits) == first + entry("lamp::dim_out", "op: dim.out")


def test_a_sibling_of_another_type_is_one_finding(check):
    second = entry(head="func: lamp::glow.Plain_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)")
    code = inside(function(), function(CONTEXT + STALE, "glow_plain_out"))
    assert [each.rule.code for each in check({YAML: entry() + second, CPP: code})] == ["ET092"]


def test_an_entry_in_error_is_not_compared(check):
    text = entry(head="func: lamp::glow.out(Tensr self, *, Tensor(a!) out) -> Tensor(a!)")
    found = check({YAML: text, CPP: inside(function())})
    assert [each.rule.name for each in found] == ["unknown-type"]


@pytest.mark.parametrize(
    ("sign", "found"), [("setup.py", 1), ("aten/src/ATen/core/dispatch/Dispatcher.h", 0)]
)
def test_pytorchs_own_file_is_compared_only_with_its_folder(tmp_path, sign, found):
    files = {
        "pyproject.toml": "",
        sign: "",
        "test/lamp/native_functions.yaml": NATIVE,
        "test/lamp/functions.yaml": entry() + entry("lamp::dim_out", "op: dim.out"),
        "test/lamp/op_glow.cpp": inside(function(CONTEXT + STALE)),
        "lamp/op_dim.cpp": inside(function(CONTEXT + STALE, "dim_out")),
    }
    write(tmp_path, files)
    diagnostics = Host(DIALECTS).check(tmp_path / "test/lamp/functions.yaml").diagnostics
    assert sum("glow_out" in each.message for each in diagnostics) == 1
    assert sum("it lacks" in each.message for each in diagnostics) == 1 + found


def test_an_entry_follows_the_others_that_come_to_share_its_kernel(check):
    fitting = entry(head="func: lamp::fade.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)")
    check({YAML: entry(), CPP: inside(function(CONTEXT + STALE))})
    for other, has_fix in [(fitting, False), ("", True)]:
        (found,) = check({YAML: entry() + other})
        assert bool(found.fixes) == has_fix
