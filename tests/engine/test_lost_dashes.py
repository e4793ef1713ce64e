"""An item whose `- ` is missing or out of line gets one finding, on its line, and a fix."""

import pytest

from tests.checking import diagnostics

NATIVE = """\
- func: glow(Tensor self) -> Tensor
  variants: function, method

- func: dim(Tensor self) -> Tensor
  variants: function
- func: fade(Tensor self) -> Tensor
"""
DERIVATIVES = "\n".join(
    f"- name: {name}(Tensor self) -> Tensor\n  self: grad\n" for name in ("glow", "fade")
)
EXECUTORCH = "\n".join(
    f"- {head}\n  kernels:\n    - arg_meta: null\n      kernel_name: lamp::kernel_{number}\n"
    for number, head in enumerate(
        [
            "func: lamp::glow.out(Tensor x, *, Tensor(a!) out) -> Tensor(a!)",
            "op: a.out",
            "op: b.out",
        ]
    )
)
PADDLE = "\n".join(
    f"- op : {name}\n  args : (Tensor x)\n  output : Tensor\n"
    f"  infer_meta :\n    func : UnchangedInferMeta\n  kernel :\n    func : {name}\n"
    for name in ("glow", "dim", "fade")
)
BACKEND = """\
backend: XLA
cpp_namespace: lantern
supported:
  - glow
  - dim.out  # Why.
  - fade
autograd: [shimmer]
"""


def check_each_item(name, good, lead, slip):
    standing = [each.message for each in diagnostics(good, name=name)]
    lines = good.splitlines(keepends=True)
    for index in (at for at, line in enumerate(lines) if line.startswith(lead)):
        above = "".join(lines[:index])
        bad = above + slip + "".join(lines[index:]).removeprefix(lead)
        (found,) = (each for each in diagnostics(bad, name=name) if each.message not in standing)
        assert found.span.start == len(above + slip) and "`-" in found.message
        ((span, text, _),) = found.fixes[0].edits
        assert bad[: span.start] + text + bad[span.end :] == good


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("slip", ["", " ", "  "])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("native_functions.yaml", NATIVE),
        ("derivatives.yaml", DERIVATIVES),
        ("functions.yaml", EXECUTORCH),
        ("ops.yaml", PADDLE),
    ],
    ids=["native", "derivatives", "executorch", "paddle"],
)
def test_an_entry_without_its_dash(name, text, slip, line_end):
    check_each_item(name, text.replace("\n", line_end), "- ", slip)


@pytest.mark.parametrize("slip", ["- ", "", "  ", "    ", "    - "])
def test_a_stray_item_in_a_backend_list(slip):
    check_each_item("xla_native_functions.yaml", "\ufeff" + BACKEND, "  - ", slip)


def test_a_key_at_the_margin_is_no_entry():
    (found,) = diagnostics(NATIVE.replace("  variants", "variants", 1))
    assert found.fixes[0].title == "Mend the indent"
