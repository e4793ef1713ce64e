"""What the readers find in C++ and Python that registers operators."""

import itertools
import textwrap

import pytest

from oplens_grammar.library import cpp, python
from oplens_grammar.library.literals import HOLE
from tests.oracle.real_torch import ask_torch
from tests.saved_forms import OF_ANY_TEXT

SCHEMA = "glow(Tensor bulb) -> Tensor"
LIBRARY = 'lib = torch.library.Library("lamp", "DEF")\n'
FUNCTION = "def shine(bulb, level=1): ...\n"


def told(registration):
    """Such as `impl lamp::glow.out CPU shine`, with `?` for what is unknown."""
    name = f"{registration.namespace or '?'}::{registration.full_name}".replace(HOLE, "?")
    function = registration.function.name if registration.function else ""
    return " ".join(filter(None, [registration.kind, name, registration.dispatch_key, function]))


def in_python(text):
    found = python.registrations(textwrap.dedent(text))
    return [each for each in found if each.kind != "library"]


@pytest.mark.parametrize(
    ("head", "body", "expected"),
    [
        ("TORCH_LIBRARY(lamp, m)", f'm.def("{SCHEMA}");', "def lamp::glow"),
        ("TORCH_LIBRARY_FRAGMENT(lamp, ops)", f'ops.def("{SCHEMA}", &f);', "def lamp::glow f"),
        ("TORCH_LIBRARY_IMPL(lamp, CPU, m)", 'm.impl("glow.out", f);', "impl lamp::glow.out CPU f"),
        ("STABLE_TORCH_LIBRARY(lamp, m)", f'm.def("{SCHEMA}");', "def lamp::glow"),
        ("STABLE_TORCH_LIBRARY_FRAGMENT(lamp, m)", f'm.def("{SCHEMA}");', "def lamp::glow"),
        (
            "STABLE_TORCH_LIBRARY_IMPL(lamp, CUDA, m)",
            'm.impl("glow", TORCH_BOX(&f));',
            "impl lamp::glow CUDA f",
        ),
        ("TORCH_LIBRARY_EXPAND(NAME, m)", f'm.def("{SCHEMA}");', "def NAME::glow"),
        ("TORCH_LIBRARY_EXPAND(CAT(A, _b), m)", f'm.def("{SCHEMA}");', "def CAT(A,_b)::glow"),
        (
            "TORCH_LIBRARY(lamp, m)",
            f'm.def(TORCH_SELECTIVE_SCHEMA("lamp::{SCHEMA}"));',
            "def lamp::glow",
        ),
        (
            "TORCH_LIBRARY(lamp, m)",
            'm.impl(TORCH_SELECTIVE_NAME("lamp::glow"), torch::kCUDA, TORCH_FN(a::f));',
            "impl lamp::glow CUDA a::f",
        ),
        (
            "TORCH_LIBRARY(lamp, m)",
            'm.impl("glow", torch::dispatch(c10::DispatchKey::Meta, TORCH_FN(f)));',
            "impl lamp::glow Meta f",
        ),
        ("void add_to(torch::Library& m)", f'm.def("{SCHEMA}");', "def ?::glow"),
        ("TORCH_LIBRARY(lamp, m)", "m.def(schema);", "def lamp::?"),
        ("TORCH_LIBRARY(lamp, m)", 'm.def("glow_{{ kind }}(Tensor a) -> ()");', "def lamp::glow_?"),
        ("TORCH_LIBRARY(lamp, m)", "${definitions}", "def lamp::?"),
        ("TORCH_LIBRARY(lamp, m)", "ADD_ALL(3);", "macro lamp::?"),
    ],
)
def test_forms_of_cpp(head, body, expected):
    assert list(map(told, cpp.registrations(f"{head} {{\n  {body}\n}}\n"))) == [expected]


@pytest.mark.parametrize("form", OF_ANY_TEXT.values(), ids=OF_ANY_TEXT)
def test_adjacent_literals_in_every_branch(form):
    text = form(
        'TORCH_LIBRARY(lamp, m) {\n#ifdef WARM\n  m.def("glow(Tensor bulb,"  // größe\n'
        '    " int level) -> Tensor");\n#else\n'
        '  m.def(R"(dim(Tensor a) -> ())").def("off() -> ()");\n'
        '#endif\n#if 0\n  m.def("gone() -> ()");\n#endif\n}\n'
    ).replace("# Größe", "// Größe")
    found = cpp.registrations(text)
    assert [each.schema_text for each in found] == [
        "glow(Tensor bulb, int level) -> Tensor",
        "dim(Tensor a) -> ()",
        "off() -> ()",
    ]
    assert [text[slice(*each.span)] for each in found] == ["glow", "dim", "off"]


