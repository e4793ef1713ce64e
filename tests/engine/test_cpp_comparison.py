"""The comparison of a declared signature with C++ definitions, and the rewriting of one."""

import shutil
import subprocess

import pytest

from oplens.engine.edit.edits import applied
from oplens.engine.sources.comparison import Comparison
from oplens.engine.sources.index import CppIndex
from oplens.engine.sources.rewriting import rewrite
from oplens.engine.sources.type_identity import Vocabulary
from oplens_codegen.signatures import Parameter, Signature
from oplens_grammar.cpp.scanner import scan

TYPES = Vocabulary(frozenset({"Bulb", "Row"}), {"Levels": "Row<int64_t>"})
LIBRARY = """
#include <cstdint>
#include <optional>
#define LAMP_UNUSED [[maybe_unused]]
namespace lamp {
struct Bulb {};
template <class T> struct Row {};
using Levels = Row<int64_t>;
namespace native {}
}
"""


def signature(*parameters, returns="lamp::Bulb"):
    pairs = (each.rsplit(" ", 1) for each in parameters)
    return Signature(returns, "lamp::native", "glow", tuple(Parameter(*each) for each in pairs))


GLOW = signature("const lamp::Bulb & self", "lamp::Levels levels", "::std::optional<int64_t> n")
USUAL = "const Bulb& self, Levels levels, std::optional<int64_t> n"


def mismatches(text, wanted=GLOW, rivals=(), **others):
    files = {"/glow.cpp": text} | {f"/{k.replace('_', '.')}": v for k, v in others.items()}
    index = CppIndex({path: scan(text) for path, text in files.items()})
    list(index.build())
    return Comparison(index, TYPES).mismatches(index.definitions("glow"), [wanted], lambda: rivals)


def reasons(*args, **others):
    return [each.reason for each in mismatches(*args, **others)]


def source(parameters=USUAL, head="Bulb", before="", tail=""):
    function = f"{head} glow({parameters}){tail} {{\n  throw 0;\n}}"
    return f"namespace lamp::native {{\n{before}\n{function}\n}}\n"


def with_last(parameter, **rest):
    return source(f"const Bulb& self, Levels levels, {parameter}", **rest)


