"""The finer points of the editor's features. `$0` is the cursor."""

import ast
import re

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.workspace.workspace import File
from oplens_grammar.text import Span
from tests.cli.running import write
from tests.custom_project import FAKES, PROJECT, REGISTRATIONS
from tests.oracle.real_torch import ask_torch

LIBRARY = 'import torch\nlib = torch.library.Library("halo", "DEF")\n'


@pytest.fixture
def at_cursor(tmp_path):
    """Gives the features of a file in the project, its text and the cursor's offset."""

    def made(name, marked, others=None):
        text, path = marked.replace("$0", ""), tmp_path / name
        write(tmp_path, PROJECT | (others or {}) | {name: text})
        host, dialect = Host(DIALECTS), DIALECTS.named("custom-ops")
        file = File(host.analysis(path, dialect), path, host)
        return dialect.features(file), text, marked.find("$0")

    return made


def completed(at_cursor, name, marked):
    """The text that each item leaves, by its label."""
    features, text, offset = at_cursor(name, marked)
    return {
        each.label: text[: each.span.start] + each.text + text[each.span.end :]
        for each in features.completions(offset)
        if each.documentation()
    }


@pytest.mark.parametrize(
    ("typed", "label", "result"),
    [
        ("ring($0", "SymInt", "ring(SymInt"),
        ("ring(Ten$0sr a) -> ()", "Tensor?", "ring(Tensor? a) -> ()"),
        ("ring(Tensor(a!) a,$0)", "Tensor(b!)", "ring(Tensor(a!) a,Tensor(b!))"),
        ("ring(Tensor($0) a)", "a!", "ring(Tensor(a!) a)"),
        ("ring(int a, $0)", "*", "ring(int a, *)"),
        ("ring(bool a = t$0rue)", "True", "ring(bool a = True)"),
        ("ring(Tensor!? a=$0)", "None", "ring(Tensor!? a=None)"),
        ("ring(Tensor(x!) a) -> $0", "Tensor(x!)", "ring(Tensor(x!) a) -> Tensor(x!)"),
        ("ring() -> $0", "()", "ring() -> ()"),
        ('ring(int a, " "$0) -> ()', "float", 'ring(int a, " "float) -> ()'),
    ],
)
def test_completion_in_a_schema(at_cursor, typed, label, result):
    for name, form in [
        ("halo.py", LIBRARY + 'lib.define("%")\n'),
        ("halo.cpp", 'TORCH_LIBRARY(halo, m) { m.def("%"); }'),
    ]:
        found = completed(at_cursor, name, form.replace("%", typed))
        assert found[label] == form.replace("%", result)


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("torch.ops.$0", ["lamp"]),
        ("torch.ops.lamp.d$0", ["dim", "glow"]),
        ("torch.ops.lamp.dim.$0", ["out"]),
        ("torch.ops.lamp.glow.$0", ["default"]),
        ("@torch.library.register_fake('lamp::$0", ["dim.out", "glow"]),
        ('@torch.library.impl("la$0", "cpu")\ndef f(): ...', ["lamp::dim.out", "lamp::glow"]),
        ('lib = Library("lamp", "IMPL")\nlib.impl("$0", f)', ["dim.out", "glow"]),
        (
            'lib = Library("lamp", "IMPL")\n@impl(lib, "g$0", "Meta")\ndef f(): ...',
            ["dim.out", "glow"],
        ),
        ("# torch.ops.lamp.$0", []),
        ("torch.ops.other.$0", []),
        ("torch.ops.aten.$0", []),
        ('engine.impl("$0")', []),
        (LIBRARY + 'lib.define("ring(Tensor se$0) -> ()")', []),
        (LIBRARY + 'lib.define("ri$0")', []),
    ],
)
def test_completion_of_names(at_cursor, typed, labels):
    assert list(completed(at_cursor, "halo.py", typed + "\n")) == labels


def test_colours_stay_inside_the_quotes(at_cursor):
    schema = 'halo::ring.out(Tensor(a!)[] a, Ten" "sor! b, *, str s=\\"x\\", int n=2) -> ()'
    features, text, _ = at_cursor("halo.cpp", f'TORCH_LIBRARY(halo, m) {{ m.def("{schema}"); }}')
    found = [f"{text[slice(*each.span)]}:{each.kind}" for each in features.tokens(Span(0, 0))]
    assert " ".join(found) == (
        "halo:namespace ring.out:function Tensor:type a!:modifier []:type a:parameter "
        "Ten:type sor:type !:modifier b:parameter *:operator str:type s:parameter "
        '\\":string x:string \\":string int:type n:parameter 2:number ->:operator'
    )


