"""A backend file against its kernels and shape functions."""

import shutil

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.backend.kernels import Kernels
from oplens.dialects.backend.subject import subject_of
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.edit.fixing import is_current
from oplens.engine.sources.sources import Sources
from oplens.engine.workspace.files import Files
from oplens.engine.workspace.settings import Settings
from oplens.engine.workspace.workspace import File
from oplens_grammar.text import Buffer
from tests.cli.running import write
from tests.oracle.wheels import torchgen_dir

YAML, CPP = "lantern/xla_native_functions.yaml", "lantern/kernels.cpp"
ATEN = "aten/src/ATen/native/native_functions.yaml"
HEADER = "torch/csrc/lazy/core/shape_inference.h"
HEAD = "backend: XLA\ncpp_namespace: lantern\n"
NATIVE = """\
- func: glow(Tensor self, SymInt n) -> bool
- func: glow.pair(Tensor self, Tensor other, SymInt n) -> bool
- func: fade(Tensor self, float rate) -> Tensor
  dispatch: {CPU: fade}
  autogen: fade.out
- func: fade.twice(Tensor self, float rate, bool hard) -> Tensor
  dispatch: {CPU: fade}
  autogen: fade.twice_out
- func: dim(Tensor self) -> Tensor
  structured_delegate: dim.out
- func: dim.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {CPU: dim_out}
"""
SELF, PAIR = "const at::Tensor& self", "const at::Tensor& self, const at::Tensor& other"
SHAPE = (
    "TORCH_API std::vector<torch::lazy::Shape> compute_shape_fade(const at::Tensor & self, %s);\n"
)
FADE, TWICE = SHAPE % "double rate", SHAPE % "double rate, bool hard"


def method(parameters, name="glow", returns="bool"):
    return f"{returns} XLANativeFunctions::{name}({parameters}) {{ throw 0; }}\n"


def project(lists, *methods, namespace="lantern"):
    source = f"namespace {namespace} {{\n{''.join(methods)}}}\n"
    return {YAML: HEAD + lists, CPP: source, ATEN: NATIVE, "lantern/WORKSPACE": ""}


def lazy_project(*declarations, listed="fade, dim"):
    header = f"namespace torch::lazy {{\n{''.join(declarations)}}}\n"
    return project(f"full_codegen: [{listed}]\n") | {HEADER: header}


def found_in(folder, files, name=YAML):
    write(folder, files)
    found = Host(DIALECTS, Settings(torch_version="2.13")).check(folder / name).diagnostics
    return [each for each in found if each.rule.code.startswith("BK04")]


def fixed(folder, files, fix, name=YAML):
    def edits(file):
        return [each for each in fix.edits if (each.path or folder / name) == folder / file]

    assert not fix.safe
    return {file: applied(text, edits(file)) for file, text in files.items()}


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        (method(f"{SELF}, int n"), "parameter 2 is `int`, where the schema gives `int64_t`"),
        (method(SELF), "it lacks parameter 2"),
        (method("at::Tensor& self, int64_t n"), "parameter 1 is `at::Tensor&`"),
        (method(f"{SELF}, int64_t n", returns="void"), "it returns `void`"),
    ],
)
@pytest.mark.parametrize("key", ["supported", "autograd"])
def test_only_the_overload_that_differs_is_reported_and_fixed(tmp_path, key, written, reason):
    files = project(f"{key}: [glow.pair, glow]\n", written, method(f"{PAIR}, int64_t n"))
    (found,) = found_in(tmp_path, files)
    assert files[YAML][slice(*found.span)] == "glow"
    assert reason in found.message
    assert found.related[0].path == tmp_path / CPP
    assert found_in(tmp_path, fixed(tmp_path, files, found.fixes[0])) == []


def test_a_missing_overload_is_not_also_said_to_differ(tmp_path):
    files = project("supported: [glow, glow.pair]\n", method(f"{PAIR}, int64_t n"))
    assert [each.rule.code for each in found_in(tmp_path, files)] == ["BK040"]


def test_outs_come_last_also_for_a_structured_primary(tmp_path):
    def files(parameters):
        kernel = method(parameters, "dim_out", "at::Tensor&")
        return project("use_out_as_primary: True\nsupported: [dim.out]\n", kernel)

    assert found_in(tmp_path, files(f"{SELF}, at::Tensor& out")) == []
    assert len(found_in(tmp_path, files(f"at::Tensor& out, {SELF}"))) == 1