SAME = [
    source(),
    source().replace("\n", "\r\n"),
    "\ufeff" + source().rstrip(),
    source("const Bulb&, Levels, std::optional<int64_t>"),
    source("Bulb const &a, const Levels b, const std::optional<std::int64_t> c"),
    source("const ::lamp::Bulb& a, lamp::Row<long> b, ::std::optional<signed long int> c"),
    source("const Bulb& /* a, b */,  // é, (\n Levels b, std::optional<int64_t> c = {}"),
    source("[[maybe_unused]] const Bulb& a, LAMP_UNUSED Levels, std::optional<int64_t> c"),
    with_last("std::optional<int64_t> n __attribute__((unused))"),
    with_last("Count n", before="using Count = std::optional<int64_t>;"),
    with_last("Count n", before="typedef int64_t Big;\ntypedef std::optional<Big> Count;"),
    with_last("Maybe<int64_t> n", before="template <class T> using Maybe = std::optional<T>;"),
    with_last("MAYBE(int64_t) n", before="#define MAYBE(t) std::optional<t>"),
    source("const Bulb& a, Levels b MORE", before="#define MORE , std::optional<int64_t> n"),
    with_last("REST", before="#define REST std::optional<int64_t> n"),
    with_last("\n#if 1\nstd::optional<int64_t> n\n#else\nint n\n#endif\n"),
    source("const Ref a, Levels b, std::optional<int64_t> c", before="using Ref = const Bulb&;"),
    source(head="auto", tail=" -> lamp::Bulb"),
    source(head="[[nodiscard]] Bulb"),
    source(before="namespace {\nint helper() { return 0; }\n}  // }\nnamespace inner { }"),
    source(before="static int glow(int other) { return other; }"),
    source(before="#if 0\nBulb glow(int old) {}\n#endif"),
    source(before="#if 0\nvoid half() {\n#endif"),
    source(before="void f() {\n#if 0\n  if (1) {\n#endif\n}"),
    source(before="void f() {\n#if A\n  if (1) {\n#endif\n#if !A\n  if (0) {\n#endif\n  }\n}"),
    source(before='#define FILES "lamp/*"'),
    source().replace("glow(", "glow [[gnu::hot]] ("),
    source().replace(" glow(", "((glow)) ("),
    f"using namespace lamp;\nBulb (lamp::native::glow)({USUAL}) {{ throw 0; }}\n",
    f"using namespace lamp;\nnamespace n = native;\nBulb n::glow({USUAL}) {{ throw 0; }}\n",
    "namespace toy { using Bulb = int; }\n" + source(),
    source()
    .replace("native {", "native {} namespace lamp { namespace native SHOWN {")
    .replace("namespace", "#define SHOWN\nnamespace", 1)
    + "}",
    'namespace lamp { namespace native __attribute__((visibility("default"))) {\n'
    f"Bulb glow({USUAL}) {{ throw 0; }}\n}} }}",
    f"#define ENTER namespace lamp::native {{\n#define LEAVE }}\nENTER\n"
    f"Bulb glow({USUAL}) {{ throw 0; }}\nLEAVE\n",
    f"using namespace lamp;\nauto ::lamp::native::glow({USUAL}) -> Bulb {{ throw 0; }}\n",
    source(head="#ifndef A\nBulb", tail="\n#else\nBulb dim()\n#endif\n"),
    f"#if 1\n{source()}#else\n{source('int old')}#endif\n",
    f"#if (0)\n{source('int old')}#else\n{source()}#endif\n",
    f"#if 0 && A\n{source('int old')}#else\n{source()}#endif\n",
    f"#ifndef A\n{source()}#elif 0\n{source('int old')}#endif\n",
    source().replace("lamp::native {", "lamp { namespace native {") + "}\n",
    f"using namespace lamp;\nBulb native::glow({USUAL}) {{ throw 0; }}\n",
    f"#define HOME lamp\nnamespace HOME::native {{\nBulb glow({USUAL}) {{ throw 0; }}\n}}\n",
]
DIFFERENT = {
    with_last("std::optional<int> n"): (
        "parameter 3 is `std::optional<int>`, where the schema gives `::std::optional<int64_t>`"
    ),
    with_last("int64_t n"): "parameter 3 is `int64_t`",
    with_last("\\\n int n"): "parameter 3 is `int`",
    with_last("int n", before="#if 0\n#endif  // #if 0"): "parameter 3 is `int`",
    with_last("int n", before="/*\n#if 0\n*/"): "parameter 3 is `int`",
    with_last("const std::optional<int64_t>& n"): "parameter 3 is",
    with_last("std::optional<const int64_t> n"): "parameter 3 is",
    with_last("Count n", before="using Count = std::optional<int>;"): "parameter 3 is `Count`",
    with_last("Shade n", before="struct Shade {};"): "parameter 3 is `Shade`",
    source(USUAL.removeprefix("const ")): "parameter 1 is `Bulb&`",
    source(USUAL.replace("&", "")): "parameter 1 is `const Bulb`",
    source(USUAL.replace("Levels", "Row<double>")): "parameter 2 is",
    source(USUAL.replace("Levels levels, ", "")): "it lacks parameter 2, `lamp::Levels levels`",
    source(USUAL + ", bool fast = false"): "parameter 4, `bool fast`, is not in the schema",
    with_last("int n").replace("glow", "(glow)"): "parameter 3 is `int`",
    "namespace l = ::lamp;\nnamespace n = l::native;\nl::Bulb n::glow() {}": "it lacks parameter",
    source(""): "it lacks parameter 1",
    source(head="Bulb&"): "it returns `Bulb&`, where the schema gives `lamp::Bulb`",
    source(head="auto", tail=" -> void"): "it returns `void`",
    source(head="static Bulb"): "it is `static`",
    source(before="namespace {") + "}": "it is in an anonymous namespace",
    source().replace("native", "nativ"): "it is in `lamp::nativ`, where the schema gives",
    f"using namespace lamp;\nBulb glow({USUAL}) {{ throw 0; }}": "it is in the global namespace",
    f"namespace torch {{ Bulb native::glow({USUAL}) {{}} }}": "it is in `torch::native`",
}


