"""The functions and variables in formulas: invented ones, and seeded slips in PyTorch's own."""

import os
import re
from collections import Counter
from pathlib import Path
from random import Random
from string import ascii_lowercase

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.edit.edits import applied
from oplens.engine.workspace.settings import Settings
from oplens_grammar.text import Buffer
from tests.oracle.wheels import include_dir, torchgen_dir

CLIP = "softclip(Tensor self, Tensor bias, float limit) -> Tensor"
KERNELS = {
    CLIP: "softclip_cpu",
    "softclip_backward(Tensor grad, Tensor self, float limit) -> Tensor": "softclip_backward_cpu",
    "stretch(Tensor self, SymInt[] size) -> Tensor": "stretch_symint",
    "stretch.out(Tensor self, SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)": "stretch_out",
    "dim_a(Tensor self) -> Tensor": "dim_any",
    "dim_b(Tensor self) -> Tensor": "dim_any",
}
FEW = "".join(f"- func: {func}\n  dispatch:\n    CPU: {k}\n" for func, k in KERNELS.items())
FEW += "- func: flicker(Tensor self) -> Tensor\n  variants: method\n"
ALL = FEW + "".join(
    f"- func: {name}(Tensor self) -> Tensor\n  variants: function, method\n"
    for name in ("add", "conj", "mul", "sum", "where", "zeros_like")
)
HELPERS = """\
#include <ATen/ATen.h>
namespace torch::autograd::generated::details {
extern const char* kShadeMessage;
// Tensor retired_backward(const Tensor& grad);
at::Tensor shade_backward(
    const Tensor& grad, double limit);
at::Tensor shade_backward(const Tensor& grad);
inline Tensor softclip_jvp(const Tensor& t) { return t; }
}
"""
HEADER = "torch/csrc/autograd/FunctionsManual.h"


def checkout(root, formulas, native=ALL, helpers=HELPERS, **settings):
    texts = {
        "tools/autograd/derivatives.yaml": f"- name: {CLIP}\n  {formulas}\n",
        "aten/src/ATen/native/native_functions.yaml": native,
        HEADER: helpers,
        "aten/src/ATen/ATen.h": "#include <ATen/Wrap.h>\n#include <ATen/Functions.h>\n",
        "aten/src/ATen/Wrap.h": "#include <ATen/ATen.h>\nint wrap_dim(int);\n",
        "aten/src/ATen/templates/Functions.h": "Tensor handmade(Tensor);\n${declarations}\n",
    }
    for name, text in texts.items():
        if text:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8", newline="")
    return Host(DIALECTS, Settings(torch_version="2.13", **settings)), root / next(iter(texts))


def findings(host, path):
    """Each as `CODE text`, then `> text` for what its fix writes."""
    report, found = host.check(path), []
    for each in report.diagnostics:
        fixes = "".join(f" > {fix.edits[0].text}" for fix in each.fixes)
        found.append(f"{each.rule.code} {report.buffer.text[slice(*each.span)]}{fixes}")
    return found


@pytest.mark.parametrize(
    "formulas",
    [
        "self: shade_backward(softclip_backward(grad, self, limit), limit) * result",
        "self: at::stretch_symint(grad, self.sym_sizes()).flicker().mul(bias)",
        "self: stretch_symint_out(grad, at::stretch_outf(grad, {1, 2}, self))",
        "self: details::shade_backward(grad, wrap_dim(1)) + at::handmade(grad) * erfc(limit)",
        "self: shade_backward(grad /* slef( */, \"no(thing) \\\" here\", 'x', 1.e-3f, 0x1F, 1'000)",
        "self: fmap(self, [&](const Tensor& x, int n) { auto y = x; return y * n * grad; })",
        "self: fmap(self, [k = 2](auto&& x) { auto [a, b] = x; return a * b * k * grad; })",
        "self: fmap(grad, softclip_jvp) * M_PI * static_cast<int64_t>(at::kFloat) * kHalf",
        "self: std::get<0>(lamp::other(grad, kShadeMessage, retain_variables, Tensor{}))",
        "self: grad * at::native::impl_of(self)->extents() * self.value().toLong()",
        "self, bias: shade_backward(grad, grad_input_mask)",
        "self: grad\n  result: softclip_jvp(self_t * self_p * original_self_p * bias * result)",
    ],
)
def test_what_is_declared_passes(tmp_path, formulas):
    assert findings(*checkout(tmp_path, formulas)) == []


