"""Where findings land, and what they say."""

import pytest

from oplens.engine.lint.rules import ERROR, rule
from tests.checking import check_findings, diagnostics, errors

GLOW = "glow(Tensor self) -> Tensor"
GLOW_OUT = "glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"
STRUCTURED = """\
- func: glow(Tensor self, int dim) -> Tensor
  structured_delegate: glow.out
- func: glow_(Tensor(a!) self, int dim) -> Tensor(a!)
  structured_delegate: glow.out
- func: glow.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: glow_out
- func: mirror(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: mirror
- func: mirror_copy(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: mirror_copy
  tags: view_copy
  autogen: mirror_copy.out
"""


def test_each_fault_of_an_entry_is_on_its_token():
    check_findings("""
        - func: glow(Tensr self, float lambda) -> Tensor
        #            ^^^^^ NF104
        #                              ^^^^^^ NF108
          variants: function, methd
        #                     ^^^^^ NF004
          dispatch:
            CPU, Cuda: glow
        #        ^^^^ NF201
          tags: [core, pointwize]
        #              ^^^^^^^^^ NF021
    """)


def test_warnings_are_on_their_tokens():
    check_findings("""
        - func: glow(Tensor self, int level, float level) -> Tensor
        #                                          ^^^^^ NF153
        - func: shimmer(Tensor self, int level=None) -> Tensor
        #                                      ^^^^ NF155
          autogen: shimmer.out
        #          ^^^^^^^^^^^ NF533
    """)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("- func: glow(Tensr self) -> Tensor", "Tensor"),
        (f"- func: {GLOW}\n  varients: method", "variants"),
        (f"- func: {GLOW}\n  variants: metod", "method"),
        (f"- func: {GLOW}\n  device_check: nocheck", "NoCheck"),
        (f"- func: {GLOW}\n  python_module: linlag", "linalg"),
        (f"- func: {GLOW}\n  tags: pointwize", "pointwise"),
        (f"- func: {GLOW}\n  dispatch:\n    SparseCUAD: glow", "SparseCUDA"),
        (STRUCTURED.replace("delegate: glow.out", "delegate: glow.otu", 1), "glow.out"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_near_miss_is_named(text, meant):
    (found,) = diagnostics(text)
    assert f"did you mean `{meant}`?" in found.message


def test_a_far_miss_gets_no_guess():
    (found,) = diagnostics(f"- func: {GLOW}\n  tags: zzzzzz\n")
    assert "did you mean" not in found.message


@pytest.mark.parametrize(
    ("text", "code", "line", "related_line"),
    [
        (f"- func: {GLOW}\n- func: glow(Tensor self, int n) -> Tensor", "NF501", 1, 0),
        (f"- func: {GLOW}\n- func: glow.again(Tensor self) -> Tensor", "NF502", 1, 0),
        (f"- func: glow(Tensor self, int n) -> Tensor\n- func: {GLOW_OUT}", "NF511", 1, 0),
        (f"- func: {GLOW}\n  variants: method\n  variants: function", "YL002", 2, 1),
        (f"- func: {GLOW}\n  dispatch:\n    CPU, CUDA: a\n    CUDA: b", "NF208", 3, 2),
    ],
    ids=range(5),
)
def test_the_other_party_is_a_related_location(text, code, line, related_line):
    (found,) = diagnostics(text)
    (related,) = found.related
    lines = [text.count("\n", 0, each.span.start) for each in (found, related)]
    assert (found.rule.code, lines) == (code, [line, related_line])


def test_an_unpaired_out_overload_names_the_argument_that_differs():
    (found,) = errors(
        "- func: glow(Tensor self, int dim, float gain) -> Tensor\n"
        "- func: glow.out(Tensor self, int dim, Scalar gain, *, Tensor(a!) out) -> Tensor(a!)\n"
    )
    assert "gain" in found.message
    assert "dim" not in found.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("glow(Tensor self", "glow(Tensr self"),
        ("glow(Tensor self, int dim)", "glow(Tensor self, int dim"),
        ("glow_(Tensor(a!) self", "glow_(Tensor self"),
        ("glow.out(Tensor self, int dim", "glow.out(Tensor self, float dim"),
        ("glow.out(Tensor self, int dim", "glow.out(Tensor self,int dim"),
        ("func: glow.out", "func: golw.out"),
        ("func: glow.out", "fnuc: glow.out"),
        ("func: glow.out", 'func: "glow.out'),
        ("structured: True", "structure: True"),
        ("structured: True", "structured: Ture"),
        ("structured: True", "structured True"),
        ("  structured: True", "   structured: True"),
        ("CPU: glow_out", "Cpu: glow_out"),
        ("mirror(Tensor(a) self", "mirror(Tensor(a self"),
        ("mirror_copy(Tensor self", "mirror_copy(Tensr self"),
        ("tags: view_copy", "tags: view_cpy"),
        ("NonFunctional:", "NonFunctionl:"),
    ],
)
def test_one_fault_in_a_family_is_one_error_on_its_line(old, new):
    assert diagnostics(STRUCTURED) == []
    text = STRUCTURED.replace(old, new, 1)
    found = errors(text)
    lines = [text.count("\n", 0, each.span.start) for each in found]
    assert lines == [text.count("\n", 0, STRUCTURED.index(old))], [each.message for each in found]


