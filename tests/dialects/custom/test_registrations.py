"""Kernels and fakes against their definitions, and operators that seem to do nothing."""

import random
import re

import pytest

from tests.checking import check_files
from tests.cli.running import findings, oplens, write
from tests.oracle.real_torch import ask_torch
from tests.saved_forms import OF_ANY_TEXT

LIBRARY = 'lib = torch.library.Library("lamp", "FRAGMENT")\n'
DEFINITION = 'TORCH_LIBRARY(lamp, m) {\n  m.def("glow(Tensor bulb, int level=1) -> Tensor");\n}\n'


def with_fake(arguments, parameters, body="return bulb"):
    return (
        f'{LIBRARY}lib.define("glow({arguments}) -> Tensor")\n'
        f'@torch.library.register_fake("lamp::glow")\ndef fake({parameters}):\n    {body}\n'
    )


def fake_of(name, parameters="bulb, level=1"):
    return f'@torch.library.register_fake("{name}")\ndef fake({parameters}): ...\n'


def warnings(text, name="ops.py"):
    found = check_files({name: text})[name]
    return [(each.rule.code, text[slice(*each.span)]) for each in found]


def in_project(folder, files):
    write(folder, {".git/HEAD": "", **files})
    return [(each["path"], each["code"]) for each in findings(folder, "--select", "CU02")]


def fixed(folder, text, name="ops.py"):
    write(folder, {name: text})
    oplens(folder, "check", "--fix", "--unsafe-fixes", name)
    return (folder / name).read_bytes().decode()


@pytest.mark.parametrize(
    ("arguments", "parameters", "marked", "message"),
    [
        (
            "Tensor a, int b, int c",
            "a, c",
            "fake",
            "has 3 positional arguments, but the function `fake` takes 2",
        ),
        ("Tensor a, int b, int c", "a, c", "fake", "it lacks `b`"),
        ("Tensor a, int b=1", "a, *, b=1", "fake", "it takes `b` only by name"),
        ("Tensor a, int c", "a, b, c", "b", "`fake` needs `b`, which `lamp::glow` lacks"),
        ("Tensor a, *, int b", "a, *, c", "c", "by name, but the function `fake` has `c`"),
        ("Tensor a, *, int b=1", "a", "fake", "has no such parameter"),
        ("Tensor a, int b=1, *, int c=2", "x, y, c", "y", "`y` and `c` need defaults"),
    ],
)
def test_what_is_said_and_where(arguments, parameters, marked, message):
    text = with_fake(arguments, parameters)
    (found,) = check_files({"ops.py": text})["ops.py"]
    assert text[slice(*found.span)] == marked
    assert message in found.message


@pytest.mark.parametrize(
    ("arguments", "before", "after"),
    [
        ("Tensor a, int b, int c", "a, c", "a, b, c"),
        ("Tensor a, int b=1, str c='x'", "a, b: int = 1", "a, b: int = 1, c='x'"),
        ("Tensor a, bool b=False", "\n    a,  # bulb\n", "\n    a,\n    b=False,  # bulb\n"),
        ("Tensor a, int[] b=[1, 2], Tensor? c=None", "a, b, c: T", "a, b=[1, 2], c: T = None"),
        ("Tensor a, *, int b=1", "a", "a, *, b=1"),
        ("Tensor a, ScalarType b=long", "a, b", "a, b"),
        ("Tensor a, int[2] b=1", "a, b", "a, b=[1, 1]"),
        ("Tensor a, int b=1, *, int c", "a, b, c", "a, b, c"),
    ],
)
def test_fixes_of_parameters(arguments, before, after, tmp_path):
    assert fixed(tmp_path, with_fake(arguments, before)) == with_fake(arguments, after)


@pytest.mark.parametrize("form", OF_ANY_TEXT.values(), ids=OF_ANY_TEXT)
def test_a_keyword_is_renamed_in_the_body_too(form, tmp_path):
    def text(name):
        body = f"return glow('größe', out={name}).out"
        return form(with_fake("Tensor a, *, Tensor(a!) output", f"a, *, {name}", body))

    assert fixed(tmp_path, text("out")) == text("output")


def test_a_keyword_is_not_renamed_to_a_name_in_use(tmp_path):
    text = with_fake("Tensor a, *, int level", "a, *, gain", "return level(gain)")
    assert fixed(tmp_path, text) == text


