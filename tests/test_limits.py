"""Oversized input gets a refusal, and a long line an answer, within a cap on memory and CPU time.

Work that is quadratic on these lines takes minutes, so the system ends the child process.
"""

import json
import subprocess
import sys

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import MOST_OF_A_RULE_ON_A_LINE
from oplens.engine.workspace.files import MAX_FILE_BYTES
from tests.cli.running import COMMAND, NATIVE, assert_refused, environment, write

resource = pytest.importorskip("resource")

CPU_SECONDS = 20
MEMORY_BYTES = 512 * 2**20

SIGNATURE = "glow(Tensor self) -> Tensor"
OPERATORS = f"- func: {SIGNATURE}\n  dispatch:\n    CPU: glow\n"
# An entry of each dialect. A run goes in place of each `%`, in turn.
ENTRIES = {
    "aten": "- func: glow%(Tensor self%) -> Tensor\n  variants: 'function%'\n  tags: [core%]\n",
    "tags": "- %tag: glowing%\n  desc: Emits light.%\n",
    "derivatives": f"- name: {SIGNATURE}%\n  self%: 'grad%'\n  result: self_t%\n",
    "backend": "backend: XLA%\ncpp_namespace: lamp%\nsupported: [glow%]\nsymint: [glow%]\n",
    "executorch": "- op: glow.out%\n  kernels:\n  - arg_meta: null\n    kernel_name: lamp::glow%\n",
    "edge": "- inherits: glow%\n  type_alias: {T0: [Float%]}\n  type_constraint: [{self: T0%}]\n",
    "paddle": (
        "- op: glow\n  args: (Tensor x%)\n  output: Tensor%\n  composite: shine%\n"
        "  kernel:\n    func: glow%\n    param: [x%]\n"
    ),
    "paddle-compat": "- op: glow%\n  backward: glow_grad%\n  extra:\n    attrs: [int level = 1%]\n",
    "operator-list": "aten:\n- func: glow%(Tensor self%) -> Tensor\n  op_api: [v2.1%, newest]\n",
    "aten-uses": "%aten = torch.ops.aten\naten.glow%.default%(torch.ops.aten.glwo%)\n",
    "custom-ops": (
        '%lib = Library("lamp%", "DEF")\nlib.define("glow%(Tensor self%, double d=1%) -> Tensor")\n'
        '@register_fake("lamp::glow%")\ndef glow(self%): ...\n'
    ),
    "specs": 'SpecDB = [Spec("glow.default%", [InPosArg(ArgType.Tensor, name="é", deps=[0%])])]%\n',
}
FILE_NAMES = {dialect.name: dialect.file_name for dialect in DIALECTS}
YAML_DIALECTS = [name for name in FILE_NAMES if name not in ("specs", "aten-uses", "custom-ops")]
LIST_DIALECTS = [name for name in YAML_DIALECTS if name not in ("backend", "operator-list")]


def capped(folder, *command):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))

    return subprocess.run(
        command,
        cwd=folder,
        env=environment(),
        capture_output=True,
        encoding="utf-8",
        preexec_fn=set_limits,
    )


def check(folder, dialect, texts):
    """Each text is a file in a folder of its own, named by its key."""
    paths = [f"{key}/{FILE_NAMES[dialect]}" for key in texts]
    write(folder, {f"{key}/{NATIVE}": OPERATORS for key in texts})
    write(folder, dict(zip(paths, texts.values(), strict=True)))
    return capped(folder, COMMAND, "check", "--format", "json", "--dialect", dialect, *paths)


def findings(folder, dialect, texts):
    result = check(folder, dialect, texts)
    assert result.returncode in (0, 1), result.stderr
    assert "Traceback" not in result.stderr
    found = json.loads(result.stdout)
    return {key: [each for each in found if each["path"].startswith(f"{key}/")] for key in texts}


def with_value(dialect, value):
    indent = "" if dialect == "backend" else "  "
    return f"{ENTRIES[dialect].replace('%', '')}{indent}more: {value}\n"


