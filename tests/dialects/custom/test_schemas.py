"""Faults of a custom operator's schema, through the command line and against real torch."""

import json
import os

import pytest

from tests.checking import SHARED, check_files, needs_shared
from tests.cli.running import findings, oplens, write
from tests.oracle.library_edits import accepted_by_torch, edited_schemas
from tests.oracle.real_torch import ask_torch
from tests.saved_forms import OF_ANY_TEXT

EDITS = int(os.environ.get("OPLENS_EDITS", "600"))
PYTHON = 'import torch\nlib = torch.library.Library("lamp", "FRAGMENT")\n{}\n'
CPP = "#include <torch/library.h>\nTORCH_LIBRARY_FRAGMENT(lamp, m) {{\n{}\n}}\n"
FIRST_LINE = 3


def defining(strings):
    """A Python file and a C++ file, with one definition on each line."""
    return {
        "ops.py": PYTHON.format("\n".join(f"lib.define({each})" for each in strings)),
        "ops.cpp": CPP.format("\n".join(f"  m.def({each});" for each in strings)),
    }


def faults(name, text):
    """The code of each finding about a schema, with the text that it marks."""
    found = check_files({name: text})[name]
    return [
        (each.rule.code, text[each.span.start : each.span.end])
        for each in found
        if each.rule.code < "CU020"
    ]


def check_agreement(verdicts, folder):
    files = defining([json.dumps(text, ensure_ascii=False) for text, _ in verdicts])
    refused = {text for text, accepted in verdicts if not accepted}
    assert len(verdicts) / 5 < len(refused) < len(verdicts) * 3 / 4
    for name, text in files.items():
        write(folder, {name: text})
        errors = findings(folder, "--select", "CU00", name)
        reported = {verdicts[each["line"] - FIRST_LINE][0] for each in errors}
        missed = sorted(refused - reported)
        accepted = len({text for text, _ in verdicts} - refused)
        print(f"{name}: {accepted} accepted, {len(refused)} refused; missed:", *missed, sep="\n")
        assert reported - refused == set()
        assert len(missed) <= 0.005 * len(refused)


@needs_shared
def test_recorded_verdicts(tmp_path):
    lines = (SHARED / "cases/library-schemas-2.13.jsonl").read_text("utf-8").splitlines()
    verdicts = [(each["schema"], each["accepted"]) for each in map(json.loads, lines)]
    check_agreement(verdicts, tmp_path)


def test_seeded_edits_against_torch(tmp_path):
    schemas = list(edited_schemas(seed=31, count=EDITS))
    check_agreement(list(zip(schemas, accepted_by_torch(schemas), strict=True)), tmp_path)


@pytest.mark.parametrize("name", ["ops.py", "ops.cpp"])
@pytest.mark.parametrize(
    ("string", "code", "marked"),
    [
        ('"glow(Tensor bulb, "\n    "double level) -> Tensor"', "CU002", "double"),
        ('"glow(Tensor bulb, dou" "ble level) -> Tensor"', "CU002", 'dou" "ble'),
        (r'"glow(str mode=\"a\",\tbool warm=true) -> Tensor"', "CU004", "true"),
        (r'"glow(\n  Tensor\x20in\n) -> Tensor"', "CU006", "in"),
        ('"glow(Tensor bulb, \\\n  Tensor?! wick) -> Tensor"', "CU003", "Tensor?!"),
        (r'"glow(Tensor bulb)\n -> Tensor"', "CU001", r"\n "),
        ('"glow"', "CU001", "glow"),
        ('"glow(Ten.sor bulb) -> Tensor"', "CU002", "Ten.sor"),
        ('"glow(Tensor bu$lb) -> Tensor"', "CU001", "bu"),
        ('"glow(t bulb) -> Tensor"', "CU002", "t"),
        ('"lantern::glow(Tensor bulb) -> Tensor"', "CU007", "lantern"),
    ],
)
def test_the_error_is_on_its_token(name, string, code, marked):
    assert faults(name, defining([string])[name]) == [(code, marked)]


def test_raw_strings_and_comments_between_literals():
    body = 'm.def(R"x(glow(str s="a", long n) -> ())x"); m.def("dim(" /* int, */ "Int n) -> ()");'
    expected = [("CU005", "n"), ("CU002", "long"), ("CU002", "Int")]
    assert sorted(faults("ops.cpp", CPP.format(body))) == sorted(expected)


FAULTY = [
    '"glow(Tensor?! bulb, int64_t level, "\n    "double gain, bool warm=true) -> Tensor"',
    '"dim(const at::Tensor& bulb, std::optional<int64_t> n=nullopt) -> void"',
    '"shine(Tensor bulb Tensor wick) -> Tensr"',
]
MENDED = [
    '"glow(Tensor!? bulb, int level, "\n    "float gain, bool warm=True) -> Tensor"',
    '"dim(Tensor bulb, int? n=None) -> ()"',
    '"shine(Tensor bulb, Tensor wick) -> Tensor"',
]