@pytest.mark.parametrize(
    "code",
    [
        '@register_fake("lamp::glow")\n@adds_level\ndef fake(bulb): ...',
        'lib.impl("glow", lambda keys, bulb, level=1: bulb, "CPU", with_keyset=True)',
        'lib.define("glow(Tensor bulb) -> Tensor")\nlib.impl("glow", lambda bulb: bulb)',
        'with pytest.raises(TypeError):\n    lib.impl("glow", lambda bulb: bulb)',
        'def test():\n    lib.define("glow() -> Tensor")\n    lib.impl("glow", lambda: 1)',
        'lib.impl("other::glow", lambda bulb: bulb)',
    ],
)
def test_functions_that_fit_or_may(code):
    definition = 'lib.define("glow(Tensor bulb, int level=1) -> Tensor")\n'
    assert warnings(f"{LIBRARY}{definition}{code}\n") == []


def test_the_fake_of_a_custom_op_needs_no_known_types():
    text = (
        '@custom_op("lamp::glow", mutates_args=())\ndef glow(a: Bulb, b: int = LEVEL) -> T: ...\n'
    )
    assert warnings(f"{text}@glow.register_fake\ndef _(a, b): ...\n") == [("CU022", "b")]


@pytest.mark.parametrize(
    "files",
    [
        {"lamp/ops.py": fake_of("lamp::glow", "bulb")},
        {
            "csrc/lamp.cpp": DEFINITION.replace("(lamp,", "_EXPAND(TORCH_EXTENSION_NAME,"),
            "lamp/ops.py": fake_of("_C::glow", "bulb"),
        },
        {
            "lamp/shared.py": LIBRARY,
            "lamp/ops.py": 'from .shared import lib\nlib.impl("glow", lambda bulb: bulb)\n',
        },
        {
            "lamp/kernels.py": "def shine(bulb): ...\n",
            "lamp/__init__.py": "from .kernels import shine\n",
            "lamp/ops.py": 'from lamp import shine\nregister_fake("lamp::glow", shine)\n',
        },
        {
            "lamp/kernels.py": "def shine(bulb): ...\n",
            "lamp/ops.py": 'from . import kernels\nregister_fake("lamp::glow", kernels.shine)\n',
        },
    ],
)
def test_across_files(files, tmp_path):
    assert in_project(tmp_path, {"csrc/lamp.cpp": DEFINITION} | files) == [("lamp/ops.py", "CU020")]


@pytest.mark.parametrize("words", [["lamp"], ["lamp/native", "lamp/python"]])
def test_the_folder_that_is_checked_stands_in_for_a_project(words, tmp_path):
    schema = 'TORCH_LIBRARY(lamp, m) { m.def("glow(Tensor bulb, int level) -> Tensor"); }'
    files = {"lamp/native/ops.cpp": schema, "lamp/python/fakes.py": fake_of("lamp::glow", "bulb")}
    write(tmp_path, files | {"other/ops.cpp": schema.replace(", int level", "")})
    assert [each["code"] for each in findings(tmp_path, *words)] == ["CU020"]
    assert [each["code"] for each in findings(tmp_path / "lamp", "python/fakes.py")] == ["CU020"]


def kernel_for(name, namespace="lamp"):
    return f'TORCH_LIBRARY_IMPL({namespace}, CPU, m) {{\n  m.impl("{name}", &f);\n}}\n'


COMPUTED = {"more.py": f"{LIBRARY}for each in SCHEMAS:\n    lib.define(each)\n"}
WRAPPER = "#define TO_CPU(name, f) m.impl(name, torch::kCPU, f)\n"
DEFINING = {"b.h": WRAPPER.replace("m.impl", "infer_schema(name, f, m); m.impl")}


