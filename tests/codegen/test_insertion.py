"""Stubs that are inserted into C++ files, against g++."""

import re
import shutil

import pytest

from oplens_codegen.insertion import insertions
from tests.codegen.test_stubs import run, stub

OPERATORS = """\
- func: fizz(Tensor self) -> Tensor
  structured_delegate: fizz.out
  dispatch:
    SparseCPU: fizz_sparse
- func: fizz.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: fizz_out
"""
# Enough of ATen for a symbol: test_stubs.py has the real headers, which take seconds a file.
HEADERS = {
    "ATen/core/Tensor.h": """\
#pragma once
namespace at { struct Tensor {}; }
#define TORCH_CHECK_NOT_IMPLEMENTED(...) throw 0
#define TORCH_META_FUNC(name) void structured_##name::meta
#define TORCH_IMPL_FUNC(name) void structured_##name::impl
#define QUIET(...)
""",
    "ATen/NativeFunctions.h": """\
#include <ATen/core/Tensor.h>
namespace at::meta { struct structured_fizz { void meta(const Tensor&); }; }
namespace at::native { struct structured_fizz_out { void impl(const Tensor&, const Tensor&); }; }
""",
}
SYMBOLS = {
    "at::meta::structured_fizz::meta",
    "at::native::structured_fizz_out::impl",
    "at::native::fizz_sparse",
}
FILES = [
    "",
    "// No last newline",
    "namespace at::native {}",
    "// Licence.\n\nnamespace at { namespace native {\n\n}} // namespace at::native\n",
    "namespace at {\nnamespace meta {\n}\nnamespace /* { */ native\n{\nnamespace {\nint a;\n}\n}}",
    "namespace other { namespace at::native {\n} }\nnamespace at { inline namespace v1 {\n} }\n",
    'namespace at::native {\n// Doc.\ntemplate <class T>\nint f(T x = {}) {\n  return *"}";\n}\n}',
    "struct S {\n  int a{1'0}, b;\n  S() : a{1}, b{2} {}\n} s;\nint f() try {} catch (...) {}\n",
    'namespace at {\nauto s = R"(\n})";\n}\nextern "C" {\n}',
    "#include <ATen/core/Tensor.h>\n#define OPEN \\\n {\nQUIET(1)\nnamespace at::native {\n}\n",
]


def inserted(text, cursor):
    for offset, new in reversed(insertions(stub("fizz", OPERATORS).source, text, cursor)):
        text = text[:offset] + new + text[offset:]
    return text


def at_mark(marked):
    return inserted(marked.replace("|", ""), marked.index("|"))


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("nm")), reason="needs g++ and nm")
@pytest.mark.parametrize("text", FILES)
def test_wherever_the_cursor_is_the_right_symbols_are_defined(text, tmp_path):
    (tmp_path / "ATen/core").mkdir(parents=True)
    for name, header in HEADERS.items():
        (tmp_path / name).write_text(header)
    results = (inserted(text, cursor) for cursor in range(len(text) + 1))
    for result in {re.sub(r"\s*\n\s*", "\n", each) for each in results}:
        (tmp_path / "Fizz.cpp").write_text(result)
        run("g++", "-std=c++17", "-w", "-I.", "-c", "Fizz.cpp", cwd=tmp_path)
        symbols = run("nm", "--demangle", "--defined-only", "Fizz.o", cwd=tmp_path)
        assert set(re.findall(r" T (.*fizz.*?)\(", symbols)) == SYMBOLS, result


def test_a_partly_open_namespace_is_completed():
    text = at_mark("namespace at {\n|\n}\n")
    assert re.findall(r"^namespace (.*) \{", text, re.M) == ["at", "meta", "native"]


def test_a_brace_that_both_branches_open_counts_once():
    text = at_mark("#if A\nnamespace at {\n#else\nnamespace at {\n#endif\n}\n|")
    assert "#endif\n}\n\nnamespace at::meta {" in text


def test_the_files_own_choice_of_headers_is_extended():
    top = (
        "#define TORCH_ASSERT_ONLY_METHOD_OPERATORS\n#include <ATen/core/Tensor.h>\n\n"
        "#ifndef AT_PER_OPERATOR_HEADERS\n#include <ATen/NativeFunctions.h>\n#else\n"
        "#include <ATen/ops/glow_native.h>\n"
    )
    text = at_mark(f"|{top}#endif\n")
    assert text.startswith(f"{top}#include <ATen/ops/fizz_native.h>\n#endif\n\nnamespace at::meta")


def test_includes_follow_the_heading_and_one_in_a_comment_does_not_count():
    text = at_mark("// #include <ATen/core/Tensor.h>\n\n// Doc.\nint a;\n|")
    assert text.startswith("// #include <ATen/core/Tensor.h>\n\n#include <ATen/core/Tensor.h>\n")
    assert "#endif\n\n// Doc.\nint a;\n\nnamespace at::meta {" in text


def test_a_function_that_is_being_typed_is_left_whole():
    assert at_mark("namespace at::native {\nvoid f() {\n  g(|").endswith("\n\nvoid f() {\n  g(")