def test_quoted_scalars():
    check_findings("""
        - func: "glow(Tensr self) -> Tensor"
        #             ^^^^^ NF104
          'variants': 'function, methd'
        #                        ^^^^^ NF004
    """)


def test_escapes_before_and_inside_the_token():
    check_findings(r"""
        - func: "glow(str mode=\"soft\", Tensr self=None) -> Tensor"
        #                                ^^^^^ NF104
        - func: 'shimmer(str mode=''soft'', Tensr self=None) -> Tensor'
        #                                   ^^^^^ NF104
        - func: "tint(\x54ens\u0072 self) -> Tensor"
        #             ^^^^^^^^^^^^^ NF104
    """)


def test_scalars_over_several_lines():
    check_findings(r"""
        - func: glow(Tensor self,
            Tensr other) -> Tensor
        #   ^^^^^ NF104
        - func: >-  # Tensr
            shimmer(Tensor self,
            Tensr other) -> Tensor
        #   ^^^^^ NF104
        - func: "tint(Tensor self, \
            Tensr other) -> Tensor"
        #   ^^^^^ NF104
        - func: |-
            halo(Tensr self) -> Tensor
        #        ^^^^^ NF104
    """)


def test_a_fault_in_an_anchored_value_is_also_on_each_alias():
    check_findings("""
        - func: glow(Tensor self) -> Tensor
          variants: &both function, methd
        #                           ^^^^^ NF004
        - func: shimmer(Tensor self) -> Tensor
          variants: *both
        #           ^^^^^ NF004
    """)


def test_flow_style():
    check_findings("""
        [{func: "glow(Tensr self) -> Tensor", tags: [core, cor]},
        #             ^^^^^ NF104
        #                                                  ^^^ NF021
         {func: "tint(Tensor self) -> Tensor", dispatch: {"CPU, Cuda": tint}}]
        #                                                       ^^^^ NF201
    """)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff", "# 光 😀\n", "---\n"])
def test_spans_hold_however_the_file_is_saved(start, newline):
    text = f"{start}- func: {GLOW} # 😀\n- func: tint(Tensor self,\n    Tensr x) -> Tensor"
    text = text.replace("\n", newline)
    assert [text[slice(*each.span)] for each in diagnostics(text)] == ["Tensr"]


def test_a_crashing_rule_is_isolated_and_seen_by_the_test_suite(rule_crashes):
    crashing = rule("XX001", "crash", ERROR)(lambda subject: 1 / 0)
    assert crashing.run(None) == []
    assert rule_crashes.pop().getMessage() == "rule XX001 failed"