@pytest.mark.parametrize("dialect", FILE_NAMES)
def test_a_file_past_the_size_limit_is_refused(tmp_path, dialect):
    name = FILE_NAMES[dialect]
    write(tmp_path, {name: ENTRIES[dialect].replace("%", "")})
    with (tmp_path / name).open("ab") as file:
        file.truncate(max(MAX_FILE_BYTES, MEMORY_BYTES) + 1)
    assert_refused(capped(tmp_path, COMMAND, "check", name), name, "limit of 32 MiB")


@pytest.mark.parametrize("dialect", YAML_DIALECTS)
def test_nesting_and_aliases_past_their_limits_are_one_finding(tmp_path, dialect):
    doubling = "".join(f", &a{n + 1} [*a{n}, *a{n}]" for n in range(30))
    values = {
        "brackets": ("[" * 500_000 + "]" * 500_000, "32 levels"),
        "unclosed": ("{a: " * 250_000, "32 levels"),
        "dashes": ("\n    " + "- " * 500_000, "32 levels"),
        "commented": ("[" * 500_000 + " # oplens: ignore[NF001]", "32 levels"),
        "doubling": (f"[&a0 x{doubling}]", "10,000 values"),
        "long-string": (f"[&a {'x' * 500_000}{', *a' * 5000}]", "10,000 values"),
    }
    texts = {key: with_value(dialect, value) for key, (value, _) in values.items()}
    for key, found in findings(tmp_path, dialect, texts).items():
        assert [each["code"] for each in found] == ["YL004"], key
        assert values[key][1] in found[0]["message"]


@pytest.mark.parametrize("dialect", LIST_DIALECTS)
def test_aliases_spread_over_many_entries_are_refused_once(tmp_path, dialect):
    text = with_value(dialect, f"&a [{'x, ' * 9000}]") + with_value(dialect, "*a") * 1000
    found = findings(tmp_path, dialect, {"spread": text})["spread"]
    (refusal,) = [each for each in found if each["code"] == "YL004"]
    assert "100,000 values" in refusal["message"]


def test_deeply_nested_python_is_one_finding(tmp_path):
    values = {"brackets": "[" * 100_000, "signs": "-" * 100_000 + "1", "sum": "1+" * 100_000 + "1"}
    texts = {key: f"SpecDB = [{value}]\n" for key, value in values.items()}
    for key, found in findings(tmp_path, "specs", texts).items():
        assert len(found) == 1, key
        assert "nested" in found[0]["message"]


@pytest.mark.parametrize("dialect", FILE_NAMES)
def test_a_long_run_in_any_field_is_read(tmp_path, dialect):
    parts = ENTRIES[dialect].split("%")
    runs = [" " * 100_000 + "x", "a" * 100_000, "aa(" * 33_000, '"' * 100_000, ", a" * 5000]
    texts = {
        f"{at}-{number}": "".join([*parts[:at], run, *parts[at:]])
        for at in range(1, len(parts))
        for number, run in enumerate(runs)
    }
    assert any(findings(tmp_path, dialect, texts).values())


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("aten", "- " + " " * 200_000 + "?: [\n"),
        ("aten", "- fun: " + "a" * 200_000 + "\n"),
        ("tags", "- " + " " * 200_000 + "[\n"),
        ("aten", ("- m: [" + "*a, " * 990 + "]\n") * 5),
        ("aten", OPERATORS + "  variants: '" + "# oplens: ignore[a]" * 20_000 + "'\n"),
        ("derivatives", f"- name: {SIGNATURE}\n  self: {'self.dim() ' * 100_000}\n  more: 1\n"),
    ],
    ids=["spaces", "word", "tag", "unknown-aliases", "ignore-comments", "formula"],
)
def test_a_long_line_in_a_faulty_entry_is_read(tmp_path, dialect, text):
    assert findings(tmp_path, dialect, {"long": text})["long"]


@pytest.mark.parametrize("dialect", YAML_DIALECTS)
def test_an_entry_that_repeats_its_last_key_thousands_of_times_is_read(tmp_path, dialect):
    entry = ENTRIES[dialect].replace("%", "")
    text = entry + entry.splitlines(keepends=True)[-1] * 10_000
    assert findings(tmp_path, dialect, {"repeats": text})["repeats"]


def test_thousands_of_copies_of_an_operator_are_read(tmp_path):
    found = findings(tmp_path, "aten", {"copies": f"- func: {SIGNATURE}\n" * 8000})["copies"]
    assert len(found) == 7999