@pytest.mark.parametrize(
    ("files", "is_reported"),
    [
        ({"a.cpp": kernel_for("shimmer")}, True),
        ({"a.cpp": kernel_for("glow.out")}, True),
        ({"a.py": fake_of("lamp::shimmer")}, True),
        ({"a.cpp": 'TORCH_LIBRARY_FRAGMENT(lamp, m) { TO_CPU("glwo", f); }', "b.h": WRAPPER}, True),
        ({"a.cpp": 'TORCH_LIBRARY_FRAGMENT(lamp, m) { TO_CPU("glwo", f); }', **DEFINING}, False),
        ({"a.cpp": (DEFINITION + kernel_for("glwo")).replace("lamp", "quantized")}, True),
        ({"a.cpp": kernel_for("glwo"), **COMPUTED}, True),
        ({"a.py": 'if hasattr(torch.ops.lamp, "glow"):\n  register_fake("lamp::glwo", f)'}, True),
        ({"a.py": 'if hasattr(torch.ops.lamp, "flow"):\n  register_fake("lamp::flow", f)'}, False),
        ({"a.cpp": kernel_for("shimmer"), **COMPUTED}, False),
        ({"a.cpp": kernel_for("glow_"), **COMPUTED}, False),
        ({"a.cpp": kernel_for("glow2"), **COMPUTED}, False),
        ({"a.cpp": kernel_for("glows"), "b.py": LIBRARY + 'lib.define(f"glow{s}() -> ()")'}, False),
        ({"a.cpp": kernel_for("shimmer", "lantern")}, False),
        ({"a.cpp": kernel_for("shimmer"), "b.yaml": "- func: lamp::shimmer() -> ()\n"}, False),
        (
            {"a.cpp": kernel_for("shimmer"), "b.cpp": DEFINITION.replace("m.def", "${more} f")},
            False,
        ),
        ({"a.cpp": "".join(kernel_for(f"shimmer{each}") for each in range(11))}, False),
        (
            {"a.cpp": DEFINITION.replace("lamp", "quantized") + kernel_for("add", "quantized")},
            False,
        ),
    ],
)
def test_a_kernel_without_a_definition(files, is_reported, tmp_path):
    expected = [(next(iter(files)), "CU023")] if is_reported else []
    assert in_project(tmp_path, {"lamp.cpp": DEFINITION} | files) == expected


def test_only_a_slip_is_fixed_in_bulk(tmp_path):
    text = DEFINITION + kernel_for("glow_more") + kernel_for("lamp::glwo")
    assert fixed(tmp_path, text, "lamp.cpp") == text.replace("glwo", "glow")


def without_result(kernel, name="dim"):
    return (
        f'{kernel}\nTORCH_LIBRARY(lamp, m) {{\n  m.def("{name}(Tensor bulb) -> ()");\n'
        f'  m.impl("{name}", torch::kCPU, &f);\n}}\n'
    )


@pytest.mark.parametrize(
    ("kernel", "name", "is_reported"),
    [
        ("void f(at::Tensor& bulb);", "dim", True),
        ("void f(at::Tensor bulb) { bulb.zero_(); }", "dim", True),
        ("void f(at::Tensor& bulb);", "send_bulb", True),
        ("void f(at::Tensor& bulb) { ++calls; }", "dim", True),
        ("void f(at::Tensor bulb) {}", "dim", True),
        ("void f(at::Tensor bulb);", "send_bulb", False),
        ("void f(const at::Tensor& bulb);", "dim", False),
        ("void f(at::Tensor bulb) { ++calls; }", "dim", False),
        ("", "dim", False),
    ],
)
def test_cpp_that_can_write(kernel, name, is_reported):
    assert warnings(without_result(kernel, name), "lamp.cpp") == [("CU024", name)] * is_reported


def custom_op(body, mutated="()"):
    return (
        f'@torch.library.custom_op("lamp::dim", mutates_args={mutated})\n'
        f"def dim(bulb: torch.Tensor, level: int) -> None:\n    {body}\n"
    )


@pytest.mark.parametrize(
    "body",
    [
        *("bulb.view(-1).zero_()", "bulb[0] = 1", "bulb += 1", "torch.neg(level, out=bulb)"),
        *("kernel[grid](bulb, level)", "launch(bulb.data_ptr())", "torch._foreach_neg_(bulb)"),
    ],
)
def test_python_that_can_write(body):
    assert warnings(custom_op(body)) == [("CU024", "dim")]
    assert warnings(custom_op(body, '["bulb"]')) == []


@pytest.mark.parametrize(
    "body",
    [
        *("print(bulb)", "seen.append(bulb)", "logger.info('%s', bulb)", "total.add_(bulb)"),
        *("bulb.clone().zero_()", "launch(bulb.shape, level)", "torch.save(bulb, 'a')", "pass"),
        "bulb.zero_()\ndim.register_effect(ORDERED)",
    ],
)
def test_python_that_only_reads_or_is_kept(body):
    assert warnings(custom_op(body)) == []


