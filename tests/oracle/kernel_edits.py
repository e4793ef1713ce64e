"""Seeded edits of ExecuTorch's kernel files, and what its real generator says of them.

python -m tests.oracle.kernel_edits COUNT [SEED]
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.lint.diagnostics import Severity
from oplens.engine.workspace.settings import Settings
from tests.checking import SHARED
from tests.oracle.executorch_wheel import TEMPLATES, executorch_dir
from tests.oracle.wheels import packaged_text, torchgen_dir

VERSION = "2.13"
REAL = SHARED / "data/executorch"
SELECTION = REAL / "kernels/aten/functions.yaml"

LINES = (
    *("variants: method", "variants: function, method", "variants: [function]", "variants:"),
    *("tags: core", "tags: nondeterministic_seeded", "tags: [pointwise, cor]", "tags: view_copy"),
    *("tags: inplace_view", "tags: out", "tags: inplace", "device_check: NoCheck", "colour: red"),
    *("device_guard: 1", "structured: True", "structured_delegate: glow.out", "autogen: glow.out"),
    *("manual_kernel_registration: True", "python_module: nn", "cpp_no_default_args: [dim]"),
    *("dispatch: {CPU: glow}", "dispatch: {CPUU: glow}", "dispatch: {CPU: a::b::c::d::e}"),
    *("dispatch: {CompositeImplicitAutograd: glow}", "dispatch: {CPU: glow_symint}", "op: abs"),
    *("type_alias: {T9: [Half]}", "type_alias:", "dim_order_alias:", "dim_order_alias: {D: 1}"),
    *("use_const_ref_for_mutable_tensors: True", "kernel_name: glow", "manual_cpp_binding: True"),
)
TYPES = (
    *("Tensor", "Tensor?", "Tensor[]", "Tensor?[]", "Tensor(b!)", "Tensor(b!)?", "Tensor(b)"),
    *("int", "int[]", "int[2]", "int[]?", "int[][]", "SymInt", "SymInt[]", "float?", "float[]"),
    *("bool", "bool[]", "bool[3]", "bool[]?", "str", "str[]", "Scalar", "Scalar?", "Scalar[]"),
    *("Device", "Layout?", "Generator?", "MemoryFormat?", "ScalarType", "SymBool", "double"),
)
DEFAULTS = ("=0", "=None", "=[]", "=[1]", "=True", "='a'")
KERNELS = ("", "[]", "glow", "[glow]", "{kernel_name: glow}", "[{}]", "[{kernel_name: 3}]")
SECOND_KERNELS = ("{kernel_name: other}", "{kernel_name: other, arg_meta: {self: [T0, D0]}}")
METAS = (
    *["{self: [T0, D0]}"] * 8,
    *("{self: [T0, D0], out: [T0, D0]}", "{slef: [T0, D0]}", "{self: [T1, D0]}", "{self: [T0]}"),
    *("{self: [Float, D0]}", "{self: [T0, [0, 1]]}", "{self: T0}", "{}", "[]", "None", "~"),
)
DTYPES = (*["[Float]"] * 6, "[Bool]", "[Half]", "[Float, Int]", "[Int, Int]", "[]", "Float", "")
ORDERS = (*["[0, 1]"] * 8, "[]", "[[0, 1]]", "['0']", "[a]", "0", "[1, 1]", "")


def _sub(rng, pattern, make, text):
    found = list(re.finditer(pattern, text, re.MULTILINE))
    if not found:
        return text
    one = rng.choice(found)
    return text[: one.start()] + make(one[0]) + text[one.end() :]


def _slip(rng, word):
    at = rng.randrange(len(word))
    return word[:at] + rng.choice(("", "x", word[at] * 2, word[at].upper())) + word[at + 1 :]


def _with_meta(rng, text):
    aliases = f"  type_alias:\n    T0: {rng.choice(DTYPES)}\n"
    aliases += f"  dim_order_alias:\n    D0: {rng.choice(ORDERS)}\n"
    meta = f"  kernels:\n    - arg_meta: {rng.choice(METAS)}"
    return _sub(rng, r"^  kernels:\n +- arg_meta: null", lambda _: aliases + meta, text)


def _edit(rng, text, operators):
    pick = rng.choice
    head, a_type = r"^- (?:op|func): .*\n", r"(?<=[(,] )\w+\S*(?= \w)|(?<=\()Tensor(?= )"
    kernels, named = r"^  kernels:\n(?:    .*\n)*", r"(?:op|func|kernel_name): "
    edits = (
        *[None] * 4,
        *[(head, lambda old: f"{old}  {pick(LINES)}\n")] * 3,
        *[(head, lambda _: f"- op: {pick(operators)}\n")] * 3,
        *[(a_type, lambda _: pick(TYPES))] * 2,
        (head, lambda _: f"- func: lamp::glow(Tensor x) -> {pick((*TYPES, '()'))}\n"),
        (head, lambda _: f"- func: glow({pick(TYPES)} x{pick(DEFAULTS)}) -> Tensor\n"),
        (r"\w+", lambda word: _slip(rng, word)),
        (r"[^\w\n]", lambda _: pick(("", " ", "  "))),
        (r"^.+\n", lambda old: pick(("", old * 2, "  " + old, old.lstrip()))),
        (r"^- .*\n(?: .*\n)*", lambda old: old * 2),
        (kernels, lambda _: pick(("", f"  kernels: {pick(KERNELS)}\n"))),
        (r"kernel_name: .*\n", lambda old: f"{old}    - {pick(SECOND_KERNELS)}\n"),
        (named, lambda old: old + pick(("aten::", "a::", "a::b::"))),
        (r"\.\w*out\b", lambda _: pick(("", ".default", "_out", "_.out"))),
    )
    edit = pick(edits)
    return _sub(rng, *edit, text) if edit else _with_meta(rng, text)


def cases(count, seed):
    """Each is a file's name and a few of its entries, edited once or twice."""
    rng = random.Random(seed)
    operators = re.findall(r"^- func: ([\w.]+)|^  autogen: ([\w.]+)", _aten_text(), re.MULTILINE)
    operators = ["".join(each) for each in operators]
    files = [
        (path.name, re.findall(r"^- .*\n(?: .*\n)*", path.read_text("utf-8"), re.MULTILINE))
        for path in sorted(REAL.rglob("*.yaml"))
        if path != SELECTION and path.name != "edge.yaml"
    ]
    made = []
    while len(made) < count:
        name, entries = rng.choice(files)
        start = rng.randrange(len(entries))
        text = original = "\n".join(entries[start : start + rng.randint(1, 3)])
        for _ in range(rng.choice((1, 1, 2))):
            text = _edit(rng, text, operators)
        # What binds nothing is a selection list, which this generator is not given.
        if text != original and re.search(r"^(?:  kernels|  dispatch|- func):", text, re.MULTILINE):
            made.append((name, text))
    return made