@pytest.mark.parametrize("text", SAME)
def test_other_spellings_of_the_same_function_agree(text):
    assert "glow" in [name for name, _, _ in scan(text).functions]
    assert reasons(text) == []


@pytest.mark.parametrize("text", DIFFERENT)
def test_the_first_difference_is_named(text):
    [reason] = reasons(text)
    assert reason.startswith(DIFFERENT[text])


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_compiler_gives_the_same_verdicts(tmp_path):
    caller = f"namespace lamp::native {{ {GLOW.declaration()}; }}\n"
    types = ", ".join(each.type for each in GLOW.parameters)
    use = f"\nlamp::Bulb (*kernel)({types}) = lamp::native::glow;\nint main() {{}}\n"

    def links(text):
        (tmp_path / "a.cpp").write_text(LIBRARY + caller + text.lstrip("\ufeff") + use, "utf-8")
        command = ["g++", "-std=c++17", "a.cpp"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0

    assert [text for text in SAME if not links(text)] == []
    assert [text for text in DIFFERENT if links(text)] == []


def test_an_alias_from_a_header_is_followed_and_an_unknown_name_is_let_be():
    assert reasons(with_last("Count n")) == []
    assert reasons(with_last("Count& n")) != []
    assert reasons(with_last("Count n"), a_h="using Count = std::optional<int64_t>;") == []
    assert reasons(with_last("Count n"), a_h="namespace lamp { using Count = int; }") != []
    for unrelated in ("using Count = int;", "struct Count {};"):
        assert reasons(with_last("Count n"), a_h=unrelated) == []
        assert reasons(with_last("Count n"), a_h=f"namespace toy {{ {unrelated} }}") == []
    assert reasons(with_last("Count n"), a_cpp="using Count = int;") == []


def test_every_branch_must_agree():
    good, bad = source(), with_last("int n")
    assert reasons(f"#if A\n{good}#else\n{good}#endif\n") == []
    assert len(reasons(f"#if A\n{good}#else\n{bad}#endif\n")) == 1
    assert len(reasons(f"#if A\n{bad}#else\n{bad}#endif\n")) == 2
    assert len(reasons(f"#if A\n{bad}#endif\n", b_cpp=f"#if !A\n{good}#endif\n")) == 1
    assert reasons(f"#if A\n{good}{bad}#else\n{good}#endif\n") == []
    assert reasons(f"{good}#if A\n{bad}#endif\n") == []
    local = source(head="static Bulb")
    assert len(reasons(f"#if A\n{good}#else\n{local}#endif\n")) == 1
    assert reasons(f"#if A\n{good}#endif\n", b_cpp=f"#if B\n{local}#endif\n") == []


def test_a_namespace_that_a_condition_or_a_macro_opens_is_not_judged():
    function = f"Bulb glow({USUAL}) {{}}\n"
    chosen = "#if A\nnamespace lamp::native {\n#else\nnamespace other {\n#endif\n"
    assert reasons(chosen + function + "}\n") == []
    assert reasons(f"LAMP_NAMESPACE_BEGIN\n{function}LAMP_NAMESPACE_END\n") == []


def test_a_call_in_a_lambda_that_is_an_argument_is_no_declaration():
    text = 'ON("{", [](int a) { dim(a); if (a) { fade(a); } flash(a); });\nBulb glow(int a);\n'
    found = scan(f"namespace lamp {{\n{text}}}\n", declarations=True)
    assert [name for name, _, _ in found.functions] == ["glow"]
    assert [scope for _, scope in found.scopes] == ["::lamp", ""]


def test_what_a_plain_macro_makes_is_compared_and_not_rewritten():
    def made(last, macros=""):
        make = "#define MAKE(a, b, T) Bulb a##b(const Bulb& self, \\\n Levels levels, T n) {}\n"
        return f"{make}{macros}namespace lamp::native {{\n{last}\n}}\n"

    assert reasons(made("MAKE(gl, ow, std::optional<int64_t>)")) == []
    [found] = mismatches(made("OUTER(int)", "#define OUTER(T) MAKE(gl, ow, T) MAKE(d, im, T)\n"))
    assert found.reason.startswith("parameter 3 is `int`")
    assert rewrite(found.function, found.signature) == []
    both = "#define BOTH MAKE(gl, ow, int) MAKE(gl, ow, std::optional<int64_t>)\n"
    assert reasons(made("BOTH()", both.replace("BOTH", "BOTH()"))) == []
    inside = "#define INSIDE(T) namespace inner { MAKE(gl, ow, T) }\n"
    assert reasons(made("INSIDE(int)", inside)) == []


def test_the_overload_of_another_operator_is_not_blamed():
    rival = signature("const lamp::Bulb & self", "lamp::Levels levels", "bool n")
    text = with_last("bool n") + source("const Bulb& self")
    [found] = mismatches(text, rivals=[rival])
    assert found.function.header.list_text == "(const Bulb& self)"
    assert reasons(with_last("bool n"), rivals=[rival]) == []


SELF, FAST, GAIN = "const lamp::Bulb & self", "bool fast", "double gain"


@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ("const Bulb& b", [SELF, FAST], "const Bulb& b, bool fast"),
        ("bool fast = true", [FAST, GAIN], "bool fast, double gain"),
        ("bool fast = true", [GAIN, FAST], "double gain, bool fast = true"),
        ("", [SELF], "const Bulb& self"),
        ("const Bulb& b, float /* dB */ g", [SELF, GAIN], "const Bulb& b, double /* dB */ g"),
        ("Bulb &b", [SELF], "const Bulb& b"),
        ("bool quick, bool fast", [FAST], "bool fast"),
        ("double gain, bool fast", [FAST, GAIN], "bool fast, double gain"),
        ("\n    bool quick", [GAIN, FAST], "\n    double gain,\n    bool quick"),
        ("bool a,  // é\n  int b", [FAST], "bool a  // é\n"),
        ("int a,  // a\n  bool b  // b\n", [FAST], "bool b  // b\n"),
        (
            "const Bulb& b,  // lit\n  bool fast  // quick\n",
            [SELF, FAST, GAIN],
            "const Bulb& b,  // lit\n  bool fast,  // quick\n  double gain\n",
        ),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_rewriting_keeps_names_comments_and_layout(before, wanted, after, line_end):
    text = source(before, head="void").replace("\n", line_end)
    [found] = mismatches(text, signature(*wanted))
    result = applied(text, rewrite(found.function, found.signature))
    assert result == source(after).replace("\n", line_end)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Bulb &glow()", "Bulb glow()"),
        ("Bulb &(glow)()", "Bulb(glow)()"),
        ("Bulb *native::glow()", "Bulb native::glow()"),
        ("auto glow() noexcept /* é */ -> void", "auto glow() noexcept /* é */ -> Bulb"),
    ],
)
def test_rewriting_the_result(before, after):
    scope = "lamp" if "native" in before else "lamp::native"
    text = f"namespace {scope} {{\n{before} {{}}\n}}\n"
    [found] = mismatches(text, signature())
    assert applied(text, rewrite(found.function, found.signature)) == text.replace(before, after)