def test_the_comment_that_the_message_names_silences_it(tmp_path):
    text = without_result("void f(at::Tensor& bulb);")
    (found,) = check_files({"lamp.cpp": text})["lamp.cpp"]
    ((edit,),) = (each.edits for each in found.fixes)
    marked = text[: edit.span.start] + edit.text + text[edit.span.end :]
    assert "dim(Tensor! bulb)" in marked
    silenced = text.replace('()");', f'()");  // {found.message.split("`")[-2]}')
    assert in_project(tmp_path, {"lamp.cpp": text}) == [("lamp.cpp", "CU024")]
    assert in_project(tmp_path, {"lamp.cpp": silenced}) == []
    assert in_project(tmp_path, {"lamp.cpp": marked}) == []


def test_code_without_a_registration_is_only_searched_and_gets_no_word(tmp_path):
    plain = {"a.py": b"def broken(:\n\xff", "b.cpp": b"int main( {\xff", "c.py": "import torch\n"}
    write(tmp_path, {"native_functions.yaml": "- func: glow(Tensor self) -> Tensor\n", **plain})

    def check():
        """The readers that Python loads, and what oplens says."""
        result = oplens(tmp_path, "check", PYTHONVERBOSE="1")
        loaded = re.findall(r"import 'oplens_grammar.library.(python|cpp)'", result.stderr)
        return loaded, result.stdout, re.findall(r"(?m)^Found .*", result.stderr)

    assert check() == ([], "", ["Found no problems in 1 file."])
    write(tmp_path, {"d.cpp": DEFINITION})
    assert check() == (["cpp"], "", ["Found no problems in 2 files."])


CALLS = """
import itertools, json, sys, torch
answers = []
for text, arguments in json.load(sys.stdin):
    exec(text, scope := {"torch": torch})
    fails = False
    # Each argument is given its default, or another value.
    for values in itertools.product([1, 2], repeat=len(arguments)):
        try:
            torch.ops.lamp.glow(torch.empty(1, device="meta"), **dict(zip(arguments, values)))
        except TypeError:
            fails = True
    answers.append(fails)
    scope["lib"]._destroy()
print(json.dumps(answers))
"""


def seeded_pair(chance):
    """A schema, and a function that is its mirror but for up to two edits."""
    names = ["b", "c", "d", "e"][: chance.randint(1, 4)]
    count = chance.randint(0, len(names))
    required = chance.randint(0, count)
    positional = [name + "=1" * (at >= required) for at, name in enumerate(names[:count])]
    keywords = [name + chance.choice(["", "=1"]) for name in names[count:]]
    listed = [*positional, *["*"] * bool(keywords), *keywords]
    arguments = ["Tensor bulb", *(each if each == "*" else f"int {each}" for each in listed)]
    for _ in range(chance.randint(0, 2)):
        at = chance.randint(0, len(listed))
        old = "".join(listed[at : at + 1])
        added = chance.choice(["x", "x=1", "*", "/", "*rest", "**rest"])
        new = chance.choice([[], [old.partition("=")[0]], [f"z{old}"], [added], [added, old]])
        listed[at : at + 1] = filter(None, new)
    text = with_fake(", ".join(arguments), ", ".join(["bulb", *listed]), "return bulb.clone()")
    return text.replace('"lamp::glow"', '"lamp::glow", lib=lib'), names


def compiles(text):
    try:
        return bool(compile(text, "ops.py", "exec"))
    except SyntaxError:
        return False


def test_a_function_is_reported_exactly_if_a_call_fails_in_torch():
    chance = random.Random(0)
    cases = [each for each in (seeded_pair(chance) for _ in range(900)) if compiles(each[0])]
    for text, names in list(cases):
        found = check_files({"ops.py": text})["ops.py"]
        for edit in sorted(found[0].fixes[0].edits)[::-1] if found and found[0].fixes else ():
            text = text[: edit.span.start] + edit.text + text[edit.span.end :]
        cases += [(text, names)] if found and found[0].fixes else []
    fails = ask_torch(CALLS, cases)
    assert 150 < sum(fails) < len(cases) - 150
    for (text, _), is_failing in zip(cases, fails, strict=True):
        assert bool(warnings(text)) == is_failing, text