def _aten_text():
    return packaged_text(VERSION, "native_functions.yaml")


def disagreements(files, folder):
    """The files on which oplens and the generator differ, and how many the generator refused."""
    paths = []
    for index, (name, text) in enumerate(files):
        paths.append(folder / str(index) / name)
        paths[-1].parent.mkdir()
        paths[-1].write_text(text, "utf-8")
    (folder / "templates").mkdir()
    for template in TEMPLATES:
        (folder / "templates" / template).touch()
    roots = os.pathsep.join(map(str, (executorch_dir(), torchgen_dir(VERSION))))
    worker = Path(__file__).with_name("kernel_worker.py")
    run = subprocess.run(
        [sys.executable, worker, folder, *paths],
        env=os.environ | {"PYTHONPATH": roots},
        stdout=subprocess.PIPE,
        check=True,
    )
    failures = json.loads(run.stdout)
    aten = torchgen_dir(VERSION) / "torchgen/packaged/ATen/native/native_functions.yaml"
    workspace = Host(DIALECTS, Settings(torch_version=VERSION, aten=aten, dialect="executorch"))
    differing = []
    for path, (_, text), failure in zip(paths, files, failures, strict=True):
        found = workspace.check(path).diagnostics
        errors = [f"{d.rule.code} {d.message}" for d in found if d.rule.severity is Severity.ERROR]
        if bool(errors) != bool(failure):
            differing.append(f"{path.name}\n{text}generator: {failure}\noplens: {errors}\n")
    return differing, sum(map(bool, failures))


if __name__ == "__main__":
    count, seed = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    with tempfile.TemporaryDirectory() as scratch:
        differing, refused = disagreements(cases(count, seed), Path(scratch))
    print(*differing, f"{count} edits, {refused} refused, {len(differing)} differ", sep="\n")
    sys.exit(bool(differing))