def test_a_line_gets_only_so_many_findings_of_a_rule(tmp_path):
    text = f"{OPERATORS}  variants: 'function{', methd' * 10_000}'\n"
    found = findings(tmp_path, "aten", {"crowded": text + text.replace("glow", "dim")})["crowded"]
    lines = [each["line"] for each in found]
    assert lines == [4] * MOST_OF_A_RULE_ON_A_LINE + [8] * MOST_OF_A_RULE_ON_A_LINE


def test_thousands_of_python_methods_and_bindings_are_read(tmp_path):
    script = r"""
from oplens_grammar.library import python as library
from oplens_grammar.uses import python as uses

method = '  def f(self):\n    ops.aten.glow, aten.glow\n    self.lib.define("dim() -> ()")\n'
text = "aten = torch.ops.aten\n" * 5000 + "class A:\n" + method * 5000
assert len(uses.read(text)) == len(library.read(text)) == 5000
"""
    result = capped(tmp_path, sys.executable, "-c", script)
    assert result.returncode == 0, result.stderr


def test_long_lines_of_cpp_and_compiler_output_are_read(tmp_path):
    script = r"""
from pathlib import Path
from oplens.engine.build.compiler_output import CompilerOutput, plain
from oplens_grammar.cpp.macros import template
from oplens_grammar.cpp.scanner import scan

output = CompilerOutput(["make"], Path.cwd())
for unit in [*" a({<,\"'/#\\", "a ", "a::", "/*", 'R"(', "namespace ", ":1", "\x1b["]:
    run = unit * (100_000 // len(unit))
    for before in ("", "void dim() {", "#define DIM("):
        text = "void glow() {}\n" + before + run
        assert scan(text).functions[0][0] == "glow"
    template("a", run)
    output.feed(plain(run))
assert not output.messages
"""
    result = capped(tmp_path, sys.executable, "-c", script)
    assert result.returncode == 0, result.stderr


def test_hostile_cpp_headers_aliases_and_macros_are_compared(tmp_path):
    script = r"""
from oplens.engine.sources.comparison import Comparison
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.rewriting import rewrite
from oplens.pytorch.cpp_vocabulary import ATEN_TYPES
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.cpp.scanner import scan

due = Signature("int", "lamp", "glow", (Parameter("::std::tuple<int, int>", "pair"),) * 3)
chain = range(2000)
texts = [
    "".join(f"using T{n} = tuple<T{n + 1}, T{n + 1}>;" for n in chain) + "int glow(T0, T0, T0) {}",
    "".join(f"template <class A> using T{n} = T{n + 1}<tuple<A, A, A, A>>;" for n in chain)
    + "int glow(T0<int>, T0<int>, T0<int>) {}",
    "using A = B; using B = A; int glow(A, B, A) {}",
    "".join(f"#define M{n}(a) M{n + 1}(a a) M{n + 1}(a a a) int glow(a) {{}}\n" for n in chain)
    + "M0(int)",
    "#define M(a) int glow(" + "a " * 20_000 + ") {}\n" + f"M({'x' * 390})\n" * 50,
    "#if A\n" * 20_000 + "int glow(int) {}\n#else\n" * 50,
    "namespace a {" * 20_000 + "int glow() {}" + "}" * 20_000,
]
for unit in [*"a<>(&*,= ", "a<", "a::", "[[", "__attribute__((", "const ", "A_", "template<"]:
    for size in (990, 7900, 100_000):
        run = unit * (size // len(unit))
        texts += [f"int glow({run}) {{}}", f"{run} glow() {{}}", f"auto glow() -> {run} {{}}"]
        texts += [f"using T = {run}; typedef {run} U; int glow(T, U, T) {{}}"]
for text in texts:
    index = CppIndex({"/glow.cpp": scan(f"namespace lamp {{\n{text}\n}}")})
    list(index.build())
    for each in Comparison(index, ATEN_TYPES).mismatches(index.definitions("glow"), [due]):
        assert each.reason
        rewrite(each.function, due)
"""
    result = capped(tmp_path, sys.executable, "-c", script)
    assert result.returncode == 0, result.stderr