@pytest.mark.parametrize("form", ["crlf", "bom", "no last newline"])
def test_fixes_change_only_their_tokens(form, tmp_path):
    saved = OF_ANY_TEXT[form]
    write(tmp_path, {name: saved(text) for name, text in defining(FAULTY).items()})
    result = oplens(tmp_path, "check", "--fix", "--unsafe-fixes")
    assert result.returncode == 0, result.stdout
    for name, text in defining(MENDED).items():
        assert (tmp_path / name).read_bytes() == saved(text).encode()


def test_no_fix_reaches_across_quotes(tmp_path):
    files = defining(['"glow(dou" "ble level) -> Tensor"'])
    write(tmp_path, files)
    assert oplens(tmp_path, "check", "--fix", "--unsafe-fixes").returncode == 1
    assert {name: (tmp_path / name).read_text("utf-8") for name in files} == files


@pytest.mark.parametrize(
    "body",
    [
        'with pytest.raises(RuntimeError):\n    lib.define("glow(double x) -> Tensor")',
        'with self.assertRaisesRegex(E, "x"):\n    lib.define("glow(double x) -> Tensor")',
        'lib.define(f"glow({kind} x, double y) -> Tensor")',
        'lib.define("glow(%s x) -> Tensor" % kind)',
        'lib.define("glow({} x) -> Tensor".format(kind))',
        '@torch.library.define(make(), "glow(Tensor x) -> Tensor")\ndef glow(x): ...',
        'lib.define("glow(double x) -> Tensor")  # oplens: ignore[CU002]',
    ],
)
def test_python_that_is_passed_over(body):
    text = PYTHON.format(f'{body}\nlib.define("dim(long x) -> int")')
    assert faults("ops.py", text) == [("CU002", "long")]


@pytest.mark.parametrize(
    "body",
    [
        'EXPECT_THROW(m.def("glow(double x) -> Tensor"), c10::Error);',
        'm.def("glow(Tensor x, " MORE_ARGUMENTS ") -> Tensor");',
        'm.def("glow(${arguments}, $more, @LAST@) -> Tensor");',
        '#if 0\nm.def("glow(double x) -> Tensor");\n#endif',
        'm.def("glow", &glow);',
        'm.def("glow(t x) -> t", torch::CppFunction::makeFromBoxedFunction<&glow>());',
        'm.def(torch::schema("glow(t x) -> t", true));',
        'm.def("glow(double x) -> Tensor");  // oplens: ignore[CU002]',
    ],
)
def test_cpp_that_is_passed_over(body):
    text = CPP.format(f'{body}\nm.def("dim(long x) -> int");')
    assert faults("ops.cpp", text) == [("CU002", "long")]


def test_a_namespace_that_is_a_macro_may_be_any():
    text = CPP.replace("lamp", "EXTENSION_NAME").format('m.def("lamp::glow(int x) -> int");')
    assert faults("ops.cpp", text) == []


def test_a_schema_from_constants_is_reported_at_its_use():
    body = 'TAIL = "(double x) -> Tensor"\nlib.define("glow" + TAIL)'
    assert [code for code, _ in faults("ops.py", PYTHON.format(body))] == ["CU002"]


_RUN_EACH = """
import json, sys, torch
verdicts = []
for call in json.load(sys.stdin):
    try:
        exec(call)
        verdicts.append(True)
    except Exception:
        verdicts.append(False)
print(json.dumps(verdicts))
"""


def test_schemas_apart_from_their_names_against_torch():
    forms = [
        "torch.library.define('lamp::glow{}', {!r})",
        "@torch.library.custom_op('lamp::dim{}', mutates_args=(), schema={!r})\ndef dim(x): ...",
    ]
    schemas = ["(Tensor x) -> Tensor", "(Tensor x)->Tensor", "(Tensor x)  -> Tensor"]
    schemas += [" (Tensor x) -> Tensor", "(\nTensor x) -> Tensor", "(Tensor x) -> Tensor\n"]
    schemas += ["(double x) -> Tensor", "(Tensor x)", "Tensor x -> Tensor"]
    schemas += ["(Tensor x) ->  Tensor", "glow(Tensor x) -> Tensor", ".out(Tensor x) -> Tensor"]
    calls = [form.format(at, each) for form in forms for at, each in enumerate(schemas)]
    ours = [not faults("ops.py", PYTHON.format(each)) for each in calls]
    theirs = ask_torch(_RUN_EACH, calls)
    assert [call for call, *both in zip(calls, ours, theirs, strict=True) if len({*both}) > 1] == []
