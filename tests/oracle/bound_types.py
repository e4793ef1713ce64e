"""Real torch's verdict on binding each of some C++ types to each of some schema types."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.oracle.real_torch import ask_torch

SCHEMA_TYPES = """Tensor Tensor? Tensor[] Tensor?[] Tensor[]? int int? int[] int[2] int[]? int[][]
SymInt SymInt? SymInt[] SymInt[]? SymBool float float? float[] bool bool? bool[] bool[2] str str?
str[] Scalar Scalar? Scalar[] ScalarType ScalarType? ScalarType[] Layout MemoryFormat? Device
Device? DeviceIndex Generator? complex Dict(str,Tensor) (Tensor,Tensor)[]""".split()  # noqa: SIM905
CPP_TYPES = """at::Tensor; std::optional<at::Tensor>; at::TensorList; std::vector<at::Tensor>
c10::List<std::optional<at::Tensor>>; std::optional<std::vector<at::Tensor>>; int64_t
std::optional<int64_t>; at::IntArrayRef; std::vector<int64_t>; c10::List<int64_t>
at::OptionalIntArrayRef; std::vector<std::vector<int64_t>>; c10::SymInt; c10::SymIntArrayRef
std::optional<c10::SymInt>; at::OptionalSymIntArrayRef; std::vector<c10::SymInt>; double
std::optional<double>; at::ArrayRef<double>; bool; std::optional<bool>; std::array<bool, 2>
c10::List<bool>; std::string; std::string_view; std::optional<std::string>; const at::Scalar&
std::vector<std::string>; const std::optional<at::Scalar>&; at::ScalarType; at::Layout; at::Device
std::optional<at::ScalarType>; std::optional<at::MemoryFormat>; std::optional<at::Device>
at::DeviceIndex; std::optional<at::Generator>; c10::complex<double>; std::vector<at::ScalarType>
c10::Dict<std::string, at::Tensor>""".replace("\n", "; ").split("; ")
RESULT_TYPES = """void; at::Tensor; std::vector<at::Tensor>; std::tuple<at::Tensor>; int64_t
std::tuple<at::Tensor, at::Tensor>; c10::SymInt; double; bool; std::optional<at::Tensor>
std::tuple<>; std::vector<int64_t>; at::ScalarType""".replace("\n", "; ").split("; ")
SCHEMA_RESULTS = """() Tensor Tensor[] Tensor? (Tensor,Tensor) ((Tensor,Tensor)) int SymInt float
bool int[] SymInt[] ScalarType None""".split()  # noqa: SIM905

# Each is a function's header, with the schemas that it is tried with.
FUNCTIONS = {
    f"void take{at}({type_} x)": [f"({each} x) -> ()" for each in SCHEMA_TYPES]
    for at, type_ in enumerate(CPP_TYPES)
} | {
    f"{type_} give{at}()": [f"() -> {each}" for each in SCHEMA_RESULTS]
    for at, type_ in enumerate(RESULT_TYPES)
}

_PROGRAM = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>
#include <cstdio>
void attempt(const char* schema, torch::CppFunction function) {{
  static int count = 0;
  std::string name = "glow" + std::to_string(count++);
  torch::Library lamp(torch::Library::FRAGMENT, "lamp", std::nullopt, "", 0);
  lamp.def((name + schema).c_str());
  try {{ lamp.impl(name.c_str(), std::move(function)); puts("yes"); }}
  catch (const c10::Error&) {{ puts("no"); }}
}}
{functions}
int main() {{
{attempts}
}}
"""
_FIND_TORCH = """
import importlib.util, json
print(json.dumps(importlib.util.find_spec("torch").origin))
"""


def name_in(header):
    return header.partition("(")[0].split()[-1]


def loads(folder):
    """For each function and schema in order, whether the dispatcher takes the pair."""
    torch = Path(ask_torch(_FIND_TORCH)).parent
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    attempts = [
        'for (auto each : {"' + '", "'.join(schemas) + '"})'
        f" attempt(each, torch::CppFunction(&{name_in(header)}));"
        for header, schemas in FUNCTIONS.items()
    ]
    functions = "\n".join(f"{header} {{ throw 0; }}" for header in FUNCTIONS)
    program = _PROGRAM.format(functions=functions, attempts="\n".join(attempts))
    (folder / "judge.cpp").write_text(program, "utf-8")
    command = ["g++", "-std=c++20", "-w", f"-I{torch}/include", "judge.cpp", "-o", "judge"]
    command += [f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib", "-ltorch_cpu", "-lc10"]
    subprocess.run(command, cwd=folder, check=True)
    answers = subprocess.run([folder / "judge"], capture_output=True, text=True, check=True)
    return [each == "yes" for each in answers.stdout.split()]