@pytest.mark.parametrize(
    "text",
    [
        '// TORCH_LIBRARY(lamp, m) { m.def("glow() -> ()"); }',
        'auto code = R"(TORCH_LIBRARY(lamp, m) { m.def("glow() -> ()"); })";',
        'TORCH_LIBRARY(lamp, m) {}\nPYBIND11_MODULE(lamp, m) { m.def("glow", &glow); }',
        'TORCH_LIBRARY(lamp, m) { m.class_<Bulb>("Bulb").def("glow", &Bulb::glow); }',
        'TORCH_LIBRARY(lamp, m) { TORCH_CHECK(ready, "not ready"); }',
    ],
)
def test_cpp_that_registers_nothing(text):
    assert cpp.registrations(text) == []


def test_cpp_that_a_test_expects_to_fail():
    found = cpp.registrations(
        'TEST(A, b) { auto m = MAKE_TORCH_LIBRARY(lamp); EXPECT_THROW(m.def("glow("), Error);'
        ' m.def("dim() -> ()"); }\n'
        "TEST(A, c) { expectThrows<Error>([] {"
        ' auto m = MAKE_TORCH_LIBRARY(lamp); m.def("x("); }); }'
    )
    assert [each.is_refused for each in found] == [True, False, True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'lib.define("{SCHEMA}")', "def lamp::glow"),
        ('torch.library.define("lamp::glow.out", "(Tensor a) -> ()")', "def lamp::glow.out"),
        ('NS = "lamp"\ndefine(f"{NS}::glow", "(Tensor a) -> ()")', "def lamp::glow"),
        ('lib.define(f"glow_{kind}(Tensor a) -> ()")', "def lamp::glow_?"),
        (f'torch.library.Library("lantern", "DEF").define("{SCHEMA}")', "def lantern::glow"),
        ('(Library("lamp", "IMPL", "CPU")\n  .impl("glow", shine))', "impl lamp::glow CPU shine"),
        ("make().define(schema)", "def ?::?"),
        ("lib.define(schema)", "def lamp::?"),
        ('lib.impl("glow", shine, "CPU")', "impl lamp::glow CPU shine"),
        ('lib.impl("glow", fn=shine, dispatch_key="CPU")', "impl lamp::glow CPU shine"),
        ('impl(lib, "glow", "Meta")(shine)', "impl lamp::glow Meta shine"),
        ('@impl(lib, "glow.out", "CPU")\ndef f(a): ...', "impl lamp::glow.out CPU f"),
        ('@torch.library.impl("lamp::glow", "cpu")\ndef f(a): ...', "impl lamp::glow cpu f"),
        ('torch.library.register_kernel("lamp::glow", "cpu", shine)', "impl lamp::glow cpu shine"),
        ('@torch.library.register_fake("lamp::glow")\ndef f(a): ...', "fake lamp::glow f"),
        ('impl_abstract("lamp::glow", shine)', "fake lamp::glow shine"),
        ("register_fake(torch.ops.lamp.glow.default)(shine)", "fake lamp::glow shine"),
        ('lib._register_fake("glow", shine)', "fake lamp::glow shine"),
        ('TABLE = {"glow": {"CPU": shine}}', "impl ?::glow CPU shine"),
        (
            '@custom_op("lamp::glow", mutates_args=())\ndef g(a): ...\n'
            "@g.register_fake\ndef f(a): ...",
            "def lamp::glow g, fake lamp::glow f",
        ),
        (
            'add_custom_op(op_name="glow", op_func=shine, fake_impl=shine)',
            "def ?::glow shine, fake ?::glow shine",
        ),
        (
            "@register_custom_op(fake_impl=shine)\ndef glow(a): ...",
            "def ?::glow glow, fake ?::glow shine",
        ),
        (
            "def register_custom_op(name):\n    return register_fake(name)\n"
            '@register_custom_op("lamp::glow")\ndef f(a): ...',
            "fake lamp::glow f",
        ),
        ('module.define("def forward(self): return 1")', ""),
        ('forward_impl("glow", shine)  # lib.impl("glow", shine)', ""),
        ("'''\nlib.define(\"glow() -> ()\")\n'''", ""),
    ],
)
@pytest.mark.parametrize("form", [str, OF_ANY_TEXT["crlf"], OF_ANY_TEXT["bom"]])
def test_forms_of_python(text, expected, form):
    assert ", ".join(map(told, in_python(form(f"{LIBRARY}{FUNCTION}{text}\n")))) == expected


