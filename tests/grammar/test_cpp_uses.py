"""The places in C++ that name an ATen operator."""

import pytest

from oplens.pytorch.uses.index import CppUses
from oplens_grammar.uses.use import Use


def uses(text):
    found = [Use(*each) for each in CppUses.reader.of_text(text) or ()]
    for use in found:
        assert text.startswith(use.name, use.start)
        assert text.startswith(use.overload or "", use.overload_start)
    return found


def names(text):
    """`glow.*` stands for all overloads."""
    overloads = {None: ".*", "": ""}
    return [use.name + overloads.get(use.overload, f".{use.overload}") for use in uses(text)]


def block(body, namespace="aten", key="CPU"):
    return f"TORCH_LIBRARY_IMPL({namespace}, {key}, m) {{\n  {body}\n}}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('m.impl("glow", f);', ["glow"]),
        ('m.impl(\n"glow.out",\nf);', ["glow.out"]),
        ('m.impl(TORCH_SELECTIVE_NAME("aten::glow.out"), f);', ["glow.out"]),
        ('m.impl("a", [] { return "}"; }); m.impl("b", f);', ["a", "b"]),
        ('m.impl("lamps::glow", f);', []),
        ('m.impl("glow" "_more", f);', []),
        ('// m.impl("glow", f);\n/* m.impl("glow", f); */', []),
        ('log(R"(m.impl("glow", f))");', []),
        ("VMAP_SUPPORT(glow, rule); VMAP_SUPPORT2(glow, dim, rule<A, B>);", ["glow", "glow.dim"]),
        ("ALL_TENSORS_HAVE_OPTIONAL_BDIM_BOXED(3, glow);", ["glow"]),
        ("KERNEL_CPU(glow, fp32) KERNEL_CUDA(glow, dim, fp32)", ["glow", "glow.dim"]),
        ("OTHER_MACRO(glow); VMAP_SUPPORT2(glow); VMAP_SUPPORT(glow", []),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_registrations(body, expected, line_end):
    assert names(("\ufeff// é\n" + block(body)).replace("\n", line_end)) == expected


def test_only_the_namespace_aten_counts():
    body = 'm.impl("glow", f); VMAP_SUPPORT(glow, rule);'
    after = 'void more(Library& m) { m.impl("after", f); m.impl("aten::own", f); }'
    text = block(body, "lamps") + block('m.impl("inside", f);') + after + block(body, "_")
    assert names(text) == ["inside", "own"]


def test_the_dispatch_key_gives_the_kind():
    text = "".join(block('m.impl("a", f);', key=k) for k in ("FuncTorchBatched", "Autocast", "CPU"))
    assert [use.kind for use in uses(text)] == ["batching", "autocast", "registration"]


@pytest.mark.parametrize(
    ("definition", "call", "expected"),
    [
        ("M(f, op) m.impl(#op, f)", "M(kernel, glow)", ["glow"]),
        ('M(op, o) \\\n m.impl(#op "." #o, f)', "M(glow, dim)", ["glow.dim"]),
        ("M(op, a, b) EXISTING_BDIM2(op, a) POINTWISE_BOXED(op.b)", "M(g, x, y)", ["g.x", "g.y"]),
        ("M(op) VMAP_SUPPORT2(op, Tensor, rule)", "M(glow)", ["glow.*"]),
        ("M(op) POINTWISE_BOXED(op ## _); UNARY_POINTWISE(op)", "M(glow)", ["glow"]),
        ('M(op) m.impl(#op "_backward", f)', "M(glow)", []),
        ("M(op) M(op)", "M(glow)", []),
        ("VMAP_SUPPORT(x, y) x + y", "VMAP_SUPPORT(glow, rule)", []),
    ],
)
def test_a_macro_is_learnt_from_its_definition(definition, call, expected):
    assert names(f"#define {definition}\n" + block(call)) == expected


def test_autocast_lists():
    text = (
        '#define AT_FORALL_FP32(_) \\\n _(glow) \\\n _(glow, dim) \\\n _(f, "a.b", T(), U(), p)\n'
    )
    assert names(text + "auto f = ATEN_FN2(shine, out);") == [
        "glow",
        "glow.dim",
        "a.b",
        "shine.out",
    ]


@pytest.mark.parametrize("suffix", ["", "_native", "_ops", "_meta", "_cpu_dispatch"])
def test_includes(suffix):
    (use,) = uses(f"#include <ATen/ops/from_blob.h>\n#include <ATen/ops/_glow_for_cpu{suffix}.h>\n")
    assert (use.name, use.header_suffix, use.kind) == ("_glow_for_cpu", suffix, "include")


@pytest.mark.parametrize(
    ("condition", "guarded"),
    [
        ("#if 0", [False]),
        ("#ifdef USE_LAMPS", [False, False]),
        ("#if TORCH_VERSION_MINOR >= 5", [True, True]),
        ("#if __has_include(<ATen/ops/glow.h>)", [True, True]),
    ],
)
def test_branches(condition, guarded):
    line = "#include <ATen/ops/glow.h>\n"
    found = uses(f"{condition}\n#if A\n{line}#endif\n#else\n{line}#endif\n{line}")
    assert [use.is_guarded for use in found] == [*guarded, False]


def test_a_bare_string_may_name_what_is_absent():
    text = 'is("aten::glow"); is("aten::glow.dim(Tensor self)"); findSchemaOrThrow("aten::a", "b");'
    assert names(text) == ["glow.*", "glow.dim", "a.b"]
    assert [use.is_guarded for use in uses(text)] == [True, True, False]
