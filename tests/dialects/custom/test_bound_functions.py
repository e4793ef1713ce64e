"""The C++ function that a registration binds, against the operator's schema."""

import os

import pytest

from tests.checking import check_files
from tests.cli.running import findings, write
from tests.oracle import bound_types
from tests.saved_forms import OF_ANY_TEXT

SCHEMA = "glow(Tensor bulb, float level) -> Tensor"
RIGHT = "at::Tensor glow(const at::Tensor& bulb, double level)"
WRONG = RIGHT.replace("double", "int64_t")


def registering(bound="&glow", schema=SCHEMA):
    return f'TORCH_LIBRARY(lamp, m) {{\n  m.def("{schema}");\n  m.impl("glow", {bound});\n}}\n'


def warnings(text):
    found = check_files({"lamp.cpp": text})["lamp.cpp"]
    return [each for each in found if each.rule.code.startswith("CU04")]


def warnings_in_project(folder, files):
    write(folder, {"setup.py": "", **files})
    return [(each["path"], each["code"]) for each in findings(folder, "--select", "CU04")]


@pytest.mark.parametrize(
    ("bound", "code"),
    [
        ("glow", "CU040"),
        ("&::glow", "CU040"),
        ("TORCH_FN(glow)", "CU040"),
        ("torch::kCUDA, &glow", "CU040"),
        ("torch::dispatch(c10::DispatchKey::CPU, TORCH_FN(glow))", "CU040"),
        ("TORCH_BOX(&glow)", "CU041"),
    ],
)
def test_each_way_of_binding(bound, code):
    assert warnings(f"{RIGHT};\n{registering(bound)}") == []
    (found,) = warnings(f"{WRONG};\n{registering(bound)}")
    assert found.rule.code == code
    assert [each.message for each in found.related] == ["the function", "the schema"]


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        (WRONG, "parameter 2 is `int64_t`, where the schema gives `double`"),
        (RIGHT.replace("double", "float"), "parameter 2 is `float`, where the schema gives"),
        ("at::Tensor glow(at::Tensor bulb)", "it lacks parameter 2, `double level`"),
        (RIGHT.replace(")", ", bool warm = true)"), "parameter 3, `bool warm`, is not in"),
        ("void glow(at::Tensor, double)", "it returns `void`, where the schema gives `Tensor`"),
    ],
)
def test_the_message_names_the_difference(header, reason):
    (found,) = warnings(f"{header};\n{registering()}")
    assert found.message.startswith(f"the function `glow` does not fit `lamp::glow`: {reason}")


@pytest.mark.parametrize(
    "code",
    [
        "Tensor glow(Tensor& other_name, const double);",
        "Tensor glow(c10::DispatchKeySet keys, Tensor bulb, double level);",
        "void glow(const c10::OperatorHandle& op, torch::jit::Stack* stack);",
        "void glow(StableIValue* stack, uint64_t inputs, uint64_t outputs);",
        "using Level = double;\nTensor glow(Tensor bulb, Level level);",
        "Tensor glow(Tensor bulb, Unheard level);",
        "Tensor glow(Tensor bulb, MORE_PARAMETERS);",
        f"{WRONG};\nTensor glow(Tensor bulb);",
        f"#if A\n{WRONG};\n#else\n{RIGHT};\n#endif",
        f"#if 0\n{WRONG};\n#endif",
        f"namespace other {{ {WRONG}; }}",
        f"{WRONG};\n#define glow glow_v2",
    ],
)
def test_what_fits_or_may_be_another_function(code):
    assert warnings(f"{code}\n{registering()}") == []


@pytest.mark.parametrize(
    ("code", "bound"),
    [
        (f"{WRONG};\n{WRONG} {{\n}}", "glow"),
        (f"namespace {{ {WRONG} {{}} }}", "glow"),
        (f"{RIGHT};\nnamespace a::b {{ {WRONG}; }}", "a::b::glow"),
        (f"namespace a {{ {WRONG}; }}\nusing namespace a;", "glow"),
        (f"namespace a {{ {WRONG}; }}\nusing a::glow;", "glow"),
        (f"template <class T, bool warm>\n{WRONG};", "TORCH_FN((glow<at::Half, true>))"),
        (f"template <int size>\n{WRONG};", "&glow<2>"),
    ],
)
def test_the_one_function_that_is_meant(code, bound):
    assert len(warnings(f"{code}\n{registering(bound)}")) == 1


def test_a_parameter_pack_may_be_any_parameters():
    code = "template <class... Rest>\nTensor glow(Rest... rest);\n"
    assert warnings(code + registering("&glow<Tensor, double>")) == []