def test_python_that_a_test_expects_to_fail_or_that_is_guarded():
    found = in_python("""
        def is_new():
            return torch.__version__ >= "2.4"

        class Test:
            def setUp(self):
                self.lib = Library("lamp", "DEF")

            def test(self):
                with self.assertRaises(RuntimeError):
                    self.lib.define("glow(")
                if is_new():
                    self.lib.define("dim() -> ()")
                self.lib.define("off() -> ()")
    """)
    assert [(told(each), each.is_refused, each.is_guarded) for each in found] == [
        ("def lamp::glow", True, True),
        ("def lamp::dim", False, True),
        ("def lamp::off", False, False),
    ]


@pytest.mark.parametrize(
    "other",
    [
        'def other():\n    code = """\ndef inner():\n    pass\n"""\n',
        'CODE = """\ndef inner():\n    pass\n    """\n',
        "def other():\n    return '''\nlib.define(\"dim() -> ()\")\n'''\n",
        "def other(a,\n          b):  # two\n    return (\n1)\n",
        "def other(): pass\n",
    ],
)
def test_a_function_that_is_skipped_hides_nothing(other):
    (found,) = in_python(f'{LIBRARY}{other}{FUNCTION}{other}lib.impl("glow", shine)\n')
    assert told(found) == "impl lamp::glow shine"
    assert [each.name for each in found.function.parameters] == ["bulb", "level"]


def test_a_half_typed_statement_spoils_only_itself():
    found = in_python(f'{LIBRARY}lib.define("dim(Tensor a\n{FUNCTION}lib.impl("glow", shine)\n')
    assert list(map(told, found)) == ["def ?::?", "impl lamp::glow shine"]


INFER = """
import json, sys, torch, typing
from typing import List, Optional, Sequence, Tuple, Union
from torch import Tensor
answers = []
for source, mutated in json.load(sys.stdin):
    exec(source)
    try:
        answers.append(torch.library.infer_schema(glow, mutates_args=mutated))
    except ValueError:
        answers.append(None)
print(json.dumps(answers))
"""
BASES = [
    "Tensor",
    "torch.Tensor",
    "int",
    "float",
    "bool",
    "str",
    "torch.types.Number",
    "torch.dtype",
    "torch.device",
]
SHAPES = [
    *("{}", "'{}'", "Optional[{}]", "{} | None", "None | {}", "Union[{}, None]", "list[{}]"),
    *("typing.List[{}]", "Sequence[{}]", "list[Optional[{}]]", "Optional[Sequence[{}]]"),
]
DEFAULTS = ["None", "True", "-1", "1_000", "1e-5", ".5", "2.", "'warm'", '""', "torch.bfloat16"]
RESULTS = ["None", "int", "list[Tensor]", "tuple[Tensor]", "Tuple[Tensor, int, List[Tensor]]"]


def test_inferred_schemas_are_torchs():
    heads = [
        f"(a: Tensor, b: {shape.format(base)}) -> Tensor"
        for base, shape in itertools.product(BASES, SHAPES)
    ]
    heads += (f"(a: Tensor, *, b: int = {each}, c: int) -> None" for each in DEFAULTS)
    heads += (f"(a: Tensor) -> {each}" for each in RESULTS)
    cases = [
        (f"def glow{head}: ...", mutated)
        for head, mutated in itertools.product(heads, ([], ["a"], ["b"], "unknown"))
    ]
    accepted = [each for each in zip(cases, ask_torch(INFER, cases), strict=True) if each[1]]
    assert len(accepted) > 200
    for (source, mutated), schema in accepted:
        (found,) = in_python(f'@custom_op("lamp::glow", mutates_args={mutated!r})\n{source}\n')
        assert found.schema_text == schema, source


def test_a_schema_is_inferred_through_decorators():
    (found,) = in_python('@custom_op("a::b", mutates_args=())\n@timed\ndef f(a: int) -> int: ...')
    assert found.schema_text == "(SymInt a) -> SymInt"


@pytest.mark.parametrize(
    ("options", "head"),
    [
        ("mutates_args=()", "(a: Bulb) -> Tensor"),
        ("mutates_args=()", "(a: int = LEVEL) -> Tensor"),
        ("mutates_args=WRITTEN", "(a: Tensor) -> None"),
        ("mutates_args=['a'], tags=torch.Tag.inplace", "(a: Tensor) -> Tensor"),
    ],
)
def test_no_schema_is_inferred_in_part(options, head):
    (found,) = in_python(f'@custom_op("lamp::glow", {options})\ndef glow{head}: ...\n')
    assert (found.is_inferred, found.schema_text) == (True, "")