@pytest.mark.parametrize(
    ("formulas", "expected"),
    [
        ("self: shade_bakward(grad)", "DV401 shade_bakward > shade_backward"),
        ("self: at::strech_symint(grad)", "DV401 strech_symint > stretch_symint"),
        ("self: grad.flikcer()", "DV401 flikcer > flicker"),
        ("self: self.sym_szies()", "DV401 sym_szies > sym_sizes"),
        ("self: grad.stretch()", "DV401 stretch"),
        ("self: at::flicker(grad)", "DV401 flicker"),
        ("self: quux(grad)", "DV401 quux"),
        ("self: retired_backward(grad)", "DV401 retired_backward > softclip_backward"),
        ("self: grad * weight", "DV402 weight"),
        ("self: grad * self_p", "DV402 self_p > self"),
        ("self: shade_backward(grad, grad_input_mask)", "DV402 grad_input_mask"),
        ("self: shade_backward(grad, kShadeMesage)", "DV402 kShadeMesage > kShadeMessage"),
        ("self: non_diferentiable", "DV402 non_diferentiable > non_differentiable"),
        ("self: fmap(grad, [](int n) { return n * limt; })", "DV402 limt > limit"),
        ('self: "grad *\\t\n    slef"  # é', "DV402 slef > self"),
        ("self: grad\n  result: self_t * grad", "DV402 grad"),
        ("self: grad\n  result: self_t * bias_p", "DV402 bias_p > bias"),
        ("self: at::native::softclip_cpu(grad)", "DV403 at::native::softclip_cpu > at::softclip"),
        (
            "self: ::at::native::stretch_out(grad)",
            "DV403 ::at::native::stretch_out > at::stretch_outf",
        ),
        ("self: native::stretch_symint(grad)", "DV403 native::stretch_symint > at::stretch_symint"),
        ("self: at::native::dim_any(grad)", "DV403 at::native::dim_any"),
        ("self: at::native::flicker(grad)", "DV403 at::native::flicker"),
    ],
)
def test_one_finding_on_the_name(tmp_path, formulas, expected):
    assert findings(*checkout(tmp_path, formulas)) == [expected]


@pytest.mark.parametrize("native", [FEW, ALL], ids=["few", "all"])
@pytest.mark.parametrize("helpers", [HELPERS, None], ids=["header", "none"])
def test_two_slips_are_found_and_mended(tmp_path, native, helpers):
    host, path = checkout(tmp_path, "self: softclip_bakward(grad, slef, limit)", native, helpers)
    assert findings(host, path) == [
        "DV401 softclip_bakward > softclip_backward",
        "DV402 slef > self",
    ]
    report = host.check(path)
    edits = [edit for each in report.diagnostics for edit in each.fixes[0].edits]
    host.files.open[path] = Buffer(applied(report.buffer.text, edits))
    assert findings(host, path) == []


def test_silent_about_what_a_missing_file_may_declare(tmp_path):
    formula = "self: softclip_backward2(fmap(grad, some_helper), strech(self), at::by_hand(self))"
    assert findings(*checkout(tmp_path / "a", formula, helpers=None)) == []
    formula = "self: at::tanh(grad).cos() * ones_like(self)"
    assert findings(*checkout(tmp_path / "b", formula, native=FEW)) == []


def test_an_entry_with_an_error_gets_no_more(tmp_path):
    assert findings(*checkout(tmp_path, "self: slef * grads[3]")) == ["DV104 grads[3]"]


def test_unsaved_text_of_the_header_counts(tmp_path):
    host, path = checkout(tmp_path, "self: quux(grad)")
    assert findings(host, path) == ["DV401 quux"]
    host.files.open[tmp_path / HEADER] = Buffer(HELPERS + "Tensor quux(Tensor);\n")
    assert findings(host, path) == []


