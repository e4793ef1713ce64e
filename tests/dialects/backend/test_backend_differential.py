"""Backend files against the real gen_backend_stubs and gen_lazy_tensor of 2.13."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.dialects.backend.kernels import kernel_signature
from oplens.engine.dialect.host import Host
from oplens.engine.lint.diagnostics import Severity
from oplens.engine.workspace.settings import Settings
from oplens.pytorch.lookup import names_in, operator_named
from oplens_grammar.aten.backend import BackendFile
from tests.checking import SHARED, needs_shared
from tests.oracle.wheels import torchgen_dir

NAME = "xla_native_functions.yaml"
NATIVE = """\
- func: glow(Tensor self) -> Tensor
  dispatch:
    CPU: glow
  autogen: glow.out
- func: glow_(Tensor(a!) self) -> Tensor(a!)
  dispatch:
    CUDA: glow_
- func: glow.dim(Tensor self, SymInt dim) -> Tensor
- func: hush(Tensor self) -> Tensor
- func: hush_(Tensor(a!) self) -> Tensor(a!)
- func: spark(int count) -> Tensor
- func: park(Tensor self, Storage source) -> Tensor
- func: sweep_(Tensor(a!)[] self) -> ()
  dispatch:
    CPU: sweep_
  autogen: sweep, sweep.out
"""
KERNELS = {"glow.out": "glow_out", "glow.dim": "glow"}
OPERATORS = ["glow", "glow.out", "glow_", "glow.dim", "hush", "hush_", "spark", "park", "sweep"]
SLIPS = ["glwo", "aten::glow", "glow.default", "glow_out", "glow.", "1", "null", "{a: b}", "[]"]
NODES = [
    "{func: 'flick(Tensor x) -> Tensor'}",
    "{func: 'flick(Tensor x) -> Tensor', properties: [ShapeCompute, Lower], opkind: kind}",
    "{func: 'flick(Tensor x) -> Tensor', properties: [Lowered]}",
    "{func: 'flick(Tensor x, Storage s) -> Tensor'}",
    "{func: 'flick(Tensor x)'}",
    "{opkind: kind}",
    "flick",
]
ODD_VALUES = {
    "backend": ["Lazy", "PrivateUse1", "CPU", "CUDA", "Lantern", "xla", "Vulkan", "", "1", None],
    "cpp_namespace": ["a::b", "a::b::c", "", "[a]", None],
    "use_out_as_primary": ["True", "no", "'True'", "1", ""],
    "device_guard": ["false", "maybe"],
    "autograd": ["", "[]", "hush"],
    "symint": ["", "glow"],
    "full_codegen": ["", "glow"],
    "ir_gen": ["", "glow"],
    "non_native": [f"[{each}]" for each in NODES] + [""],
    "extra_headers": ["[]"],
}


def failures(folders):
    worker = Path(__file__).parents[2] / "oracle/backend_worker.py"
    environment = {**os.environ, "PYTHONPATH": str(torchgen_dir("2.13"))}
    command = [sys.executable, worker, *folders]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE).stdout)


def errors(path, **settings):
    found = Host(DIALECTS, Settings(torch_version="2.13", **settings)).check(path).diagnostics
    return [each for each in found if each.rule.severity is Severity.ERROR]


def write_case(folder, chance):
    def names():
        chosen = chance.sample(OPERATORS, chance.choice([1, 1, 2]))
        return chosen + ([chance.choice(SLIPS)] if chance.random() < 0.12 else [])

    lists = {"supported": names()}
    others = ("autograd", "symint", "full_codegen", "ir_gen")
    lists |= {key: names() for key in others if chance.random() < 0.18}
    values = {"backend": "XLA", "cpp_namespace": "lantern"}
    values |= {key: f"[{', '.join(items)}]" for key, items in lists.items()}
    folder.mkdir()
    if chance.random() < 0.5:
        key = chance.choice(list(ODD_VALUES))
        values[key] = chance.choice(ODD_VALUES[key])
    elif chance.random() < 0.6 and "full_codegen" not in lists:
        listed = dict.fromkeys(lists["supported"] + lists.get("autograd", []))
        kernels = [
            KERNELS.get(each, each) + "_symint" * (each in lists.get("symint", []))
            for each in listed
            if each in OPERATORS and chance.random() < 0.8
        ]
        lines = (f"T XLANativeFunctions::{each}(T a) {{}}\n" for each in ["other", *kernels])
        (folder / "kernels.cpp").write_text("".join(lines))
    lines = (f"{key}: {value}\n" for key, value in values.items() if value is not None)
    (folder / NAME).write_text("".join(lines))
    (folder / "native_functions.yaml").write_text(NATIVE)
    return folder


def test_errors_exactly_where_the_generators_refuse(tmp_path):
    chance = random.Random(6)
    folders = [write_case(tmp_path / str(number), chance) for number in range(200)]
    refused = failures(folders)
    assert 40 <= sum(map(bool, refused)) <= 160
    wrong = [
        ((folder / NAME).read_text(), failure, [each.message for each in found])
        for folder, failure in zip(folders, refused, strict=True)
        if bool(found := errors(folder / NAME)) != bool(failure)
    ]
    assert wrong == []


def real_native(version):
    return torchgen_dir(version) / "torchgen/packaged/ATen/native/native_functions.yaml"


def test_kernel_signatures_are_those_of_the_generated_header(tmp_path):
    workspace = Host(DIALECTS, Settings(torchgen=torchgen_dir("2.13")))
    native = workspace.analysis(real_native("2.13"), DIALECTS.named("aten"))
    names = random.Random(6).sample(sorted(native.speller(names_in).names), 600)
    symint = [name for name in names[::2] if operator_named(native, name).schema.has_symint]
    text = f"backend: XLA\ncpp_namespace: a\nsupported: {names}\nsymint: {symint}\n"
    text += "use_out_as_primary: True\n"
    (tmp_path / NAME).write_text(text)
    assert failures([tmp_path]) == [None]
    header = (tmp_path / "build/XLANativeFunctions.h").read_text()
    file = BackendFile(text)
    ours = {kernel_signature(file, operator_named(native, name)).declaration() for name in names}
    assert ours == set(re.findall(r"^static (.*);$", header, re.MULTILINE))


@needs_shared
def test_xla_lacks_only_the_operators_that_2_14_removed():
    path = SHARED / "data/backends/xla" / NAME
    assert errors(path, aten=real_native("2.13")) == []
    text = path.read_text("utf-8")
    found = errors(path, aten=real_native("2.14"))
    assert [text[slice(*each.span)] for each in found] == ["cholesky", "qr"]
    assert "`linalg_qr`" in found[1].message