@pytest.mark.parametrize(
    ("symint", "name", "number", "advice"),
    [
        ("", "glow", "c10::SymInt", "list `glow` under `symint`"),
        ("", "glow_symint", "c10::SymInt", "list it under `symint`"),
        ("symint: [glow]\n", "glow_symint", "int64_t", "remove `glow` from `symint`"),
        ("symint:\n- glow\n", "glow", "int64_t", "remove it from `symint`"),
    ],
)
def test_the_other_form_is_fixed_in_the_symint_list(tmp_path, symint, name, number, advice):
    files = project(f"supported: [glow]\n{symint}", method(f"{SELF}, {number} n", name))
    (found,) = found_in(tmp_path, files)
    assert advice in found.message
    after = fixed(tmp_path, files, found.fixes[0])
    assert f"{number} n" in after[CPP]
    assert "supported: [glow]" in after[YAML]
    assert found_in(tmp_path, after) == []


def test_the_kernel_is_not_renamed_once_it_has_moved(tmp_path):
    files = project("supported: [glow]\n", method(f"{SELF}, c10::SymInt n"))
    (found,) = found_in(tmp_path, files)
    assert is_current(found.fixes[0], Files())
    write(tmp_path, {CPP: "#include <lantern.h>\n" + files[CPP]})
    assert not is_current(found.fixes[0], Files())


def test_a_macro_that_makes_the_kernel_is_not_renamed(tmp_path):
    macro = "#define KERNEL(name) " + method(f"{SELF}, int64_t n", "name##_symint")
    files = project("supported: [glow]\nsymint: [glow]\n", macro, "KERNEL(glow)\n")
    (found,) = found_in(tmp_path, files)
    assert "remove `glow` from `symint`" in found.message
    assert list(found.fixes) == []


def test_an_overload_left_out_of_symint_is_one_fault(tmp_path):
    kernels = (method(f"{each}, c10::SymInt n", "glow_symint") for each in (SELF, PAIR))
    files = project("supported: [glow, glow.pair]\nsymint: [glow]\n", *kernels)
    (found,) = found_in(tmp_path, files)
    assert "symint: [glow, glow.pair]" in fixed(tmp_path, files, found.fixes[0])[YAML]


def test_a_wrong_namespace_is_one_fault(tmp_path):
    kernels = (method(f"{each}, int64_t n") for each in (SELF, PAIR))
    files = project("supported: [glow, glow.pair]\n", *kernels, namespace="lanthorn")
    (found,) = found_in(tmp_path, files)
    assert files[YAML][slice(*found.span)] == "lantern"
    assert "it is in `lanthorn::XLANativeFunctions`" in found.message


def test_each_branch_is_compared_and_belongs_to_its_operator(tmp_path):
    branches = "#if NEW\n", method(f"{SELF}, int64_t n"), "#else\n", method(SELF), "#endif\n"
    files = project("supported: [glow, glow.pair]\n", *branches, method(f"{PAIR}, int64_t n"))
    (found,) = (each for each in found_in(tmp_path, files) if each.rule.code == "BK042")
    assert "it lacks parameter 2" in found.message
    host, path = Host(DIALECTS, Settings(torch_version="2.13")), tmp_path / YAML
    subject = subject_of(File(host.analysis(path), path, host))
    functions = Kernels(subject, path, host).functions_of(subject.operators["glow"])
    assert [len(each.header.parameters) for each in functions] == [2, 1]


def test_a_schema_from_outside_the_project_is_named(tmp_path):
    files = project("supported: [glow]\n", method(SELF))
    (found,) = found_in(tmp_path, files)
    assert "another release" in found.message
    assert found.related[-1].path == tmp_path / ATEN
    (found,) = found_in(tmp_path, files | {"lantern/native_functions.yaml": NATIVE})
    assert "another release" not in found.message