@pytest.mark.parametrize("helpers", [HELPERS, "\ufeff" + HELPERS.replace("\n", "\r\n")])
def test_hover_definition_and_completion(tmp_path, helpers):
    host, path = checkout(tmp_path, "self: shade_backward(at::stretch_symint(grad))", ALL, helpers)
    features, text = host.features(path), path.read_text("utf-8")
    offset = text.index("shade_") + 3
    assert features.hover(offset).page[0].text == (
        "at::Tensor shade_backward(\n    const Tensor& grad, double limit);\n"
        "at::Tensor shade_backward(const Tensor& grad);"
    )
    places = [(each.path, helpers[slice(*each.span)]) for each in features.definitions(offset)]
    assert places == [(tmp_path / HEADER, "shade_backward")] * 2
    (operator,) = features.definitions(text.index("stretch"))
    assert ALL[slice(*operator.span)] == "stretch"
    for word, suffix in (("shade_", ""), ("grad)", "()")):
        offered = features.completions(text.index(word) + 1)
        texts = [each.text for each in offered if each.kind == "function"]
        assert texts == [f"softclip_jvp{suffix}", f"shade_backward{suffix}"]


def misspelt(word, random):
    at, letter = random.randrange(len(word) - 1), random.choice(ascii_lowercase)
    middles = ("", letter, letter + word[at]), word[at + 1] + word[at]
    if random.random() < 0.25:
        return word[:at] + middles[1] + word[at + 2 :]
    return word[:at] + random.choice(middles[0]) + word[at + 1 :]


def seeded(text, seed):
    """The text with a slip in most formulas of one line, and the kind and offset of each."""
    random, slips, lines, offset = Random(seed), [], [], 0
    words = set(re.findall(r"\w+", text))
    for line in text.splitlines(keepends=True):
        key = re.match(r" +(?!output_diff)[\w, ]+: (?=[\w-][^#\"]*$)", line)
        pattern = re.compile(r"(?<![\w:])(?:at::)?([a-z_]\w{2,})\b(?![:<=])(\(?)")
        if key and (names := list(pattern.finditer(line, key.end()))):
            name = random.choice(names)
            if (slip := misspelt(name[1], random)) not in words:
                slips.append(("functions" if name[2] else "variables", offset + name.start(1)))
                line = line[: name.start(1)] + slip + line[name.end(1) :]
        lines.append(line)
        offset += len(line)
    return "".join(lines), slips


def shares_found(path):
    """Among the slips in entries that they leave free of errors."""
    host, found, made = Host(DIALECTS), Counter(), Counter()
    assert host.check(path).diagnostics == []
    text, slips = seeded(path.read_text("utf-8"), seed=1)
    host.files.open[path] = Buffer(text)
    reported = host.check(path).diagnostics
    starts = {each.span.start for each in reported if each.rule.code.startswith("DV4")}
    assert starts <= {offset for _, offset in slips}
    errors = [each.span.start for each in reported if not each.rule.code.startswith("DV4")]
    faulty = {text.rfind("\n- name", 0, offset) for offset in errors}
    for kind, offset in slips:
        if text.rfind("\n- name", 0, offset) not in faulty:
            made[kind] += 1
            found[kind] += offset in starts
    print({kind: f"{found[kind]} of {made[kind]}" for kind in made})
    return {kind: found[kind] / made[kind] for kind in made}


def test_slips_in_a_wheel_are_found():
    assert include_dir("2.13").is_dir()
    shares = shares_found(torchgen_dir("2.13") / "torchgen/packaged/autograd/derivatives.yaml")
    assert min(shares.values()) >= 0.97


def test_slips_without_headers_are_found_in_variables():
    shares = shares_found(torchgen_dir("2.9") / "torchgen/packaged/autograd/derivatives.yaml")
    assert shares["variables"] >= 0.97


@pytest.mark.skipif("OPLENS_TEST_PYTORCH" not in os.environ, reason="needs a PyTorch checkout")
def test_slips_in_a_checkout_are_found():
    shares = shares_found(
        Path(os.environ["OPLENS_TEST_PYTORCH"], "tools/autograd/derivatives.yaml")
    )
    assert min(shares.values()) >= 0.97