@pytest.mark.parametrize(
    ("type_", "cpp_type", "fits"),
    [
        ("int", "int", True),
        ("int", "torch::headeronly::ScalarType", True),
        ("SymInt", "int64_t", True),
        ("int[]", "torch::headeronly::IntHeaderOnlyArrayRef", True),
        ("Tensor!?", "const std::optional<torch::stable::Tensor>&", True),
        ("Tensor?", "torch::stable::Tensor", False),
        ("float", "float", False),
        ("int", "bool", False),
        ("bool", "int32_t", True),
        ("bool[]", "std::vector<int32_t>", True),
        ("bool?", "std::optional<int64_t>", True),
        ("bool", "double", False),
        ("int?", "int64_t", False),
        ("int?", "int64_t*", True),
        ("int", "int64_t*", False),
    ],
)
def test_types_of_the_stable_abi(type_, cpp_type, fits):
    registration = registering("TORCH_BOX(&glow)", f"glow({type_} x) -> ()")
    assert len(warnings(f"void glow({cpp_type} x);\n{registration}")) == (not fits)


@pytest.mark.parametrize(
    ("returns", "cpp_type", "fits"),
    [
        ("bool", "int", True),
        ("(int, bool, int)", "std::tuple<bool, int, int64_t>", True),
        ("(int, bool)", "std::tuple<int, double>", False),
    ],
)
def test_results_of_the_stable_abi(returns, cpp_type, fits):
    registration = registering("TORCH_BOX(&glow)", f"glow() -> {returns}")
    assert len(warnings(f"{cpp_type} glow();\n{registration}")) == (not fits)


KERNELS = 'TORCH_LIBRARY_IMPL(lamp, CUDA, m) {\n  m.impl("glow", &glow);\n}\n'
DEFINING = f'lib = torch.library.Library("lamp", "DEF")\nlib.define("{SCHEMA}")\n'


@pytest.mark.parametrize("form", ["crlf", "bom", "no last newline"])
@pytest.mark.parametrize(
    "files",
    [
        {"csrc/cuda/bind.cu": f'#include "ops.h"\n{KERNELS}', "csrc/ops.h": f"{WRONG};\n"},
        {
            "csrc/cuda/bind.cu": f"#include <lamp/ops.h>\n{KERNELS}",
            "include/lamp/ops.h": WRONG + ";",
        },
        {"csrc/cuda/bind.cu": KERNELS, "csrc/cuda/glow.cu": f"{WRONG} {{\n}}\n"},
    ],
)
def test_across_files(files, form, tmp_path):
    saved = {name: OF_ANY_TEXT[form](text) for name, text in files.items()}
    found = warnings_in_project(tmp_path, {"lamp/ops.py": DEFINING, **saved})
    assert found == [("csrc/cuda/bind.cu", "CU040")]


def test_another_files_static_function_is_not_meant(tmp_path):
    files = {"ops.py": DEFINING, "bind.cpp": KERNELS, "glow.cpp": f"static {WRONG} {{\n}}\n"}
    assert warnings_in_project(tmp_path, files) == []


def test_one_definition_that_fits_is_enough(tmp_path):
    files = {"ops.py": DEFINING, "rocm.py": DEFINING.replace("float", "int")}
    assert warnings_in_project(tmp_path, {**files, "bind.cpp": f"{WRONG};\n{KERNELS}"}) == []


@pytest.mark.skipif(
    not os.environ.get("OPLENS_TEST_PYTORCH"),
    reason="compiles for 20 s, so runs with the checkouts",
)
def test_no_pair_that_torch_loads_is_reported(tmp_path):
    functions = bound_types.FUNCTIONS
    pairs = [(header, schema) for header in functions for schema in functions[header]]
    lines = [
        f'm.def("glow{at}{schema}", &{bound_types.name_in(header)});'
        for at, (header, schema) in enumerate(pairs)
    ]
    text = "\n".join([";".join(functions) + "; TORCH_LIBRARY(lamp, m) {", *lines, "}"])
    reported = {pairs[text.count("\n", 0, each.span.start) - 1] for each in warnings(text)}
    verdicts = zip(pairs, bound_types.loads(tmp_path), strict=True)
    refused = {pair for pair, is_loaded in verdicts if not is_loaded}
    print(f"{len(pairs)} pairs, {len(refused)} refused, {len(reported)} reported")
    assert reported - refused == set()
    assert len(reported) > 0.9 * len(refused)