def test_hover_explains_a_type(at_cursor):
    features, _, offset = at_cursor("halo.py", LIBRARY + 'lib.define("ring(Tensor!? $0a) -> ()")')
    said = " ".join(each.text for each in features.hover(offset).page)
    assert "or `None`" in said
    assert "written to" in said


def test_a_namespace_that_is_a_macro_is_the_one_that_python_spells(at_cursor):
    cpp = {"csrc/ops.cpp": REGISTRATIONS.replace("(lamp,", "(TORCH_EXTENSION_NAME,")}
    features, _, offset = at_cursor("lamp/model.py", "torch.ops.lamp.gl$0ow(x)", cpp)
    assert [each.path.name for each in features.definitions(offset)] == ["ops.cpp"]
    features, _, offset = at_cursor("csrc/ops.cpp", cpp["csrc/ops.cpp"].replace("dim.", "dim$0."))
    (fix,) = features.refactorings(Span(offset, offset))
    assert '"lamp::dim.out"' in applied(FAKES, fix.edits)


def test_a_namesake_in_another_namespace_is_another_operator(at_cursor):
    marked = LIBRARY + 'lib.define("gl$0ow(int n) -> int")\n'
    features, _, offset = at_cursor("halo.py", marked)
    assert [each.location.path.name for each in features.references(offset)] == ["halo.py"]


def test_definition_follows_an_imported_kernel(at_cursor):
    marked = LIBRARY + 'from rings import f\nlib.define("ri$0ng() -> int")\nlib.impl("ring", f)\n'
    features, _, offset = at_cursor("halo.py", marked, {"rings.py": "def f():\n    return 1\n"})
    assert [(path.name, span) for path, span in features.definitions(offset)] == [
        ("rings.py", (4, 5))
    ]


def test_without_python_the_fake_gets_a_new_file(at_cursor, tmp_path):
    marked = 'TORCH_LIBRARY(halo, m) { m.def("ri$0ng(Tensor! a) -> ()"); }'
    features, _, offset = at_cursor("csrc/halo.cpp", marked)
    (fix,) = features.refactorings(Span(offset, offset))
    assert [each.path for each in fix.edits] == [tmp_path / "csrc/fakes.py"]
    assert applied("", fix.edits) == (
        'import torch\n\n\n@torch.library.register_fake("halo::ring")\n'
        "def ring_fake(a):\n    return None\n"
    )


SCHEMAS = [
    "a(Tensor x, int[2] size=3, float eps=1e-5, str mode='up', *, bool flag=True) -> Tensor",
    "b(Tensor x, int from=0, ScalarType? t=long, int r=Mean, *, int lambda=1) -> Tensor",
    "c.out(Tensor x, int[] dims=[0,1], MemoryFormat f=contiguous_format, Tensor? y=None, "
    "Layout layout=strided, int a_rather_long_name=-1) -> (Tensor, Tensor)",
]


def with_fake(at_cursor, schema):
    library = 'from torch.library import Library\nlib = Library("halo", "FRAGMENT")\n'
    marked = f'{library}lib.define("$0{schema}")'
    features, text, offset = at_cursor("halo.py", marked)
    (fix,) = features.refactorings(Span(offset, offset))
    return applied(text, fix.edits)


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_skeleton_is_python_with_no_finding(at_cursor, tmp_path, schema):
    text = with_fake(at_cursor, schema)
    assert isinstance(ast.parse(text).body[-1], ast.FunctionDef)
    features, _, offset = at_cursor("halo.py", text.replace('define("', 'define("$0'))
    assert not list(features.refactorings(Span(offset, offset)))
    assert Host(DIALECTS).check(tmp_path / "halo.py").diagnostics == []


def test_torch_calls_each_skeleton_with_the_schemas_defaults(at_cursor):
    script = """
import json, sys, torch
seen, modules = [], []
for name, text in json.load(sys.stdin):
    modules.append({"seen": seen})
    exec(text, modules[-1])
    getattr(torch.ops.halo, name)(torch.empty(1, device="meta"))
print(json.dumps(seen))
"""
    body = "seen.append(str([*locals().values()][1:])); return "
    texts = [
        (
            each[0],
            re.sub(
                "raise .*", body + ("x, x" if ".out" in each else "x"), with_fake(at_cursor, each)
            ),
        )
        for each in SCHEMAS
    ]
    assert ask_torch(script, texts) == [
        "[[3, 3], 1e-05, 'up', True]",
        "[0, torch.int64, 1, {}]",
        "[[0, 1], torch.contiguous_format, None, torch.strided, -1]",
    ]