UNDEFINED_AND_DROPPED = """
import json, torch
lib = torch.library.Library("lamp", "DEF")
lib.impl("glwo", lambda bulb: bulb, "CPU")
answers = {"kernel is callable": hasattr(torch.ops.lamp, "glwo")}
try:
    torch.library.register_fake("lamp::dmi", lambda bulb: bulb)
except RuntimeError:
    answers["fake is refused"] = True
for name, tensor in ("unmarked", "Tensor"), ("marked", "Tensor!"):
    lib.define(f"{name}({tensor} bulb) -> ()")
    lib.impl(name, lambda bulb: (bulb.zero_(), None)[1], "CPU")
    lib.impl(name, lambda bulb: None, "Meta")
    operator = getattr(torch.ops.lamp, name)
    run = torch.compile(lambda bulb: (operator(bulb), bulb + 0)[1], backend="aot_eager")
    answers[f"{name} runs"] = run(torch.ones(1)).item() == 0
print(json.dumps(answers))
"""


def test_torch_does_what_the_rules_say():
    assert ask_torch(UNDEFINED_AND_DROPPED) == {
        "kernel is callable": False,
        "fake is refused": True,
        "unmarked runs": False,
        "marked runs": True,
    }


@pytest.mark.parametrize(
    "definition",
    [
        'lib.define("flow(Tensor bulb, %s level) -> Tensor" % kind)',
        'lib.define("flow(Tensor bulb, {} level) -> Tensor".format(kind))',
        'lib.define(dedent("""\n    flow(Tensor bulb) -> Tensor""").strip())',
        "def flow(bulb): ...\nlib.define(flow.__name__ + infer_schema(flow))",
        'wrap = torch.library.custom_op\n@wrap("lamp::flow", mutates_args=())\ndef f(bulb): ...',
        'list(map(lib.define, ["flow(Tensor bulb) -> Tensor"]))',
        'for name in ("flow", "ebb"):\n    lib.define(f"{name}(Tensor bulb) -> Tensor")',
    ],
)
def test_a_definition_that_is_not_understood_still_counts(definition):
    text = with_fake("Tensor bulb", "bulb") + f"{definition}\n{fake_of('lamp::flow')}"
    assert warnings(text + fake_of("lamp::glwo")) == [("CU023", "glwo")]


@pytest.mark.parametrize(
    ("name", "text", "is_defined"),
    [
        ("b.py", '@wrap("lamp::ebb", mutates_args=())\ndef f(bulb): ...', True),
        ("b.py", '@wrap(name=f"{NS}::ebb", mutates_args=())\ndef f(bulb): ...', True),
        ("b.cpp", 'auto r = torch::RegisterOperators().op(\n    "lamp::ebb", &f);', True),
        ("b.cpp", 'auto r = RegisterOperators("lamp::ebb(Tensor a) -> Tensor", &f);', True),
        ("b.cpp", 'auto r = RegisterOperators("lantern::ebb", &f);', False),
        ("b.cpp", '  // m.def("ebb(Tensor a) -> Tensor");', False),
        ("b.py", fake_of("lamp::ebb"), False),
    ],
)
def test_a_definition_in_another_file_that_is_not_understood(name, text, is_defined, tmp_path):
    found = in_project(tmp_path, {"lamp.cpp": DEFINITION, "a.cpp": kernel_for("ebb"), name: text})
    assert (("a.cpp", "CU023") not in found) == is_defined


def test_a_backward_is_no_definition():
    backward = 'torch.library.register_autograd("lamp::ebb", backward)\n'
    text = with_fake("Tensor bulb", "bulb") + fake_of("lamp::ebb") + backward
    assert warnings(text) == [("CU023", "ebb")]


@pytest.mark.parametrize(("name", "line_end"), [("ops.cpp", "\r"), ("ops.CPP", "\n")])
def test_cpp_as_older_tools_save_it(name, line_end):
    text = (
        "// A lamp\n#include <torch/library.h>\nTensor glow(Tensor bulb);\n"
        'TORCH_LIBRARY(lamp, m) {\n  m.def("glow(Tensor bulb, int level) -> Tensor", &glow);\n'
        '  // oplens: ignore[CU002]\n  m.def("dim(int64_t level) -> int");\n'
        '  m.def("ebb(double level) -> int");\n}\n'
    )
    assert warnings(text.replace("\n", line_end), name) == [("CU040", "glow"), ("CU002", "double")]