def test_findings_follow_edits_of_the_list_the_schema_and_an_alias(tmp_path):
    files = project("supported: [glow]\n", method(f"{SELF}, Count n"))
    write(tmp_path, files | {"lantern/count.h": "namespace lantern { using Count = int64_t; }\n"})
    host = Host(DIALECTS, Settings(torch_version="2.13"))

    def differs_after(name, text):
        write(tmp_path, {name: text})
        host.files.open[tmp_path / name], host.sources = Buffer(text), Sources()
        return "BK042" in [each.rule.code for each in host.check(tmp_path / YAML).diagnostics]

    assert not differs_after(YAML, files[YAML])
    assert differs_after("lantern/count.h", "namespace lantern { using Count = int; }\n")
    assert not differs_after("lantern/count.h", "namespace lantern { using Count = int64_t; }\n")
    assert differs_after(YAML, HEAD + "supported: [glow.pair]\n")
    assert not differs_after(ATEN, NATIVE.replace("Tensor other, ", ""))


@pytest.mark.parametrize(
    ("declared", "words", "after"),
    [
        (TWICE, "declares no shape function for `fade`", FADE + TWICE),
        (TWICE + SHAPE % "\n    float r", "parameter 2 is `float`", TWICE + FADE),
    ],
)
def test_a_shape_function_is_declared_by_the_fix(tmp_path, declared, words, after):
    files = lazy_project(declared)
    (found,) = found_in(tmp_path, files)
    assert words in found.message
    assert fixed(tmp_path, files, found.fixes[0]) == lazy_project(after)
    assert found_in(tmp_path, lazy_project(after)) == []


@pytest.mark.parametrize(
    "own",
    [
        {"lantern/LazyShapeInference.h": "#pragma once\n"},
        {"lantern/shapes.cpp": "Shapes compute_shape_other(int n) { return {}; }\n"},
    ],
)
def test_a_backend_with_its_own_shape_functions_is_left_alone(tmp_path, own):
    assert found_in(tmp_path, lazy_project() | own) == []


def test_the_line_must_be_exact_only_beside_its_own_torchgen(tmp_path):
    files = lazy_project(SHAPE % "double pace")
    assert found_in(tmp_path, files) == []
    shutil.copytree(torchgen_dir("2.13") / "torchgen", tmp_path / "torchgen")
    (found,) = Host(DIALECTS, Settings()).check(tmp_path / YAML).diagnostics
    assert "only as the line" in found.message
    assert fixed(tmp_path, files, found.fixes[0]) == lazy_project(FADE)


def test_the_header_of_a_wheel_is_read_but_not_edited(tmp_path):
    files = lazy_project(TWICE)
    packaged = "site/torchgen/packaged/ATen/native/native_functions.yaml"
    files[packaged], files[f"site/torch/include/{HEADER}"] = files.pop(ATEN), files.pop(HEADER)
    (found,) = found_in(tmp_path, files | {"lantern/oplens.toml": f'aten = "../{packaged}"\n'})
    assert "`fade`" in found.message
    assert not found.fixes


@pytest.mark.parametrize(
    ("name", "rate", "words"),
    [("fade", "double", None), ("fade", "int", "parameter 2"), ("other", "double", "not defined")],
)
def test_pytorchs_own_backend_needs_the_definition(tmp_path, name, rate, words):
    files, own = lazy_project(FADE), ATEN.replace("native_f", "ts_native_f")
    files[own] = files[YAML]
    definition = f"std::vector<Shape> compute_shape_{name}({SELF}, {rate} rate) {{ return {{}}; }}"
    files[HEADER.replace(".h", ".cpp")] = f"namespace torch::lazy {{\n{definition}\n}}\n"
    found = found_in(tmp_path, files, own)
    assert len(found) == bool(words)
    assert all(words in each.message for each in found)
    assert found_in(tmp_path, files) == []


def test_overloads_that_macros_make_are_paired_by_their_types(tmp_path):
    def by_macro(macro, parameters):
        return f"#define {macro}(NAME) {method(parameters, 'g##NAME')}{macro}(low)\n"

    made = by_macro("PAIRED", f"{PAIR}, int64_t n"), by_macro("ALONE", f"{SELF}, int64_t n")
    for order in (made, made[::-1]):
        assert found_in(tmp_path, project("supported: [glow, glow.pair]\n", *order)) == []
    wrong = project("supported: [glow, glow.pair]\n", made[0], by_macro("ALONE", f"{SELF}, int n"))
    assert [each.rule.code for each in found_in(tmp_path, wrong)] == ["BK042"]
